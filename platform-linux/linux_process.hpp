#pragma once

#include <optional>

#include "platform-linux/procfs.hpp"
#include "platform-linux/rooted_files.hpp"
#include "platform/process.hpp"

namespace inject::platform {

// All reads go through one descriptor of /proc/PID, which stays tied to this process if the PID is reused.
class LinuxProcess final : public Process {
 public:
  LinuxProcess(Descriptor directory, ProcessStatus status)
      : directory_(std::move(directory)), status_(std::move(status)) {}

  [[nodiscard]] Pid pid() const override { return Pid{static_cast<std::uint32_t>(status_.process)}; }
  Vitality vitality() override;
  bool is_gone() override;
  void look_again() override;
  Runtime runtime() override;
  CLibrary c_library() override;
  const std::vector<MappedFile>& mapped_files() override;
  std::optional<Path> counter_file() override;
  std::string user() override;
  std::optional<std::string> container() override;
  Millis age() override;
  std::vector<std::string> command_line() override;
  std::optional<std::string> environment(std::string_view name) override;
  std::optional<Path> working_directory() override;
  std::optional<std::uint64_t> memory_headroom() override;
  std::uint64_t resident_bytes() override { return status_.resident_bytes; }
  RootedFiles& files() override;
  std::vector<Path> temporary_directories() override;
  std::string staging_directory_name() override;
  std::string spell_path(const Path& path) override { return path.native(); }
  AttachDoor& door() override;
  std::unique_ptr<Endpoint> open_endpoint(const Path& private_directory) override;

  [[nodiscard]] const Descriptor& directory() const { return directory_; }

  // Opens "root" or "cwd" with O_PATH.
  Descriptor follow(const char* link);

  // As of the last look.
  [[nodiscard]] const ProcessStatus& status() const { return status_; }

  // Where HotSpot keeps its socket and counter file, in files().
  static const Path& attach_directory();
  static std::optional<Path>& other_socket_directory();

  // Whether files() is the process's own view. If not, it is ours, which is the best guess left.
  bool root_is_visible();

  // The kernel keeps 15 bytes of a thread's name.
  bool has_thread(std::string_view name);
  bool is_jdk_8();

 private:
  template <class Look>
  auto guarded(Look look);
  std::optional<std::string> guarded_link(const char* name);
  bool maps_library(std::string_view name_prefix);
  bool shares_namespace(const char* kind);
  std::string control_groups();
  Path inside_root(std::string_view kernel_path);
  uid_t own_view_of_user();

  Descriptor directory_;
  ProcessStatus status_;
  std::optional<std::vector<MappedFile>> mapped_files_;
  std::optional<std::string> environment_;
  std::optional<std::string> root_prefix_;
  std::optional<RootedFiles> files_;
  bool root_is_visible_ = false;
  std::unique_ptr<AttachDoor> door_;
};

}  // namespace inject::platform
