#include "debug/threads.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/text.hpp"

namespace inject::debug {
namespace {

jvmtiCapabilities suspending() {
  jvmtiCapabilities capabilities{};
  capabilities.can_suspend = 1;
  return capabilities;
}

// The headers of JDK 17 lack what follows, so it is named by its place in those of 21.
jvmtiCapabilities supporting_virtual_threads() {
  constexpr std::size_t kBit = 44;
  std::array<unsigned char, sizeof(jvmtiCapabilities)> bits{};
  bits[kBit / 8] = 1 << kBit % 8;
  return std::bit_cast<jvmtiCapabilities>(bits);
}

constexpr std::size_t kSuspendAllVirtualThreads = 118;
constexpr std::size_t kResumeAllVirtualThreads = 119;

void call_by_number(jvmtiEnv* jvmti, std::size_t number, const std::vector<jthread>& except) {
  jvmtiError(JNICALL * function)(jvmtiEnv*, jint, const jthread*) = nullptr;
  std::memcpy(&function, reinterpret_cast<const char*>(jvmti->functions) + (number - 1) * sizeof function,
              sizeof function);
  function(jvmti, static_cast<jint>(except.size()), except.data());
}

// `stop` and SIGTERM need the first two, and a virtual thread at a breakpoint needs the others.
bool must_keep_running(const std::string& name, const std::string& class_name) {
  return name == "Attach Listener" || name == "Signal Dispatcher" || class_name == "jdk.internal.misc.CarrierThread" ||
         name.starts_with("VirtualThread-un") || name.ends_with("-delayScheduler");
}

}  // namespace

Threads::Threads(const Jni& jni, const jvm::Jvmti& jvmti) : jvmti_(jvmti), reader_(jni) {
  if (jni.is_at_least(21)) {
    jvmti.require(supporting_virtual_threads());
    virtual_class_ = {jni.env(), jni.load_class("java.lang.BaseVirtualThread", nullptr)};
  }
  if (const jvmtiCapabilities wanted = suspending(); jvmti->AddCapabilities(&wanted) != JVMTI_ERROR_NONE)
    throw Failure(Exit::failed, "only one agent at a time can suspend threads, and another has that right",
                  "If the JVM was started with -agentlib:jdwp, use that port.");
}

bool Threads::is_virtual(const Jni& jni, jobject thread) const {
  return virtual_class_.get() != nullptr && jni->IsInstanceOf(thread, virtual_class_.get<jclass>()) == JNI_TRUE;
}

bool Threads::is_ours(const Jni& jni, jobject thread) const {
  const jvm::LocalFrame frame(jni, 4);
  return reader_.name(jni, thread).starts_with("inject-agent ");
}

bool Threads::handles_a_signal(const Jni& jni, jobject thread) const {
  const std::string name = reader_.name(jni, thread);
  return name == "SIGTERM handler" || name == "SIGINT handler" || name == "SIGHUP handler";
}

void Threads::forget_frames() {
  for (const auto& [number, thread] : known_) thread->frames.reset();
}

std::shared_ptr<Thread> Threads::of(const Jni& jni, jobject object) {
  const jlong number = number_of(jni, object);
  if (const auto found = known_.find(number); found != known_.end()) return found->second;
  require(!is_ours(jni, object), Error::invalid_thread);
  const jvm::LocalFrame frame(jni, 4);
  auto thread = std::make_shared<Thread>();
  thread->number = number;
  thread->object = {jni.env(), object};
  thread->epoch = ++epochs_;
  thread->is_virtual = is_virtual(jni, object);
  thread->is_spared =
      !thread->is_virtual && must_keep_running(reader_.name(jni, object), jvmti_.name(jni->GetObjectClass(object)));
  if (thread->is_virtual && are_all_suspended()) {
    thread->suspensions = all_suspensions_;
    thread->is_held = true;
    known_.emplace(number, thread);
  }
  return thread;
}

std::vector<jthread> Threads::all(const Jni& jni) const {
  jvm::JvmtiArray<jthread> threads(jvmti_.get());
  check(jvmti_->GetAllThreads(&threads.count, &threads.elements));
  jni.expect_references(threads.count);
  std::vector<jthread> found = threads.copy();
  std::erase_if(found, [&](jthread each) { return is_ours(jni, each); });
  return found;
}

// One that has ended, or has not started, cannot be held, and needs not be.
void Threads::hold(const std::vector<Thread*>& threads) {
  std::vector<Thread*> running;
  std::vector<jthread> objects;
  for (Thread* each : threads) {
    ++each->suspensions;
    if (each->is_held || each->is_spared || each->is_waiting()) continue;
    running.push_back(each);
    objects.push_back(each->object.get());
  }
  std::vector<jvmtiError> results(running.size(), JVMTI_ERROR_INTERNAL);
  if (!running.empty()) jvmti_->SuspendThreadList(static_cast<jint>(objects.size()), objects.data(), results.data());
  for (std::size_t index = 0; index < running.size(); ++index)
    running[index]->is_held = results[index] == JVMTI_ERROR_NONE;
}

void Threads::let_run(const std::vector<Thread*>& threads) {
  for (Thread* each : threads) {
    if (each->suspensions == 0 || --each->suspensions > 0) continue;
    each->epoch = ++epochs_;
    each->frames.reset();
    if (std::exchange(each->is_held, false)) jvmti_->ResumeThread(each->object.get());
    if (each->is_waiting()) each->wake.raise();
  }
  forget_idle();
}

// While all are suspended, a thread that was resumed alone must not be taken for a new one.
void Threads::forget_idle() {
  if (!are_all_suspended())
    std::erase_if(known_, [](const auto& each) { return each.second->suspensions == 0 && each.second->stops.empty(); });
}

void Threads::set_other_virtual_threads(bool suspended) {
  if (virtual_class_.get() == nullptr) return;
  std::vector<jthread> except;
  for (const auto& [number, thread] : known_) {
    if (thread->is_virtual) except.push_back(thread->object.get());
  }
  call_by_number(jvmti_.get(), suspended ? kSuspendAllVirtualThreads : kResumeAllVirtualThreads, except);
}

void Threads::suspend(const std::shared_ptr<Thread>& thread) {
  known_.emplace(thread->number, thread);
  hold({thread.get()});
}

void Threads::resume(const std::shared_ptr<Thread>& thread) { let_run({thread.get()}); }

void Threads::suspend_all(const Jni& jni) {
  const jvm::LocalFrame frame(jni);
  for (jthread each : all(jni)) known_.emplace(number_of(jni, each), of(jni, each));
  if (all_suspensions_++ == 0) set_other_virtual_threads(true);
  std::vector<Thread*> threads;
  for (const auto& [number, thread] : known_) threads.push_back(thread.get());
  hold(threads);
}

void Threads::resume_all() {
  if (are_all_suspended() && --all_suspensions_ == 0) set_other_virtual_threads(false);
  std::vector<Thread*> threads;
  for (const auto& [number, thread] : known_) threads.push_back(thread.get());
  let_run(threads);
}

std::shared_ptr<Thread> Threads::started(const Jni& jni, jobject object) {
  auto thread = of(jni, object);
  if (are_all_suspended() && !thread->is_spared && known_.emplace(thread->number, thread).second)
    thread->suspensions = all_suspensions_;
  return thread;
}

void Threads::push_stop(const std::shared_ptr<Thread>& thread, Stop stop) {
  known_.emplace(thread->number, thread);
  thread->stops.push_back(std::move(stop));
}

void Threads::pop_stop(const std::shared_ptr<Thread>& thread) {
  thread->stops.pop_back();
  forget_idle();
}

void Threads::release() noexcept {
  for (const auto& [number, thread] : known_) {
    thread->suspensions = 0;
    thread->frames.reset();
    if (std::exchange(thread->is_held, false)) jvmti_->ResumeThread(thread->object.get());
    thread->wake.raise();
  }
  known_.clear();
  if (std::exchange(all_suspensions_, 0) > 0) set_other_virtual_threads(false);
  const jvmtiCapabilities held = suspending();
  jvmti_->RelinquishCapabilities(&held);
}

}  // namespace inject::debug
