#include "probes/run_probe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/value_from.hpp>

#include "base/unicode.hpp"
#include "jvm/stacks.hpp"
#include "probes/class_weaving.hpp"
#include "probes/installation.hpp"

namespace inject::agent {
namespace {

// What a trial on the surveyed classes has shown.
struct Plan {
  std::vector<jclass> classes;
  std::vector<std::string> methods;
  std::vector<jmethodID> ids;
};

void add_ids(const Survey& survey, jclass type, const std::set<std::string>& keys, Plan& plan) {
  if (!survey.catalogue.jvmti.is_linked(type)) return;
  for (const jvm::MethodFacts& method : survey.catalogue.jvmti.methods(type)) {
    if (keys.contains(method.name + ":" + method.descriptor)) plan.ids.push_back(method.id);
  }
}

void refuse_too_many(Survey& survey, Probe& probe) {
  std::size_t count = 0;
  for (const auto& [index, file] : survey.files) count += probe.selection.methods(file, false).size();
  if (count > probe.most_methods())
    throw Failure(
        Exit::usage,
        fmt::format("that would probe {} methods, past this command's limit of {}", count, probe.most_methods()),
        "Give more of the name.");
}

Plan try_out(Survey& survey, Probe& probe) {
  refuse_too_many(survey, probe);
  Plan plan;
  std::optional<Failure> first_refusal;
  const auto refuse = [&](const std::string& subject, const Failure& why) {
    probe.note(subject, std::string("not probed, as ") + why.what());
    if (!first_refusal)
      first_refusal = Failure(why.code(), fmt::format("cannot probe {}: {}", subject, why.what()), why.hint());
  };
  for (const auto& [index, surveyed] : survey.files) {
    classfile::ClassFile file = surveyed;
    std::set<std::string> keys;
    bool is_woven = false;
    for (const WovenMethod& woven : weave_class(file, std::array{&probe}, false)) {
      is_woven = is_woven || !woven.refusal;
      if (probe.selection.is_helper(file, *woven.method)) continue;
      const std::string label = qualified_label(file, *woven.method);
      if (woven.refusal) {
        refuse(label, *woven.refusal);
        continue;
      }
      if (is_intrinsic(file, *woven.method))
        probe.note(label, "it is an intrinsic: where the JVM puts its own code in its place, calls are not seen");
      keys.insert(file.key_of(*woven.method));
      plan.methods.push_back(label);
    }
    if (!is_woven) continue;
    plan.classes.push_back(survey.catalogue.type(index));
    add_ids(survey, plan.classes.back(), keys, plan);
  }
  for (const auto& [subject, why] : probe.selection.unreachable) refuse(subject, {Exit::failed, why});
  for (const auto& [index, why] : survey.withheld) refuse(survey.catalogue.names()[index], {Exit::failed, why});
  if (plan.methods.empty() && first_refusal) throw Failure(*first_refusal);
  if (plan.methods.empty()) probe.selection.explain_nothing_found(survey);
  return plan;
}

// The threads that are in one of the methods now. Only ids are compared, as others' classes are not held.
json::array threads_inside(Survey& survey, std::vector<jmethodID> methods) {
  constexpr jint kDeepest = 512;
  const jvm::Jvmti& jvmti = survey.catalogue.jvmti;
  const jvm::LocalFrame frame(survey.jni);
  jvm::JvmtiArray<jthread> threads(jvmti.get());
  jvmti.check(jvmti->GetAllThreads(&threads.count, &threads.elements), "GetAllThreads");
  if (survey.jni->EnsureLocalCapacity(threads.count + 32) != JNI_OK) survey.jni->ExceptionClear();
  jvm::JvmtiArray<jvmtiStackInfo> stacks(jvmti.get());
  if (jvmti->GetThreadListStackTraces(threads.count, threads.elements, kDeepest, &stacks.elements) != JVMTI_ERROR_NONE)
    return {};
  std::ranges::sort(methods);
  json::array inside;
  for (const jvmtiStackInfo& stack : std::span(stacks.elements, static_cast<std::size_t>(threads.count))) {
    const std::span frames(stack.frame_buffer, static_cast<std::size_t>(stack.frame_count));
    const auto found = std::ranges::find_if(
        frames, [&](const jvmtiFrameInfo& each) { return std::ranges::binary_search(methods, each.method); });
    if (found == frames.end()) continue;
    const jvm::LocalFrame one(survey.jni);
    jvm::ObjectReader& objects = survey.catalogue.objects;
    inside.push_back(json::object{{"thread", objects.text(objects.object(stack.thread, "name"), 200)},
                                  {"method", jvm::method_text(survey.jni, jvmti, found->method)}});
  }
  return inside;
}

void send_notes(Session& session, Probe& probe) {
  json::array notes;
  {
    const std::scoped_lock held(probe_lock());
    for (const auto& [subject, why] : std::exchange(probe.selection.unreachable, {}))
      probe.note(subject, "not probed, as " + why);
    for (const auto& [subject, why] : probe.take_notes())
      notes.push_back(json::object{{"subject", valid_utf8(subject)}, {"why", valid_utf8(why)}});
  }
  if (!notes.empty()) session.send({{"type", "note"}, {"notes", std::move(notes)}});
}

// Returns the "matched" record.
json::object set_probe(Session& session, Probe& probe, std::optional<Installation>& installation) {
  const jvm::ClassLock lock([&] { session.check_wanted(); });
  installation.emplace(session, probe, lock);
  Survey survey(session, lock, Installation::hook(lock, session.jni()));
  probe.consult(&survey);
  probe.selection.survey(survey);
  Plan plan = try_out(survey, probe);
  probe.consult(nullptr);
  probe.approve(survey, plan.methods);
  session.check_wanted();
  json::object matched{{"type", "matched"},
                       {"methods", json::value_from(plan.methods)},
                       {"classes", plan.classes.size()},
                       {"first_change", !jvm::ClassHook::has_changed_a_class() && !plan.classes.empty()},
                       {"running", plan.ids.empty() || !session.request().contains("name")
                                       ? json::array()
                                       : threads_inside(survey, std::move(plan.ids))}};
  if (installation->apply(lock, plan.classes) == 0 && !plan.classes.empty()) {
    const std::scoped_lock held(probe_lock());
    const auto [subject, why] = probe.take_notes().back();
    throw Failure(Exit::failed, subject + " was " + why, "Nothing was changed. A class that it needs may be missing.");
  }
  return matched;
}

}  // namespace

void run_probe(Session& session, Probe& probe) {
  std::optional<Installation> installation;
  session.send(set_probe(session, probe, installation));
  installation->catch_up();
  send_notes(session, probe);
  probe.on_ready();
  const auto send_results = [&] {
    installation->catch_up();
    send_notes(session, probe);
    probe.send_results(session, false);
  };
  keep_running(session, {[&] { return probe.is_finished(); }, [&] { probe.keep_up(); }, send_results,
                         [&] { installation->remove(); }});
  probe.send_results(session, true);
  const auto [hits, dropped, sampled] = probe.totals();
  json::object last{{"type", "end"}, {"hits", hits}, {"dropped", dropped}};
  if (sampled) last["sampled"] = true;
  session.send(last);
}

}  // namespace inject::agent
