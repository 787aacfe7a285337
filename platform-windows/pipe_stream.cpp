#include "platform-windows/pipe_stream.hpp"

namespace inject::platform {

PipeCall::PipeCall(HANDLE pipe) : pipe_(pipe), event_(::CreateEventW(nullptr, TRUE, FALSE, nullptr)) {
  if (!event_) throw system_failure("cannot create an event");
  overlapped_.hEvent = event_.get();
}

PipeCall::~PipeCall() {
  if (!under_way_) return;
  DWORD moved = 0;
  ::CancelIoEx(pipe_, &overlapped_);
  ::GetOverlappedResult(pipe_, &overlapped_, &moved, TRUE);
}

bool PipeCall::started(BOOL result) { return under_way_ = result != FALSE || ::GetLastError() == ERROR_IO_PENDING; }

std::optional<DWORD> PipeCall::wait(Millis limit) {
  if (::WaitForSingleObject(event_.get(), static_cast<DWORD>(limit.count())) == WAIT_TIMEOUT) return std::nullopt;
  under_way_ = false;
  DWORD moved = 0;
  return ::GetOverlappedResult(pipe_, &overlapped_, &moved, TRUE) != FALSE ? moved : 0;
}

std::optional<std::size_t> PipeStream::read(std::span<char> buffer, Millis wait) {
  if (unread_.empty()) {
    if (!reading_.under_way() &&
        !reading_.started(::ReadFile(pipe_.get(), buffer_.data(), static_cast<DWORD>(buffer_.size()), nullptr,
                                     reading_.overlapped()))) {
      return 0;
    }
    const auto count = reading_.wait(wait);
    // A peer's write of no bytes completes a read too, and is not the end.
    if (!count || (*count == 0 && reading_.overlapped()->Internal == 0)) return std::nullopt;
    unread_ = {buffer_.data(), *count};
  }
  const std::size_t count = unread_.copy(buffer.data(), buffer.size());
  unread_.remove_prefix(count);
  return count;
}

bool PipeStream::write(std::string_view bytes, const Watchdog& watchdog) {
  while (!bytes.empty()) {
    PipeCall writing(pipe_.get());
    const auto size = static_cast<DWORD>(std::min(bytes.size(), buffer_.size()));
    if (!writing.started(::WriteFile(pipe_.get(), bytes.data(), size, nullptr, writing.overlapped()))) return false;
    std::optional<DWORD> count;
    while (!(count = writing.wait(kWaitSlice))) watchdog();
    if (*count == 0) return false;
    bytes.remove_prefix(*count);
  }
  return true;
}

}  // namespace inject::platform
