// weave-corpus FROM TO all|places|debug PART PARTS: writes a share of the classes with probes in every method, and
// prints how many methods there were, and how many were too large for all probes at once. It is apart from the tests so
// that it can be optimised.
#include <fmt/format.h>

#include <fstream>
#include <iterator>

#include "base/path.hpp"
#include "base/text.hpp"
#include "classfile/java_types.hpp"
#include "probes/condition_parser.hpp"
#include "probes/weave/debug_advice.hpp"
#include "probes/weave/force_advice.hpp"
#include "probes/weave/place_advice.hpp"
#include "support/offline_host.hpp"

namespace inject::test {
namespace {

using classfile::ClassFile;
using classfile::Member;

class CorpusWeaver {
 public:
  // Probes that see a call's end give the method one exit, so the others are also tried without them.
  explicit CorpusWeaver(const std::string& probes)
      : with_exits_(probes != "places"), for_debugger_(probes == "debug") {}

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
    // A few methods give the name arg0 to another parameter.
    const std::string first = parameters.empty() || file.pool.find_utf8("arg0") ? "" : parameters[0];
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
    if (for_debugger_) {
      advice.resize(1);
      advice.insert(advice.begin(), weave::debug_advice(host_, {1000, 1000}, {.fields_and_exits = true}, places_));
      return advice;
    }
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
  bool for_debugger_;
  weave::Places places_;
  OfflineHost host_;
  std::map<std::string, weave::OptionalCondition> conditions_;
  const weave::OptionalCondition none_;
  const weave::Force returning_true_ = returning("true");
  const weave::Force returning_one_ = returning("1");
  const weave::Force returning_null_ = returning("null");
  const weave::Force throwing_{std::nullopt, true, 5};
};

void weave_folder(const Path& from, const Path& to, const std::string& probes, int part, int parts) {
  CorpusWeaver weaver(probes);
  std::int64_t classes = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(from)) {
    // The JVM adds members to its event classes as it loads them, so their files are no version of theirs.
    if (!entry.is_regular_file() || contains(entry.path().string(), "jdk/internal/event/")) continue;
    if (++classes % 5 != 0 && probes != "all") continue;  // the other passes take every fifth
    if (classes / 5 % parts != part) continue;
    std::ifstream original(entry.path(), std::ios::binary);
    const Path woven = to / entry.path().lexically_relative(from);
    std::filesystem::create_directories(woven.parent_path());
    try {
      std::ofstream(woven, std::ios::binary) << weaver.weave({std::istreambuf_iterator<char>(original), {}});
    } catch (const std::exception& failure) {
      throw std::runtime_error(entry.path().string() + ": " + failure.what());
    }
  }
  fmt::print("{} {}\n", weaver.methods, weaver.too_large_for_all);
}

}  // namespace
}  // namespace inject::test

int main(int argc, char** argv) {
  try {
    const std::vector<std::string> words(argv, argv + argc);
    inject::test::weave_folder(words.at(1), words.at(2), words.at(3), std::stoi(words.at(4)), std::stoi(words.at(5)));
    return 0;
  } catch (const std::exception& failure) {
    return std::fputs(failure.what(), stderr) < 0 ? 2 : 1;
  }
}
