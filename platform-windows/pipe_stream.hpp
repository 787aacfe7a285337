#pragma once

#include <vector>

#include "platform-windows/handle.hpp"
#include "platform/stream.hpp"

namespace inject::platform {

// One overlapped call on a pipe. Destroying it cancels the call, and waits until the system has let go of its buffer.
class PipeCall {
 public:
  explicit PipeCall(HANDLE pipe);
  PipeCall(const PipeCall&) = delete;
  PipeCall& operator=(const PipeCall&) = delete;
  ~PipeCall();

  OVERLAPPED* overlapped() { return &overlapped_; }

  // Takes the call's own result. False if it failed at once.
  bool started(BOOL result);

  // The bytes moved, 0 if it failed, or nothing while it is under way.
  std::optional<DWORD> wait(Millis limit);

  [[nodiscard]] bool under_way() const { return under_way_; }

 private:
  HANDLE pipe_;
  Handle event_;
  OVERLAPPED overlapped_{};
  bool under_way_ = false;
};

class PipeStream final : public Stream {
 public:
  explicit PipeStream(Handle pipe) : pipe_(std::move(pipe)), buffer_(65536), reading_(pipe_.get()) {}

  std::optional<std::size_t> read(std::span<char> buffer, Millis wait) override;
  bool write(std::string_view bytes, const Watchdog& watchdog) override;

 private:
  Handle pipe_;
  // A read stays under way between calls, as cancelling one can lose what it had got. So it needs our own buffer.
  std::vector<char> buffer_;
  std::string_view unread_;
  PipeCall reading_;
};

}  // namespace inject::platform
