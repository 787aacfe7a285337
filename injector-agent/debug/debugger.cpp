#include "debug/debugger.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "debug/invocation.hpp"
#include "debug/preparer.hpp"
#include "platform/guest.hpp"
#include "wire/java_names.hpp"

namespace inject::debug {
namespace {

std::atomic<bool> has_missed_events;

std::shared_ptr<Debugger>& current_debugger() {
  static auto* const debugger = new std::shared_ptr<Debugger>;
  return *debugger;
}

const jvm::Jvmti& with_capabilities(const jvm::Jvmti& jvmti) {
  jvmtiCapabilities capabilities{};
  capabilities.can_tag_objects = 1;
  capabilities.can_get_bytecodes = 1;
  capabilities.can_signal_thread = 1;
  jvmti.require(capabilities);
  return jvmti;
}

}  // namespace

void on_application_thread(JNIEnv* env, const std::function<void(Debugger&, const Jni&)>& body) noexcept {
  if (jvm::OwnWork::is_under_way() || env->ExceptionCheck() == JNI_TRUE) return;
  if (platform::stack_left() < jvm::kStackForOwnWork) {
    has_missed_events = true;
    return;
  }
  const std::scoped_lock held(agent::probe_lock());
  const std::shared_ptr<Debugger> debugger = Debugger::current();
  try {
    const Jni jni(env);
    const jvm::LocalFrame frame(jni, 128);
    if (debugger) body(*debugger, jni);
  } catch (...) {  // the debugger has gone, or memory has; the application goes on
    env->ExceptionClear();
  }
}

Debugger::Debugger(const Jni& jni, jclass frames, std::shared_ptr<Mailbox> shared, std::vector<wire::ClassQuery> wanted)
    : jvmti(jni),
      frame_class(jni, frames),
      mirrors(jni, with_capabilities(jvmti)),
      requests(jvmti, mirrors, frame_class),
      gates(mirrors, requests, frame_class),
      threads(jni, jvmti),
      mailbox(std::move(shared)),
      patterns_(std::move(wanted)) {}

// Not with jvm::Events, which would wait for a callback in which an invocation runs.
std::shared_ptr<Debugger> Debugger::begin(const Jni& jni, jclass frame_class, std::shared_ptr<Mailbox> mailbox,
                                          std::vector<wire::ClassQuery> patterns) {
  const jvm::LocalFrame frame(jni, 64);
  auto debugger = std::make_shared<Debugger>(jni, frame_class, std::move(mailbox), std::move(patterns));
  jvmtiEventCallbacks callbacks{};
  callbacks.ClassPrepare = [](jvmtiEnv*, JNIEnv* env, jthread thread, jclass type) {
    on_application_thread(env, [&](Debugger& own, const Jni& java) { own.on_class_prepared(java, thread, type); });
  };
  callbacks.ThreadStart = [](jvmtiEnv*, JNIEnv* env, jthread thread) {
    on_application_thread(env, [&](Debugger& own, const Jni& java) { own.on_thread(java, thread, true); });
  };
  callbacks.ThreadEnd = [](jvmtiEnv*, JNIEnv* env, jthread thread) {
    on_application_thread(env, [&](Debugger& own, const Jni& java) { own.on_thread(java, thread, false); });
  };
  debugger->jvmti.check(debugger->jvmti->SetEventCallbacks(&callbacks, sizeof callbacks), "SetEventCallbacks");
  debugger->frame_class.begin(jni);
  debugger->listen(JVMTI_ENABLE);
  const std::scoped_lock held(agent::probe_lock());
  return current_debugger() = debugger;
}

std::shared_ptr<Debugger> Debugger::current() { return current_debugger(); }

void Debugger::listen(jvmtiEventMode mode) const {
  for (const jvmtiEvent event : {JVMTI_EVENT_CLASS_PREPARE, JVMTI_EVENT_THREAD_START, JVMTI_EVENT_THREAD_END})
    jvmti->SetEventNotificationMode(mode, event, nullptr);
}

void Debugger::let_go(const Jni& jni) noexcept {
  const std::scoped_lock held(agent::probe_lock());
  if (is_closed.exchange(true)) return;
  try {
    gates.close(jni);
  } catch (const std::exception&) {  // code that still reports finds no debugger
  }
  threads.release();
  listen(JVMTI_DISABLE);
  current_debugger().reset();
  mailbox->wake();
}

void Debugger::require_connected() const {
  if (is_closed) throw Cancelled();
}

void Debugger::note(const std::string& text) {
  constexpr std::size_t kMostNotes = 1000;
  if (noted_.size() < kMostNotes && noted_.insert(text).second) mailbox->add_note(text);
}

void Debugger::note_missed_events() {
  if (has_missed_events.exchange(false))
    note("a thread's stack was nearly full, so it has passed a breakpoint or an event unseen");
}

bool Debugger::deliver(const Jni& jni, const Report& report, const std::shared_ptr<Thread>& thread, Stop stop) {
  if (report.count == 0) return false;
  const Suspend policy = thread ? report.policy : Suspend::none;
  const std::string packet =
      Writer().byte(policy).int32(report.count).raw(report.events.data()).as_events(++last_packet_);
  if (policy != Suspend::none) threads.push_stop(thread, std::move(stop));
  try {
    if (policy == Suspend::thread) threads.suspend(thread);
    if (policy == Suspend::all) threads.suspend_all(jni);
    if (!mailbox->add_events(packet)) throw Cancelled();
  } catch (const std::exception&) {  // a debugger that does not hear of it would never resume the threads
    let_go(jni);
  }
  return policy != Suspend::none;
}

bool Debugger::await(const Jni& jni, const std::shared_ptr<Thread>& thread) {
  while (!is_closed && (thread->suspensions > 0 || thread->stops.back().invocation)) {
    if (thread->suspensions == 0) {
      run_invocation(*this, jni, thread);
    } else if (thread->is_virtual && thread->stops.back().method && !threads.are_all_suspended()) {
      return true;  // but while all are suspended, it might never get a carrier back
    } else {
      const Unlocked unlocked;
      thread->wake.wait(std::chrono::minutes(1));
    }
  }
  threads.pop_stop(thread);
  require_connected();
  return false;
}

bool Debugger::ask(std::function<void(Preparer&)> task) const {
  constexpr std::chrono::seconds kPatience{5};
  const auto done = std::make_shared<Signal>();
  mailbox->add_task([task = std::move(task), done](Preparer& preparer) {
    try {
      task(preparer);
    } catch (...) {
      done->raise();
      throw;
    }
    done->raise();
  });
  bool has_run = false;
  {
    const Unlocked unlocked;
    for (const auto end = Clock::now() + kPatience; !has_run && !is_closed && Clock::now() < end;)
      has_run = done->wait(kWaitSlice);
  }
  require_connected();
  return has_run;
}

jlong Debugger::watch(const Jni& jni, jobject frame, PreparedMethod& method) {
  gates.keep_open(jni, method);
  if (jni->GetLongField(frame, frame_class.id) == 0) jni->SetLongField(frame, frame_class.id, ++last_frame_);
  jni->SetBooleanField(frame, frame_class.watched, JNI_TRUE);
  return jni->GetLongField(frame, frame_class.id);
}

bool Debugger::fits_patterns(const std::string& name) const {
  return std::ranges::any_of(patterns_, [&](const wire::ClassQuery& each) { return each.fits(name, 0); });
}

bool Debugger::needs_class(const Jni& jni, const Request& request, jclass type, const std::string& name) {
  const bool is_about_code =
      request.kind == EventKind::method_entry || request.kind == EventKind::exception || request.is_about_exits();
  if (!(is_about_code && request.names_classes()) && !request.field) return false;
  if (!requests.allows_class(jni, request, type, name)) return false;
  if (!request.field) return true;
  const jvm::LocalFrame frame(jni, 8);
  if (mirrors.find(jni, Mirrors::declarer(*request.field)) == nullptr) return false;
  const HeldField field = mirrors.field(jni, *request.field);
  return (jvmti.loader(type) != nullptr || jvmti.loader(field.type) == nullptr) &&
         wire::may_reach(name, jvmti.name(field.type), field.facts.access) &&
         jvmti.mentions(type, agent::as_utf8_constant(field.facts.name));
}

void Debugger::on_class_prepared(const Jni& jni, jthread thread, jclass type) {
  const std::string name = jvmti.name(type);
  const jlong number = threads.number_of(jni, thread);
  const Request* step = requests.step_of(number);
  const bool is_needed =
      fits_patterns(name) ||
      (step != nullptr && step->step->depth == Step::Depth::into && requests.allows_class(jni, *step, type, name)) ||
      std::ranges::any_of(requests.all, [&](const auto& each) { return needs_class(jni, each.second, type, name); });
  if (is_needed && !wire::is_hidden_class(name))
    ask([id = mirrors.mirror_of(jni, type).id](Preparer& preparer) { preparer.prepare_newcomer(id); });

  Report report;
  requests.report(jni, {EventKind::class_prepare, number, false, type, name}, report, [&](Writer& out) {
    mirrors.write_type(jni, out.id(mirrors.id_of(jni, thread)), type);
    out.text(jvmti.signature(type)).int32(jvmti.status(type));
  });
  const auto own = report.policy == Suspend::none ? nullptr : threads.of(jni, thread);
  if (deliver(jni, report, own, {})) await(jni, own);
}

void Debugger::on_thread(const Jni& jni, jthread thread, bool starts) {
  if (threads.is_ours(jni, thread)) return;
  // Or the JVM could not be shut down.
  if (starts && threads.are_all_suspended() && threads.handles_a_signal(jni, thread)) {
    note("the JVM was sent a signal, so the debugger has been disconnected");
    return let_go(jni);
  }
  const auto own = starts ? threads.started(jni, thread) : threads.of(jni, thread);
  if (const Request* step = starts ? nullptr : requests.step_of(own->number)) {
    requests.all.erase(step->id);
    gates.refresh_steps(jni);
  }
  Report report;
  requests.report(jni, {starts ? EventKind::thread_start : EventKind::thread_death, own->number}, report,
                  [&](Writer& out) { out.id(mirrors.id_of(jni, thread)); });
  if (!deliver(jni, report, own, {})) {
    if (own->suspensions == 0 || own->is_spared) return;
    threads.push_stop(own, {});
  }
  await(jni, own);
}

}  // namespace inject::debug
