#pragma once

#include <deque>
#include <map>

#include "debug/mailbox.hpp"
#include "debug/mirrors.hpp"
#include "jvm/threads.hpp"

namespace inject::debug {

struct PreparedMethod;
struct Frame;

// A value that outlasts its command.
struct KeptValue {
  KeptValue(const Jni& jni, const jvm::Value& given)
      : object(jni.env(), given.kind == 'L' ? given.raw.l : nullptr), value(given) {
    if (given.kind == 'L') value.raw.l = object.get();
  }

  jvm::KeptRef object;
  jvm::Value value;
};

struct Invocation {
  enum class Kind { of_class, of_object, not_virtual, constructor };

  std::uint32_t packet = 0;
  Kind kind{};
  bool is_alone = false;  // the other threads stay suspended
  classfile::Reference method;
  jvm::KeptRef type;
  jvm::KeptRef receiver;
  std::vector<KeptValue> arguments;
};

// A thread's wait after its own event.
struct Stop {
  jvm::KeptRef frame{};  // null, with no method, for an event of a class or a thread
  std::shared_ptr<PreparedMethod> method{};
  std::size_t place = 0;
  std::int64_t pc = 0;
  std::optional<Invocation> invocation{};  // that is still to start
  bool is_invoking = false;
};

struct Thread {
  // At a stop, where it needs no suspending. An invocation may stop again, so there can be several.
  [[nodiscard]] bool is_waiting() const { return !stops.empty() && !stops.back().is_invoking; }

  jlong number = 0;  // Thread.getId
  jvm::KeptRef object;
  bool is_virtual = false;
  bool is_spared = false;  // it is counted as suspended, but runs
  int suspensions = 0;
  bool is_held = false;  // by JVMTI
  std::deque<Stop> stops;
  Signal wake;
  // Both change when it runs.
  std::uint32_t epoch = 0;
  std::shared_ptr<std::vector<Frame>> frames;
};

// The suspend counts of JDWP. Only threads that are suspended or stopped are kept here.
class Threads {
 public:
  // Throws Failure if another agent has the capability to suspend, which HotSpot gives to one alone.
  Threads(const Jni& jni, const jvm::Jvmti& jvmti);

  std::shared_ptr<Thread> of(const Jni& jni, jobject thread);
  [[nodiscard]] jlong number_of(const Jni& jni, jobject thread) const { return reader_.id(jni, thread); }
  [[nodiscard]] bool is_virtual(const Jni& jni, jobject thread) const;
  [[nodiscard]] bool is_ours(const Jni& jni, jobject thread) const;
  [[nodiscard]] bool handles_a_signal(const Jni& jni, jobject thread) const;
  // The application's platform threads, as local references.
  [[nodiscard]] std::vector<jthread> all(const Jni& jni) const;
  [[nodiscard]] bool is_any_suspended() const { return !known_.empty(); }
  [[nodiscard]] bool are_all_suspended() const { return all_suspensions_ > 0; }

  void suspend(const std::shared_ptr<Thread>& thread);
  void resume(const std::shared_ptr<Thread>& thread);
  void suspend_all(const Jni& jni);
  void resume_all();
  // One that starts while all are suspended is so too.
  std::shared_ptr<Thread> started(const Jni& jni, jobject thread);
  void push_stop(const std::shared_ptr<Thread>& thread, Stop stop);
  void pop_stop(const std::shared_ptr<Thread>& thread);
  // Their locations are out of date.
  void forget_frames();
  // Resumes every thread, whatever its count, and gives the capability back.
  void release() noexcept;

 private:
  void hold(const std::vector<Thread*>& threads);
  void let_run(const std::vector<Thread*>& threads);
  void set_other_virtual_threads(bool suspended);
  void forget_idle();

  const jvm::Jvmti& jvmti_;
  jvm::ThreadReader reader_;
  jvm::KeptRef virtual_class_;  // null before JDK 21
  std::map<jlong, std::shared_ptr<Thread>> known_;
  int all_suspensions_ = 0;
  std::uint32_t epochs_ = 0;
};

}  // namespace inject::debug
