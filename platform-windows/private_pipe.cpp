#include "platform-windows/private_pipe.hpp"

#include "platform-windows/identity.hpp"
#include "platform/console.hpp"

namespace inject::platform {

PrivatePipe::PrivatePipe(Pid client, const std::string& client_sid)
    : client_(client), name_(R"(\\.\pipe\inject-agent-)" + random_token()) {
  constexpr DWORD kBufferBytes = 1 << 20;
  PrivateAccess access(PrivateAccess::Object::pipe, client_sid);
  // The first and only instance, so that nobody can listen under the same name.
  pipe_ = Handle(::CreateNamedPipeW(
      widen(name_).c_str(), PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
      PIPE_TYPE_BYTE | PIPE_REJECT_REMOTE_CLIENTS, 1, kBufferBytes, kBufferBytes, 0, access.get()));
  if (!pipe_) throw system_failure("cannot create a pipe");
}

std::unique_ptr<Stream> PrivatePipe::try_accept(Millis wait) {
  if (!connecting_) connecting_.emplace(pipe_.get());
  if (!connecting_->under_way() && !connecting_->started(::ConnectNamedPipe(pipe_.get(), connecting_->overlapped()))) {
    // These two mean that the client came first.
    const DWORD error = ::GetLastError();
    if (error != ERROR_PIPE_CONNECTED && error != ERROR_NO_DATA)
      throw system_failure("cannot wait on a pipe", {}, error);
  }
  if (connecting_->under_way() && !connecting_->wait(wait)) return nullptr;
  ULONG client = 0;
  if (::GetNamedPipeClientProcessId(pipe_.get(), &client) != FALSE && client == number(client_)) {
    return std::make_unique<PipeStream>(std::move(pipe_));
  }
  ::DisconnectNamedPipe(pipe_.get());
  return nullptr;
}

std::unique_ptr<Stream> PrivatePipe::accept(const Watchdog& watchdog) {
  for (;; watchdog()) {
    if (auto stream = try_accept(kWaitSlice)) return stream;
  }
}

}  // namespace inject::platform
