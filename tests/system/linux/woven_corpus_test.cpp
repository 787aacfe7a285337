// Every method of java.base, Tomcat and H2, with every kind of probe, before the JVM's verifier.
#include <fmt/format.h>

#include "classes/jar.hpp"
#include "classfile/class_file.hpp"
#include "support/java_sources.hpp"
#include "support/linux/libraries.hpp"

namespace inject::test {
namespace {

using classfile::ClassFile;

constexpr int kParts = 8;  // as in Verifier.java, so that no step nears the limit of a wait

void unpack_base(const Jdk& jdk, const Path& folder) {
  if (jdk.release > 8) {
    output_of({jdk.program("jimage"), "extract", "--include", "regex:/java.base/.*/.*class", "--dir",
               folder.parent_path(), jdk.home / "lib/modules"});
    return;
  }
  const tool::Jar jar(read_file(jdk.home / "jre/lib/rt.jar"));
  for (const auto& [name, entry] : jar.class_entries(0)) {
    if (name.starts_with("java/") || name.starts_with("sun/security/") || name.starts_with("sun/n"))
      write_file(folder / name, jar.read(entry).value());
  }
}

std::vector<Jdk> oldest_and_newest() { return jdks().size() > 1 ? std::vector{jdks().front(), jdks().back()} : jdks(); }

}  // namespace

using WovenCorpus = OnEachJdk;
INSTANTIATE_TEST_SUITE_P(, WovenCorpus, testing::ValuesIn(oldest_and_newest()), jdk_name);

TEST_P(WovenCorpus, TheVerifierAcceptsEveryMethod) {
  const Path originals = "/dev/shm/java.base";
  unpack_base(jdk(), originals);
  unpack_libraries(jdk(), originals);
  auto last = ClassFile::parse(read_file(built("target.jar.classes/target/Verifier$Last.class")));
  last.fields.push_back({classfile::kStatic, last.pool.add_utf8("added"), last.pool.add_utf8("I")});
  write_file("/tmp/Last.class", last.write());
  Target target(jdk(),
                {.options = {"-Xverify:all", "-Xmx1g", "-XX:+UseSerialGC", "-javaagent:" + built("java-agent.jar")}});
  target.ask("Loaders.open one " + originals.string());

  for (const std::string probes : {"all", "places", "debug"}) {
    std::int64_t methods = 0;
    std::int64_t too_large = 0;
    for (int part = 0; part < kParts; ++part) {
      const std::string counts = output_of({built("weave-corpus"), originals, "/dev/shm/" + probes, probes,
                                            std::to_string(part), std::to_string(kParts)});
      methods += std::stoll(counts);
      too_large += std::stoll(counts.substr(counts.find(' ')));
    }
    EXPECT_LT(too_large, methods / 500);
    std::int64_t verified = 0;
    for (int part = 0; part < kParts; ++part) {
      const std::string verdict =
          target.ask(fmt::format("Verifier.verify one /dev/shm/{} /tmp/Last.class {}", probes, part));
      EXPECT_THAT(verdict, testing::EndsWith(" []"));
      verified += std::stoll(verdict);
    }
    std::cout << probes << ": " << methods << " methods woven, " << verified << " classes verified\n";
    EXPECT_GT(verified, probes == "all" ? 8000 : 1500);
  }

  // The same way must refuse a class of the JDK's that is really wrong.
  ClassFile broken = ClassFile::parse(read_file("/dev/shm/all/java/util/BitSet.class"));
  broken.pool.rewrite_texts([](std::string text) { return text == "(II)J" ? "(II)I" : std::move(text); });
  write_file("/dev/shm/broken/java/util/BitSet.class", broken.write());
  EXPECT_EQ(target.ask("Verifier.verify one /dev/shm/broken /tmp/Last.class 0"), "0 [java.util.BitSet]");
}

}  // namespace inject::test
