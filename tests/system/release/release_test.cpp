// The release executable's agents, and the packages.
#include "support/java_sources.hpp"
#include "support/linux/processes.hpp"

namespace inject::test {
namespace {

const Path kRelease = Path(BUILD_DIRECTORY) / "release";

std::string dynamic_facts(const std::string& c_library) {
  return output_of(
      {"readelf", "--wide", "--dynamic", "--version-info", kRelease / c_library / "injector-agent/agent.so"});
}

}  // namespace

TEST(ReleaseAgent, NeedsNoMoreThanGlibc217) {
  const std::string facts = dynamic_facts("glibc");
  int newest = 0;
  for (const std::string_view word : split(facts, " \n()")) {
    if (word.starts_with("GLIBC_2.")) newest = std::max(newest, std::stoi(std::string(word.substr(8))));
  }
  EXPECT_THAT(newest, AllOf(testing::Ge(2), testing::Le(17)));
  EXPECT_THAT(facts, Not(testing::AnyOf(HasSubstr("libstdc++"), HasSubstr("libgcc_s"), HasSubstr("RPATH"),
                                        HasSubstr("RUNPATH"))));
}

TEST(ReleaseAgent, IsBoundAtOnceAndExportsOnlyItsEntries) {
  for (const std::string c_library : {"glibc", "musl"}) {
    EXPECT_THAT(dynamic_facts(c_library), AllOf(HasSubstr("NODELETE"), HasSubstr("NOW")));
    EXPECT_EQ(output_of({"nm", "--dynamic", "--defined-only", "--just-symbols",
                         kRelease / c_library / "injector-agent/agent.so"}),
              "Agent_OnAttach\nAgent_OnLoad\n");
  }
  EXPECT_THAT(dynamic_facts("musl"), Not(HasSubstr("GLIBC")));
}

TEST(ReleaseAgent, RunsOnGlibc217) {
  const Path toolchain = std::filesystem::canonical(AGENT_TOOLCHAINS "/glibc-2.17");
  const Path libraries(trim(output_of({"sh", "-c", "echo \"$0\"/*-conda-linux-gnu/sysroot/lib64", toolchain})));
  Target old(jdks().front(), {.wrapper = {"unshare", "--mount", "sh", "-ec",
                                          R"(mount --bind "$0" /usr/lib64; LD_LIBRARY_PATH=$0 exec "$@")", libraries}});
  ASSERT_THAT(read_file("/proc/" + old.id() + "/maps"), HasSubstr(libraries / "libc"));
  EXPECT_THAT(old.tool({}), AllOf(Fails(1, "this build's agent needs glibc 2.3"), Fails(1, "release build")));
  EXPECT_THAT(run({kRelease / "inject-agent", old.id()}), Prints("target.Main"));
  old.expect_unharmed();
}

TEST(ReleaseAgent, RunsUnderMuslsLoader) {
  output_of({"musl-gcc", "-Wall", "-Werror", "-o", "/tmp/host", SOURCE_DIRECTORY "/tests/targets/native/musl_host.c"});
  output_of({"musl-gcc", "-shared", "-o", "/tmp/libjvm.so", "-x", "c", "/dev/null"});
  Child host({"/tmp/host", "/tmp/libjvm.so"});
  host.await_line("ready");
  EXPECT_THAT(tool({host.id()}), AllOf(Fails(1, "runs on musl"), Fails(1, "release build")));

  const std::string release = kRelease / "inject-agent";
  EXPECT_THAT(run({release, host.id()}), Fails(1, "the JVM would not take the agent's thread"));
  EXPECT_THAT(run({release, host.id(), "status"}), Prints("No commands are running"));
  EXPECT_THAT(run({release, host.id(), "stop", "99"}), Fails(3, "List them with"))
      << "that error is thrown inside the agent";
  EXPECT_TRUE(host.running());
}

TEST(TwoBuilds, RefuseEachOthersSwaps) {
  Workshop workshop(usual_jdk());
  const auto version = [&](const std::string& name) {
    return workshop.compile(name, {{"A", "class A { static String f() { return \"" + name + "\"; } }"}});
  };
  Target target(usual_jdk());
  target.ask("Loaders.open one " + version("first"));
  target.ask("Loaders.call one fix.A f");
  ASSERT_THAT(target.tool({"redefine", version("second")}), Succeeds());
  const Words by_other{kRelease / "inject-agent", target.id(), "redefine", version("third")};
  EXPECT_THAT(run(by_other), Fails(4, "swapped by another build"));
  ASSERT_THAT(target.tool({"redefine", "--undo"}), Succeeds());
  EXPECT_THAT(run(by_other), Succeeds());
  EXPECT_EQ(target.ask("Loaders.call one fix.A f"), "third");
  target.expect_unharmed();
}

TEST(Packages, EachRunsAwayFromTheCheckout) {
  output_of({"cpack", "--config", BUILD_DIRECTORY "/CPackConfig.cmake", "-B", "/tmp/packages"});
  output_of({"sh", "-ec",
             "dpkg-deb --extract /tmp/packages/*.deb /tmp/deb; mkdir /tmp/tar; tar -xf /tmp/packages/*.tar.gz -C "
             "/tmp/tar --strip-components=1"});
  Target target(usual_jdk());
  for (const Path prefix : {"/tmp/deb/usr", "/tmp/tar"}) {
    const Words without_checkout{"unshare",       "--mount", "sh", "-ec", R"(mount -t tmpfs none "$0"; exec "$@")",
                                 SOURCE_DIRECTORY};
    EXPECT_THAT(run(without_checkout + Words{prefix / "bin/inject-agent", target.id()}), Prints("target.Main"));
    EXPECT_THAT(run(without_checkout + Words{prefix / "libexec/inject-agent/jcmd", target.id(), "VM.version"}),
                Prints(target.id() + ":\n"));
    for (const char* file :
         {"man/man1/inject-agent.1", "bash-completion/completions/inject-agent", "zsh/vendor-completions/_inject-agent",
          "fish/vendor_completions.d/inject-agent.fish", "doc/inject-agent/LICENSE"}) {
      EXPECT_THAT(read_file(prefix / "share" / file), HasSubstr("inject"));
    }
  }
}

}  // namespace inject::test
