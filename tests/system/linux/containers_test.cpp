// Other users and other namespaces, made with unshare and bubblewrap.
#include <fmt/format.h>
#include <sys/stat.h>

#include <csignal>

#include "support/linux/processes.hpp"

namespace inject::test {
namespace {

constexpr int kNobody = 65534;
constexpr int kNameless = 4242;  // has no passwd entry

// A new mount namespace in which the script runs first. The target's jar is at /mnt/target.jar there.
Words in_mounts(const std::string& script, const Words& namespaces = {}) {
  return Words{"unshare", "--mount"} + namespaces +
         Words{"sh", "-ec", "mount --bind /tmp/public /mnt; " + script + "; exec \"$@\"", "sh"};
}

const Words kOwnPids{"--pid", "--fork", "--kill-child", "--mount-proc"};
const std::string kPrivateTmp = "mount -t tmpfs -o mode=1777 none /tmp";
const std::string kReadOnlyRoot = "mount -o remount,bind,ro /; mount -t tmpfs -o ro none /dev/shm; cd /";

class Contained {
 public:
  Contained(const Jdk& jdk, const Words& wrapper, const std::string& jar = "/mnt/target.jar")
      : target_(jdk, {.wrapper = (public_copy(built("target.jar")), wrapper), .program = {"-jar", jar}}),
        id_(jvm_below(target_.pid())) {}

  [[nodiscard]] const std::string& id() const { return id_; }
  Target& target() { return target_; }

  // `runner` starts the tool as someone, or somewhere, else.
  [[nodiscard]] Result tool(const Words& arguments, const Words& runner = {}) const {
    return run(runner + Words{runner.empty() ? tool_path() : public_copy(tool_path()), id_} + arguments);
  }

  // An attach operation, our agent, both kinds of agent from files that only we can read, and a heap dump.
  void expect_everything_to_work(const Words& runner = {}) {
    EXPECT_THAT(tool({"threaddump"}, runner), Prints("\"lifetime\""));
    EXPECT_THAT(tool({}, runner), AllOf(Prints("target.jar"), Not(Prints("unknown"))));
    const Folder folder;
    std::filesystem::permissions(folder.path(), std::filesystem::perms::owner_all);
    for (const std::string& agent : {built_library("native-agent"), built("java-agent.jar")}) {
      const std::string name = Path(agent).filename();
      std::filesystem::copy_file(agent, folder / name);
      EXPECT_THAT(tool({"load", folder / name, name}, runner), Succeeds());
      EXPECT_EQ(target_.ask("Facts.property agent.options"), name);
    }
    expect_a_dump_to_arrive(folder / "heap.hprof", runner);
    EXPECT_THAT(litter(fmt::format("/proc/{}/root/tmp", id_)), IsEmpty());
    target_.expect_unharmed();
  }

  void expect_a_dump_to_arrive(const std::string& path, const Words& runner = {}) const {
    ASSERT_THAT(tool({"dumpheap", path}, runner), Succeeds());
    struct stat facts {};
    ASSERT_EQ(::stat(path.c_str(), &facts), 0);
    EXPECT_EQ(facts.st_mode & 07777, 0600U);
    EXPECT_EQ(facts.st_uid, 0U);
    EXPECT_EQ(facts.st_nlink, 1U);
    EXPECT_TRUE(is_whole_heap_dump(read_file(path)));
  }

 private:
  Target target_;
  std::string id_;
};

}  // namespace

SUITE_ON_EACH_JDK(ContainerAsRoot);

TEST_P(ContainerAsRoot, AnotherUser) {
  Contained jvm(jdk(), as_user(kNobody, kNobody), "/tmp/public/target.jar");
  EXPECT_THAT(jvm.tool({"stat"}), Succeeds());
  jvm.expect_a_dump_to_arrive("/tmp/beside-the-jvm.hprof");
  jvm.expect_everything_to_work();
}

TEST_P(ContainerAsRoot, Pid1WithItsOwnMountsAndNetworkAndANamelessUser) {
  Contained jvm(jdk(), in_mounts(kPrivateTmp + "; " + kReadOnlyRoot, kOwnPids + Words{"--net", "--ipc"}) +
                           as_user(kNameless, kNameless));
  const json::object listed = tool({"ps", "--json"}).record("jvm");
  EXPECT_EQ(listed.at("user"), "4242");
  EXPECT_EQ(listed.at("attachable"), true);
  EXPECT_THAT(text_at(listed, "container"), StartsWith("pid:["));
  const std::string file = text_at(jvm.tool({"--json", "GC.heap_dump", "/tmp/inside.hprof"}).record("file"), "path");
  EXPECT_TRUE(is_whole_heap_dump(read_file(file)));
  jvm.expect_everything_to_work();
}

TEST_P(ContainerAsRoot, PrivateTmpInOurPidNamespace) {
  Contained jvm(jdk(), in_mounts(kPrivateTmp) + as_user(kNobody, kNobody));
  EXPECT_THAT(jvm.tool({"stat"}), Succeeds());
  jvm.expect_everything_to_work();
}

TEST_P(ContainerAsRoot, UserNamespace) {
  Contained jvm(
      jdk(), in_mounts(kPrivateTmp) + as_user(kNameless, kNameless) + Words{"unshare", "--map-root-user"} + kOwnPids);
  EXPECT_THAT(jvm.tool({"stat"}), Succeeds());
  jvm.expect_everything_to_work();
}

// As `kubectl debug` gives it: root, with Docker's default capabilities, which lack CAP_SYS_PTRACE.
TEST_P(ContainerAsRoot, FromASidecarThatSharesOnlyPids) {
  Contained jvm(jdk(), in_mounts(kPrivateTmp, {"--net", "--ipc", "--uts"}) + as_user(kNameless, kNameless));
  jvm.expect_everything_to_work({"unshare", "--mount", "--net", "setpriv", "--bounding-set",
                                 "-all,+setuid,+setgid,+kill,+chown,+dac_override,+fowner"});
}

TEST_P(ContainerAsRoot, FromASidecarWithTheSameUser) {
  Contained jvm(jdk(), in_mounts(kPrivateTmp, {"--net"}) + as_user(kNameless, kNameless));
  EXPECT_THAT(jvm.tool({"threaddump"}, as_user(kNameless, kNameless)), Prints("\"lifetime\""));
  EXPECT_THAT(jvm.tool({}, as_user(kNameless, kNameless)), Prints("target.jar"));
  EXPECT_THAT(jvm.tool({"dumpheap", "/tmp/sidecar.hprof"}, as_user(kNameless, kNameless)), Succeeds());
  jvm.target().expect_unharmed();
}

TEST_P(ContainerAsRoot, NoexecTmp) {
  Contained jvm(jdk(), in_mounts("mount -t tmpfs -o mode=1777,noexec none /tmp; mount -t tmpfs -o mode=1777 none "
                                 "/dev/shm; mount -o remount,bind,ro /") +
                           as_user(kNobody, kNobody));
  jvm.expect_everything_to_work();
}

TEST_P(ContainerAsRoot, TmpIsAnAbsoluteLink) {
  const Words jdk_mount{
      "--ro-bind",       "/usr",      "/usr",     "--ro-bind", "/etc", "/etc", "--ro-bind-try", cache_directory(),
      cache_directory(), "--ro-bind", jdk().home, jdk().home};
  Contained jvm(jdk(), Words{"bwrap",         "--die-with-parent",
                             "--unshare-pid", "--proc",
                             "/proc",         "--dev",
                             "/dev",          "--symlink",
                             "usr/lib",       "/lib",
                             "--symlink",     "usr/lib64",
                             "/lib64",        "--ro-bind",
                             "/tmp/public",   "/mnt",
                             "--tmpfs",       "/opt",
                             "--symlink",     "/opt",
                             "/tmp"} +
                           jdk_mount);
  const auto ours_before = entries_of("/opt");
  EXPECT_THAT(jvm.tool({"stat"}), Succeeds());
  const std::string file = text_at(jvm.tool({"--json", "GC.heap_dump", "/tmp/inside.hprof"}).record("file"), "path");
  EXPECT_EQ(file, fmt::format("/proc/{}/root/opt/inside.hprof", jvm.id()));
  jvm.expect_everything_to_work();
  EXPECT_EQ(entries_of("/opt"), ours_before);
}

TEST(RuntimeOnlyAsRoot, ARootThatHoldsOnlyJlinksRuntime) {
  const Path root = "/tmp/root";
  output_of({usual_jdk().program("jlink"), "--add-modules", "java.base,java.instrument", "--output", root / "jre"});
  output_of({"sh", "-ec", R"(cd /tmp/root; mkdir -m 1777 tmp; mkdir proc; cp "$1" target.jar
      LD_LIBRARY_PATH=$0/lib/server ldd "$0"/bin/java "$0"/lib/server/libjvm.so "$0"/lib/libzip.so "$0"/lib/libinstrument.so |
        grep -o '/[^ ]* (' | tr -d ' (' | sort -u | while read -r library; do
          case $library in */ld-linux*) cp --parents -L "$library" . ;; *) [ -e "jre/lib/${library##*/}" ] || cp -L "$library" jre/lib/ ;; esac
        done; rm -f jre/lib/libjvm.so)",
             usual_jdk().home, built("target.jar")});
  Contained jvm({usual_jdk().release, "/jre"},
                Words{"env", "LD_LIBRARY_PATH=/jre/lib/server:/jre/lib", "unshare", "--pid", "--fork", "--kill-child",
                      "--net", "--root=/tmp/root", "--mount-proc", "--setuid=4242", "--setgid=4242"},
                "/target.jar");
  jvm.expect_everything_to_work();
}

TEST(RefusalAsRoot, NoPlaceThatRunsCode) {
  Contained jvm(usual_jdk(),
                in_mounts("mount -t tmpfs -o mode=1777,noexec none /tmp; mount -t tmpfs -o mode=1777 none /srv; " +
                          kReadOnlyRoot) +
                    as_user(kNobody, kNobody));
  EXPECT_THAT(jvm.tool({}),
              AllOf(Fails(4, "/tmp is mounted noexec"), Fails(4, "/var/tmp: Read-only"), Fails(4, "--agent-dir")));
  EXPECT_THAT(jvm.tool({"threaddump"}), Succeeds());
  EXPECT_THAT(jvm.tool({"--agent-dir", "/srv"}), Succeeds());
  EXPECT_THAT(jvm.tool({}), Succeeds()) << "once loaded, it is found where it is";
  jvm.target().expect_unharmed();
}

TEST(RefusalAsRoot, AFullTmpIsPassedOver) {
  Contained jvm(
      usual_jdk(),
      in_mounts("mount -t tmpfs -o mode=1777,size=128k none /tmp; mount -t tmpfs -o mode=1777 none /var/tmp"));
  EXPECT_THAT(jvm.tool({}), Succeeds());
}

TEST(RefusalAsRoot, ALiveSocketThatRefusesUsIsLeftAlone) {
  Contained jvm(usual_jdk(), as_user(kNobody, kNobody), "/tmp/public/target.jar");
  ASSERT_THAT(jvm.tool({"VM.version"}), Succeeds());
  std::filesystem::permissions("/tmp/.java_pid" + jvm.id(), std::filesystem::perms::owner_read);
  EXPECT_THAT(jvm.tool({"VM.version"}), Fails(4, "cannot connect to /tmp/.java_pid"));
  jvm.target().expect_unharmed();
}

TEST(RefusalAsRoot, ReadOnlyTmp) {
  Contained jvm(usual_jdk(), in_mounts("mount -t tmpfs -o ro none /tmp"));
  EXPECT_THAT(jvm.tool({"threaddump"}), Fails(4, "Read-only file system"));
  EXPECT_EQ(tool({"ps", "--json"}).record("jvm").at("attachable"), false);
  jvm.target().expect_unharmed();
}

TEST(RefusalAsRoot, BothUsersAreNamed) {
  Contained jvm(usual_jdk(), as_user(kNobody, kNobody), "/tmp/public/target.jar");
  EXPECT_THAT(jvm.tool({"threaddump"}, as_user(1, 1)), Fails(4, "belongs to user nobody and you are daemon"));
  EXPECT_THAT(jvm.tool({"stat"}, as_user(1, 1)), Fails(4, "belongs to user nobody"));
  EXPECT_THAT(jvm.tool({"threaddump"}, as_user(kNobody, 1)), Fails(4, "group 65534 and you with group 1"));
  EXPECT_THAT(jvm.tool({"ps"}, as_user(1, 1)), AllOf(Prints("no: no access"), Prints("target.jar")));
  jvm.target().expect_unharmed();
}

TEST(RefusalAsRoot, AJvmWithCapabilitiesStillAdmitsItsUser) {
  Contained jvm(usual_jdk(),
                as_user(kNobody, kNobody) + Words{"--inh-caps=+net_bind_service", "--ambient-caps=+net_bind_service"},
                "/tmp/public/target.jar");
  for (const Words& command : {Words{"threaddump"}, {"stat"}, {"overview"}}) {
    EXPECT_THAT(jvm.tool(command, as_user(kNobody, kNobody)), Succeeds());
  }
  jvm.target().expect_unharmed();
}

TEST_P(ContainerAsRoot, AnotherUsersLeftOverTriggerCausesNoDump) {
  Contained jvm(jdk(), Words{"env", "-C", "/tmp/public"} + as_user(kNobody, kNobody), "target.jar");
  const std::string trigger = "/tmp/public/.attach_pid" + jvm.id();
  output_of({"sh", "-ec", "touch -d yesterday \"$0\"; chown 1 \"$0\"", trigger});
  EXPECT_THAT(jvm.tool({"VM.version"}), Fails(4, trigger + " is left over from user daemon"));
  output_of({"chown", "0", trigger});
  EXPECT_EQ(jvm.tool({"VM.version"}).code, jdk().release == 8 ? 4 : 0);
  jvm.target().expect_unharmed();
}

TEST(TheTargetsLinksAsRoot, LeadNowhereThatItsUserCannotGo) {
  const Folder guarded;
  std::filesystem::permissions(guarded.path(), std::filesystem::perms::owner_all);
  write_file(guarded / "secret", "secret");
  Contained jvm(usual_jdk(), in_mounts("mount -t tmpfs -o mode=1777 none /var/tmp") + as_user(kNobody, kNobody));
  const auto plant = [](const std::string& to, const std::string& at) {
    output_of(as_user(kNobody, kNobody) + Words{"ln", "-sfn", to, at});
  };

  plant(guarded / "made", "/tmp/.attach_pid" + jvm.id());
  EXPECT_THAT(jvm.tool({"VM.version"}), Fails(4, "is left over"));
  std::filesystem::remove("/tmp/.attach_pid" + jvm.id());
  plant(guarded.path(), "/tmp/.inject-agent-65534");
  EXPECT_THAT(jvm.tool({}), Succeeds()) << "the next directory serves";
  plant(guarded / "secret", "/tmp/hsperfdata_nobody/" + jvm.id());
  EXPECT_THAT(jvm.tool({"stat"}), Fails(1, "has no counter file"));
  EXPECT_THAT(jvm.tool({"dumpheap", "/tmp/heap", "--via", guarded.path()}), Fails(4, "Permission denied"));
  EXPECT_THAT(guarded.names(), ElementsAre("secret"));
  jvm.target().expect_unharmed();
}

TEST(DumpSpaceAsRoot, IsCheckedOnBothSidesBeforeThePause) {
  Contained jvm(usual_jdk(), in_mounts("mount -t tmpfs -o mode=1777,size=8m none /tmp; " + kReadOnlyRoot) +
                                 as_user(kNobody, kNobody));
  jvm.target().ask("Scenes.keepMarkers 20000");
  const Folder small;
  output_of({"mount", "-t", "tmpfs", "-o", "size=4m", "none", small.path()});
  EXPECT_THAT(jvm.tool({"dumpheap", small / "heap"}), Fails(1, "has 4.0 MiB of space left"));
  EXPECT_THAT(jvm.tool({"dumpheap", "/tmp/heap"}), Fails(1, "nowhere to write its dump"));
  EXPECT_EQ(jvm.tool({"stat", "--json"}).record("stat").at("full_gcs"), 0);

  EXPECT_THAT(jvm.tool({"dumpheap", "/tmp/heap", "--via", "/tmp"}), Fails(1, "No space left"));
  EXPECT_FALSE(std::filesystem::exists("/tmp/heap"));
  EXPECT_THAT(litter(fmt::format("/proc/{}/root/tmp", jvm.id())), IsEmpty());
  output_of({"umount", small.path()});
  jvm.target().expect_unharmed();
}

}  // namespace inject::test
