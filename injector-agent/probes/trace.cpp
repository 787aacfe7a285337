#include <algorithm>

#include "base/unicode.hpp"
#include "classfile/java_types.hpp"
#include "jvm/stacks.hpp"
#include "probes/commands.hpp"
#include "probes/method_selection.hpp"
#include "probes/run_probe.hpp"
#include "probes/watch.hpp"

namespace inject::agent {
namespace {

using classfile::ClassFile;
using classfile::Member;
using classfile::Reference;

// The named methods, and the application's own that they call, down to a depth.
class TraceSelection : public MethodSelection {
 public:
  explicit TraceSelection(const json::object& request)
      : MethodSelection(request), levels(static_cast<int>(wire::number_at(request, "levels"))) {}

  void survey(Survey& survey) override {
    MethodSelection::survey(survey);
    std::vector<std::pair<const ClassFile*, const Member*>> callers;
    for (const auto& [index, file] : survey.files) {
      for (const Member* method : MethodSelection::methods(file, false)) callers.emplace_back(&file, method);
    }
    for (int level = 1; level < levels; ++level) {
      for (const auto& [file, method] : std::exchange(callers, {})) add_callees(survey, *file, *method, callers);
    }
  }

  [[nodiscard]] bool may_include(const jvm::ClassBytes& passing, const std::string& name) const override {
    return callees_.contains(std::string(passing.name)) || MethodSelection::may_include(passing, name);
  }

  std::set<const Member*> methods(const ClassFile& file, bool is_new) override {
    std::set<const Member*> found = MethodSelection::methods(file, is_new);
    for (const Member* method : found) roots_.insert(file.name() + "." + file.key_of(*method));
    const auto callees = callees_.find(file.name());
    for (const Member& method : file.methods) {
      if (callees != callees_.end() && callees->second.contains(file.key_of(method)) &&
          file.find(method.attributes, "Code") != nullptr)
        found.insert(&method);
    }
    return found;
  }

  [[nodiscard]] bool is_helper(const ClassFile& file, const Member& method) const override {
    return !roots_.contains(file.name() + "." + file.key_of(method));
  }

  const int levels;

 private:
  static constexpr std::size_t kMostCallees = 200;
  static constexpr std::size_t kMostImplementations = 4;

  // The JDK's classes are left alone: every thread runs them.
  static bool is_the_applications(Survey& survey, std::size_t index) {
    const wire::LoadedClass entry = survey.catalogue.describe(index);
    return entry.modifiable && entry.linked && entry.loader != 0 &&
           survey.catalogue.table.loader_of(entry) != "platform";
  }

  static std::vector<std::size_t> classes_behind(Survey& survey, const Reference& callee, bool is_virtual) {
    std::vector<std::size_t> classes;
    for (const std::size_t owner : survey.named(callee.owner)) {
      if (!is_the_applications(survey, owner)) continue;
      auto running =
          is_virtual ? survey.implementers(owner, callee.name, callee.descriptor) : std::vector<std::size_t>{};
      if (running.size() > kMostImplementations + 1) running.clear();
      if (const auto declarer = survey.declarer(owner, callee.name, callee.descriptor)) running.push_back(*declarer);
      std::ranges::copy_if(running, std::back_inserter(classes),
                           [&](std::size_t each) { return is_the_applications(survey, each); });
    }
    return classes;
  }

  void add_callees(Survey& survey, const ClassFile& file, const Member& method,
                   std::vector<std::pair<const ClassFile*, const Member*>>& added) {
    for (const classfile::Instruction& instruction : classfile::decode(classfile::Code::of(file, method).value())) {
      if (!classfile::names_its_callee(instruction.opcode)) continue;
      const Reference callee = file.pool.reference(instruction.constant);
      if (count_ >= kMostCallees || !followed_.insert(callee).second) continue;
      const bool is_virtual =
          instruction.opcode == classfile::kInvokeVirtual || instruction.opcode == classfile::kInvokeInterface;
      const std::string key = callee.name + ":" + callee.descriptor;
      for (const std::size_t index : classes_behind(survey, callee, is_virtual)) {
        const ClassFile* owner = survey.file(index);
        const Member* body = owner == nullptr ? nullptr : classfile::by_key(*owner, owner->methods)[key];
        if (body == nullptr || owner->find(body->attributes, "Code") == nullptr ||
            !callees_[owner->name()].insert(key).second)
          continue;
        added.emplace_back(owner, body);
        ++count_;
      }
    }
  }

  std::set<Reference> followed_;
  std::map<std::string, std::set<std::string>> callees_;  // keys of methods, by internal name
  std::size_t count_ = 0;
  std::set<std::string> roots_;
};

class TraceProbe : public WatchProbe {
 public:
  TraceProbe(Session& session, TraceSelection& selected) : WatchProbe(session, selected), levels_(selected.levels) {}

  std::unique_ptr<weave::Advice> advise(const ClassFile& file, const Member& method) override {
    return selection.is_helper(file, method) ? weave::callee_advice(*this)
                                             : weave::watch_advice(*this, condition, levels_);
  }

  // What Java spends on a tree is not measured, but it is mostly two readings of the clock a call.
  void on_traced(Site& site, std::int64_t calls) override {
    charge(site, std::chrono::nanoseconds(300 + 70 * std::clamp<std::int64_t>(calls, 0, INT32_MAX)));
  }

 private:
  json::object call_record(Capture& capture) override {
    const Hit& hit = capture.hit;
    jobject tree = hit.value(weave::kTree).value().raw.l;
    if (capture.objects.layout_of(tree).element_kind != 'J') throw Failure(Exit::failed, "a hit was forged");
    std::vector<jlong> rows(static_cast<std::size_t>(capture.objects.length(tree)));
    hit.jni->GetLongArrayRegion(static_cast<jlongArray>(tree), 0, static_cast<jsize>(rows.size()), rows.data());
    hit.jni.check();
    json::object record = WatchProbe::call_record(capture);
    record["type"] = "trace";
    record["cut"] = rows.at(0) != 0;
    std::span<const jlong> rest = std::span(rows).subspan(1);
    record["calls"] = calls_at(1, rest, hit.site.id().generation);
    return record;
  }

  // The rows are as InjectAgentCall.flatten writes them.
  json::array calls_at(jlong depth, std::span<const jlong>& rows, std::int16_t generation) const {
    constexpr std::size_t kRow = 6;
    json::array calls;
    while (rows.size() >= kRow && rows[0] == depth && depth <= levels_) {
      const SiteUse caller(generation, rows[1]);
      if (!caller) throw Failure(Exit::failed, "the command has ended");
      const auto& [callee, line] = caller->shape.calls.at(static_cast<std::size_t>(rows[2]));
      json::object call{{"class", classfile::binary_name(callee.owner)},
                        {"method", valid_utf8(callee.name)},
                        {"at", jvm::source_position(caller->shape.file, line)},
                        {"line", line > 0 ? json::value(line) : json::value(wire::kUnknown)},
                        {"count", rows[3]},
                        {"failures", rows[4]},
                        {"nanos", rows[5]}};
      rows = rows.subspan(kRow);
      call["calls"] = calls_at(depth + 1, rows, generation);
      calls.push_back(std::move(call));
    }
    return calls;
  }

  int levels_;
};

}  // namespace

void trace_calls(Session& session) {
  TraceSelection selection(session.request());
  TraceProbe probe(session, selection);
  run_probe(session, probe);
}

}  // namespace inject::agent
