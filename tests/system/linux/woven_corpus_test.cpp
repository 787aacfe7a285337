// Every method of java.base, Tomcat and H2, with every kind of probe, before the JVM's verifier.
#include "classes/jar.hpp"
#include "classfile/java_types.hpp"
#include "probes/condition_parser.hpp"
#include "probes/weave/force_advice.hpp"
#include "probes/weave/place_advice.hpp"
#include "support/java_sources.hpp"
#include "support/linux/libraries.hpp"

namespace inject::test {
namespace {

using classfile::ClassFile;
using classfile::Member;

class OfflineHost : public weave::Host {
 public:
  [[nodiscard]] const std::string& bridge() const override { return bridge_; }
  weave::SiteId site(weave::SiteShape /*shape*/) override { return {1000, 1000}; }
  std::optional<weave::KnownClass> known_class(const std::string& /*name*/) override { return std::nullopt; }
  std::optional<weave::KnownField> known_field(const std::string& /*class_name*/, const std::string& name) override {
    return name == "size" ? std::optional(weave::KnownField{true, "I"}) : std::nullopt;
  }

 private:
  std::string bridge_ = "java/lang/InjectAgent";
};

class CorpusWeaver {
 public:
  // Probes that see a call's end give the method one exit, so the others are also tried without them.
  explicit CorpusWeaver(bool with_exits) : with_exits_(with_exits) {}

  std::string weave(const std::string& bytes) {
    ClassFile file = ClassFile::parse(bytes);
    for (Member& method : file.methods) {
      const auto code = classfile::Code::of(file, method);
      if (!code) continue;
      const auto owned = advice_for(file, method, *code);
      std::vector<weave::Advice*> advice;
      for (const auto& each : owned) advice.push_back(each.get());
      std::ranges::find(method.attributes, file.find(method.attributes, "Code")->name, &classfile::Attribute::name)
          ->bytes = as_much_as_fits(file, method, advice).write();
      ++methods;
    }
    return file.write();
  }

  std::int64_t methods = 0;
  std::int64_t too_large_for_all = 0;

 private:
  classfile::Code as_much_as_fits(ClassFile& file, const Member& method, std::span<weave::Advice* const> advice) {
    for (std::size_t count = advice.size();; count /= 2) {
      try {
        return weave::weave_method(file, method, advice.first(count));
      } catch (const Failure& failure) {
        if (!contains(failure.what(), "64 KB") || count == 0) throw;
        too_large_for_all += count == advice.size() ? 1 : 0;
      }
    }
  }

  const weave::OptionalCondition& parsed(const std::string& text) {
    auto& condition = conditions_[text];
    return condition ? condition : condition = tool::parse_condition(text);
  }

  std::vector<std::unique_ptr<weave::Advice>> advice_for(const ClassFile& file, const Member& method,
                                                         const classfile::Code& code) {
    const auto parameters = classfile::parameter_signatures(file.descriptor_of(method));
    const std::string first = parameters.empty() ? "" : parameters[0];
    const std::string test = first.empty()            ? "1 < 2"
                             : first == "Z"           ? "!arg0"
                             : first.size() == 1      ? "(arg0 > 1.5 || arg0 == 0)"
                             : first.starts_with('[') ? "arg0.length > 1"
                                                      : "(arg0.next.size > 3 || arg0 == null)";
    std::vector<std::unique_ptr<weave::Advice>> advice;
    if (with_exits_) {
      advice.push_back(weave::time_advice(host_, parsed(test)));
      advice.push_back(weave::watch_advice(host_, parsed(test)));
      advice.push_back(weave::watch_advice(host_, parsed(test + " && (elapsed > 1ms || thrown != null)"), 3));
    }
    const std::string result = classfile::result_descriptor(file.descriptor_of(method));
    if (!file.name_of(method).starts_with('<'))
      advice.push_back(weave::force_advice(host_, parsed(test),
                                           result == "Z"                         ? returning_true_
                                           : result.size() == 1 && result != "V" ? returning_one_
                                                                                 : returning_null_));
    advice.push_back(weave::force_advice(host_, none_, throwing_));
    advice.push_back(weave::field_advice(
        host_, none_, [](const classfile::Reference&) { return true; }, true));
    std::set<int> lines;
    for (const classfile::Line& line : classfile::lines_of(file, code)) lines.insert(line.number);
    constexpr std::size_t kMostLines = 12;
    std::size_t count = 0;
    for (const int line : lines) {
      if (count++ % (lines.size() / kMostLines + 1) == 0) advice.push_back(weave::snapshot_advice(host_, none_, line));
    }
    return advice;
  }

  static weave::Force returning(const char* value) { return {weave::Force::Result{value, tool::parse_literal(value)}}; }

  bool with_exits_;
  OfflineHost host_;
  std::map<std::string, weave::OptionalCondition> conditions_;
  const weave::OptionalCondition none_;
  const weave::Force returning_true_ = returning("true");
  const weave::Force returning_one_ = returning("1");
  const weave::Force returning_null_ = returning("null");
  const weave::Force throwing_{std::nullopt, true, 5};
};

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

  for (const bool with_exits : {true, false}) {
    CorpusWeaver weaver(with_exits);
    std::int64_t classes = 0;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(originals)) {
      // The JVM adds members to these as it loads them, so their files are no version of theirs.
      if (!entry.is_regular_file() || contains(entry.path().string(), "jdk/internal/event/")) continue;
      // The second pass takes every fifth class.
      if (++classes % 5 != 0 && !with_exits) continue;
      try {
        write_file((with_exits ? "/dev/shm/all" : "/dev/shm/some") / entry.path().lexically_relative(originals),
                   weaver.weave(read_file(entry.path())));
      } catch (const std::exception& failure) {
        ADD_FAILURE() << entry.path() << ": " << failure.what();
      }
    }
    const std::string verdict = target.ask(std::string("Verifier.verify one ") +
                                           (with_exits ? "/dev/shm/all" : "/dev/shm/some") + " /tmp/Last.class");
    std::cout << weaver.methods << " methods, " << weaver.too_large_for_all
              << " too large for all probes at once; verified: " << verdict << "\n";
    EXPECT_THAT(verdict, testing::EndsWith(" []"));
    EXPECT_GT(std::stoll(verdict), with_exits ? 8000 : 1500);
    EXPECT_LT(weaver.too_large_for_all, weaver.methods / 500);
  }

  // The same way must refuse a class of the JDK's that is really wrong.
  ClassFile broken = ClassFile::parse(read_file("/dev/shm/all/java/util/BitSet.class"));
  broken.pool.rewrite_texts([](std::string text) { return text == "(II)J" ? "(II)I" : std::move(text); });
  write_file("/dev/shm/broken/java/util/BitSet.class", broken.write());
  EXPECT_EQ(target.ask("Verifier.verify one /dev/shm/broken /tmp/Last.class"), "0 [java.util.BitSet]");
}

}  // namespace inject::test
