#include "session/server.hpp"

#include "platform/guest.hpp"
#include "session/roster.hpp"

namespace inject::agent {
namespace {

// How long a tool that neither speaks nor listens may keep a thread, before its command and after it.
constexpr Millis kSilentToolLimit{30'000};

std::atomic<int> connections{0};

class Connection {
 public:
  Connection(JavaVM* vm, std::string token, std::unique_ptr<platform::Stream> stream, FindHandler find_handler)
      : vm_(vm), token_(std::move(token)), channel_(std::move(stream)), find_handler_(find_handler) {
    ++connections;
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() { --connections; }

  // No exception may leave this: it would end the application.
  void serve() noexcept {
    try {
      const auto request = await_request();
      if (!request) return;
      channel_.post(run(*request));
      channel_.flush([end = Clock::now() + kSilentToolLimit] {
        if (Clock::now() > end) throw Cancelled();
      });
    } catch (...) {  // the tool has gone, or memory has: closing is all that is left to say
    }
  }

 private:
  std::optional<wire::Message> await_request() {
    for (const auto end = Clock::now() + kSilentToolLimit; !channel_.closed() && Clock::now() < end;) {
      if (auto message = channel_.receive(kWaitSlice)) {
        return wire::text_at(message->fields, "token") == token_ ? std::move(message) : std::nullopt;
      }
    }
    return std::nullopt;
  }

  // Returns the last message. By then everything is undone, so a tool that has exited has left nothing behind.
  json::object run(const wire::Message& request) {
    try {
      const Enrolment enrolment(wire::text_at(request.fields, "user"), wire::text_at(request.fields, "command_line"));
      Session session(vm_, channel_, request, enrolment.command());
      const Handler handler = find_handler_(request.type());
      if (handler == nullptr) throw Failure(Exit::usage, "the agent has no command " + std::string(request.type()));
      handler(session);
      return {{"type", wire::kDone},
              {"stopped", enrolment.command().stop_requested.load()},
              {"holder", command_holding_threads()}};
    } catch (const Cancelled&) {
      throw;
    } catch (const Failure& failure) {
      return wire::error_record(failure);
    } catch (const std::exception& fault) {
      return wire::error_record({Exit::failed, std::string("the agent failed: ") + fault.what()});
    }
  }

  JavaVM* vm_;
  std::string token_;
  wire::Channel channel_;
  FindHandler find_handler_;
};

}  // namespace

wire::Welcome accept_invitation(JavaVM* vm, std::string_view options, FindHandler find_handler) {
  const auto invitation = wire::Invitation::decode(options);
  if (!invitation) return wire::Welcome::not_invited;
  if (connections >= wire::kMaxCommandsAtOnce) return wire::Welcome::too_many_commands;
  auto stream = platform::connect_to_endpoint(invitation->endpoint);
  if (!stream) return wire::Welcome::cannot_connect;
  auto connection = std::make_shared<Connection>(vm, invitation->token, std::move(stream), find_handler);
  const bool started = platform::start_thread([connection = std::move(connection)] { connection->serve(); });
  return started ? wire::Welcome::accepted : wire::Welcome::cannot_start_thread;
}

}  // namespace inject::agent
