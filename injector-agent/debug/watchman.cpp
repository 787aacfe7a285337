#include "debug/watchman.hpp"

#include "debug/debugger.hpp"
#include "platform/guest.hpp"
#include "wire/conversation.hpp"

namespace inject::debug {
namespace {

void let_any_debugger_go(const Jni& jni) noexcept {
  const std::scoped_lock held(agent::probe_lock());
  if (const auto debugger = Debugger::current()) debugger->let_go(jni);
}

}  // namespace

Watchman::Watchman(agent::Session& session, std::shared_ptr<Mailbox> mailbox)
    : session_(session), mailbox_(std::move(mailbox)) {
  JavaVM* vm = nullptr;
  session.jni()->GetJavaVM(&vm);
  const bool is_starting = platform::start_thread([this, vm] { watch(vm); });
  for (const Poller poller; is_starting && !has_started_ && !has_ended_;) poller.pause();
  if (!has_started_)
    throw Failure(Exit::failed,
                  "the agent could not start its second thread: the JVM is at its limit of threads or memory");
}

Watchman::~Watchman() {
  is_over_ = true;
  for (const Poller poller; !has_ended_;) poller.pause();
}

void Watchman::relay(const Jni& jni) {
  for (const auto end = agent::deadline_from_now(session_.request());
       !is_over_ && !session_.is_stopped() && Clock::now() < end;) {
    auto message = session_.receive(kWaitSlice);
    if (!message) continue;
    if (message->type() == wire::kFinish) return;
    if (message->type() == wire::jdwp::kDisconnected) let_any_debugger_go(jni);
    if (!mailbox_->add_message(std::move(*message))) let_any_debugger_go(jni);
  }
}

void Watchman::watch(JavaVM* vm) noexcept {
  try {
    const jvm::AttachedThread thread(vm, "inject-agent " + std::to_string(session_.id()) + " watchman");
    has_started_ = true;
    try {
      relay(thread.jni());
    } catch (...) {  // the tool has gone
    }
    is_over_ = true;
    let_any_debugger_go(thread.jni());
    mailbox_->wake();
  } catch (...) {  // the constructor reports it
  }
  has_ended_ = true;
}

}  // namespace inject::debug
