#pragma once

#include "platform-windows/remote_memory.hpp"
#include "platform-windows/user_files.hpp"
#include "platform/process.hpp"

namespace inject::platform {

// Its handle keeps the PID from being reused. That handle only reads; the door opens another to write.
class WindowsProcess final : public Process {
 public:
  // `handle` is empty, or good for very little, if the process is another user's.
  WindowsProcess(Pid pid, Handle handle, bool readable) : pid_(pid), handle_(std::move(handle)), readable_(readable) {}

  [[nodiscard]] Pid pid() const override { return pid_; }
  Vitality vitality() override { return is_gone() ? Vitality::exited : Vitality::running; }
  bool is_gone() override;
  void look_again() override;
  Runtime runtime() override;
  CLibrary c_library() override { return CLibrary::windows; }
  const std::vector<MappedFile>& mapped_files() override;
  std::optional<Path> counter_file() override;
  std::string user() override;
  std::optional<std::string> container() override { return std::nullopt; }
  Millis age() override;
  std::vector<std::string> command_line() override;
  std::optional<std::string> environment(std::string_view name) override;
  std::optional<Path> working_directory() override;
  std::optional<std::uint64_t> memory_headroom() override { return std::nullopt; }
  std::uint64_t resident_bytes() override;
  FileView& files() override;
  std::vector<Path> temporary_directories() override;
  std::string staging_directory_name() override;
  std::string spell_path(const Path& path) override;
  AttachDoor& door() override;
  std::unique_ptr<Endpoint> open_endpoint(const Path& private_directory) override;

  [[nodiscard]] bool is_readable() const { return readable_; }
  const std::string& user_sid();

  // Null unless it has loaded a jvm.dll.
  const RemoteLibrary* jvm_library();

 private:
  const ProcessParameters& parameters();
  bool has_library(std::string_view name_prefix);
  std::string program_name();

  Pid pid_;
  Handle handle_;
  bool readable_;
  std::optional<std::vector<MappedFile>> libraries_;
  std::optional<RemoteLibrary> jvm_library_;
  std::optional<ProcessParameters> parameters_;
  std::optional<std::string> user_sid_;
  std::optional<UserFiles> files_;
  std::unique_ptr<AttachDoor> door_;
};

// With the debug privilege, if it is needed and we hold it.
Handle open_with_rights(Pid pid, DWORD rights);

}  // namespace inject::platform
