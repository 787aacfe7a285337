#pragma once

#include "debug/gates.hpp"
#include "debug/threads.hpp"
#include "probes/probe.hpp"
#include "wire/class_query.hpp"

namespace inject::debug {

// Lets go of probe_lock(), which the thread holds once, while it lives.
class Unlocked {
 public:
  Unlocked() { agent::probe_lock().unlock(); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() { agent::probe_lock().lock(); }
};

// What the command's thread and the application's share of one debugger's connection, all under probe_lock().
// A thread that is in an invocation keeps the object, so nobody need wait for it: let_go leaves it empty.
class Debugger {
 public:
  // It becomes the current one, and hears of classes and threads.
  static std::shared_ptr<Debugger> begin(const Jni& jni, jclass frame_class, std::shared_ptr<Mailbox> mailbox,
                                         std::vector<wire::ClassQuery> patterns);
  // Null if there is none.
  static std::shared_ptr<Debugger> current();

  Debugger(const Jni& jni, jclass frame_class, std::shared_ptr<Mailbox> shared, std::vector<wire::ClassQuery> wanted);

  // Resumes every thread and stops all events. Any thread may call it, at any time.
  void let_go(const Jni& jni) noexcept;
  // Throws Cancelled after let_go. Whoever has let go of the lock must ask.
  void require_connected() const;

  // Sends the events, and suspends what their policy says. True if the thread now has that stop, and must await.
  bool deliver(const Jni& jni, const Report& report, const std::shared_ptr<Thread>& thread, Stop stop);
  // Runs invocations until the thread is resumed, and ends its stop. True if it is to wait in Java instead, and ask
  // again.
  bool await(const Jni& jni, const std::shared_ptr<Thread>& thread);
  // Has the command's thread do that, and waits for it. It gives up in time, as the task may need a lock that this
  // thread holds. True if the task has run.
  bool ask(std::function<void(Preparer&)> task) const;
  // Told to the user once.
  void note(const std::string& text);
  void note_missed_events();
  // Whether the options or the request call for the class to be prepared.
  [[nodiscard]] bool fits_patterns(const std::string& name) const;
  [[nodiscard]] bool needs_class(const Jni& jni, const Request& request, jclass type, const std::string& name);
  // Gives the frame an id, and has it report each place and its end.
  jlong watch(const Jni& jni, jobject frame, PreparedMethod& method);

  const jvm::Jvmti jvmti;
  const FrameClass frame_class;
  Mirrors mirrors;
  Requests requests;
  Gates gates;
  Threads threads;
  const std::shared_ptr<Mailbox> mailbox;
  // Variables of callers' frames, by frame and slot, that are to be set when the call returns.
  std::map<jlong, std::map<std::size_t, KeptValue>> pending_changes;
  struct Thrown {
    jvm::KeptRef exception;  // weak
    jlong thread = 0;
    jint height = 0;
  } last_thrown;
  std::atomic<bool> is_closed = false;

 private:
  void on_class_prepared(const Jni& jni, jthread thread, jclass type);
  void on_thread(const Jni& jni, jthread thread, bool starts);
  void listen(jvmtiEventMode mode) const;

  std::vector<wire::ClassQuery> patterns_;
  std::set<std::string> noted_;
  std::uint32_t last_packet_ = 0;
  jlong last_frame_ = 0;
};

// Runs `body` for the current debugger, under the lock, unless this is the agent's own work. Nothing is thrown.
void on_application_thread(JNIEnv* env, const std::function<void(Debugger&, const Jni&)>& body) noexcept;

}  // namespace inject::debug
