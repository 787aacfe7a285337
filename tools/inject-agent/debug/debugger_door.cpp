#include "debug/debugger_door.hpp"

#include "wire/jdwp.hpp"

namespace inject::tool {

namespace jdwp = wire::jdwp;

DebuggerDoor::DebuggerDoor(AgentCommand& command, render::Output& output,
                           std::unique_ptr<platform::LoopbackListener> listener,
                           std::unique_ptr<platform::LoopbackStream> outgoing)
    : command_(command), output_(output), listener_(std::move(listener)), next_(std::move(outgoing)), thread_([this] {
        keep();
      }) {}

DebuggerDoor::~DebuggerDoor() {
  is_shut_ = true;
  release();
  thread_.join();
}

void DebuggerDoor::pass_on(std::string_view packets, const Watchdog& watchdog) {
  std::unique_lock held(lock_);
  const auto stream = connected_;
  held.unlock();
  try {
    if (stream) stream->write(packets, watchdog);
  } catch (const Cancelled&) {  // it does not read, and the command is to end
    stream->shut_down();
  }
}

void DebuggerDoor::release() {
  const std::scoped_lock held(lock_);
  if (connected_) std::exchange(connected_, nullptr)->shut_down();
  released_.notify_all();
}

bool DebuggerDoor::is_shut() {
  if (!is_shut_) return false;
  if (fault_) std::rethrow_exception(fault_);
  return true;
}

void DebuggerDoor::admit(platform::LoopbackStream& stream) {
  constexpr std::chrono::seconds kPatience{10};
  const auto refuse_strangers = [&] {
    if (const auto stranger = stream.stranger())
      throw Failure(Exit::denied, "refused a debugger of " + *stranger + ", as it could run any code in the JVM");
  };
  // A connection that we made has an owner only once it is accepted, which the debugger's first words show.
  if (listener_) refuse_strangers();
  std::string heard(jdwp::kHandshake.size(), '\0');
  std::size_t size = 0;
  for (const auto end = Clock::now() + kPatience; size < heard.size();) {
    const auto count = stream.read(std::span(heard).subspan(size), kWaitSlice);
    size += count.value_or(0);
    if (is_shut_) throw Cancelled();
    if (count == 0U || Clock::now() > end || !jdwp::kHandshake.starts_with(heard.substr(0, size)))
      throw Failure(Exit::failed, "closed a connection that did not begin with JDWP's handshake");
  }
  if (!listener_) refuse_strangers();
  stream.write(jdwp::kHandshake, [] { throw Cancelled(); });
}

void DebuggerDoor::turn_others_away() {
  if (!next_ && listener_) {
    next_ = listener_->accept({});
    next_since_ = Clock::now();
  }
  if (!next_ || Clock::now() - next_since_ < std::chrono::seconds(1)) return;
  next_.reset();
  output_.note("refused a second debugger, as one is connected");
}

void DebuggerDoor::relay(platform::LoopbackStream& stream) {
  std::string unsent;
  std::vector<char> buffer(std::size_t{1} << 16);
  for (auto looked = Clock::now(); !is_shut_;) {
    const auto count = stream.read(buffer, kWaitSlice);
    if (count == 0U) return;
    unsent.append(buffer.data(), count.value_or(0));
    if (const std::size_t size = jdwp::whole_packets(unsent); size > 0) {
      command_.send({{"type", jdwp::kPackets}}, std::string_view(unsent).substr(0, size));
      unsent.erase(0, size);
    }
    if (Clock::now() - looked < kWaitSlice) continue;
    looked = Clock::now();
    turn_others_away();
  }
}

void DebuggerDoor::serve(const std::shared_ptr<platform::LoopbackStream>& stream) {
  try {
    admit(*stream);
  } catch (const Failure& refusal) {
    if (!listener_) throw;
    return output_.note(refusal.what());
  }
  std::unique_lock held(lock_);
  connected_ = stream;
  held.unlock();
  output_.emit(json::object{{"type", "connected"}}, [] { return "A debugger has connected.\n"; });
  command_.send({{"type", jdwp::kConnected}});
  try {
    relay(*stream);
  } catch (const jdwp::Malformed& fault) {
    output_.note(fault.what());
  }
  stream->shut_down();
  command_.send({{"type", jdwp::kDisconnected}});
  held.lock();
  released_.wait(held, [&] { return !connected_ || is_shut_; });
}

void DebuggerDoor::keep() noexcept {
  try {
    while (!is_shut_ && (next_ || listener_)) {
      if (!next_) next_ = listener_->accept(kWaitSlice);
      if (next_) serve(std::exchange(next_, nullptr));
    }
  } catch (const render::ReaderGone&) {
    fault_ = std::current_exception();
  } catch (const Cancelled&) {  // the command is ending
  } catch (...) {
    fault_ = std::current_exception();
  }
  is_shut_ = true;
}

}  // namespace inject::tool
