#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/path.hpp"
#include "base/pid.hpp"
#include "platform/attach_door.hpp"
#include "platform/files.hpp"
#include "platform/stream.hpp"

namespace inject::platform {

enum class Vitality { running, stopped, exited };

enum class Runtime {
  other,
  launching,  // Java's launcher, which has not loaded a JVM yet
  hotspot,
  openj9,
  hidden,  // another user's process, which we may not examine
};

// Which build of the agent a process can load.
enum class CLibrary { glibc, musl, windows };

struct MappedFile {
  Path path;             // as the process sees it
  bool deleted = false;  // the path now names another file, or none
};

// Where the agent connects back to, for one command. Nothing is left of it once it is destroyed.
class Endpoint {
 public:
  virtual ~Endpoint() = default;

  [[nodiscard]] virtual std::string name() const = 0;

  // Waits for a connection from the endpoint's process, and turns all others away.
  virtual std::unique_ptr<Stream> accept(const Watchdog& watchdog) = 0;
};

// Another process, pinned so that a reused PID is never mistaken for it. All that it tells is untrusted.
class Process {
 public:
  virtual ~Process() = default;

  [[nodiscard]] virtual Pid pid() const = 0;
  virtual Vitality vitality() = 0;

  // Quicker than vitality(), and true from the moment that its connections are cut.
  virtual bool is_gone() = 0;

  // Forgets what was read, for a process that is still starting.
  virtual void look_again() = 0;

  virtual Runtime runtime() = 0;
  virtual CLibrary c_library() = 0;
  virtual const std::vector<MappedFile>& mapped_files() = 0;
  virtual std::optional<Path> counter_file() = 0;

  virtual std::string user() = 0;
  virtual std::optional<std::string> container() = 0;
  virtual Millis age() = 0;
  virtual std::vector<std::string> command_line() = 0;
  virtual std::optional<std::string> environment(std::string_view name) = 0;
  virtual std::optional<Path> working_directory() = 0;

  // How much more memory it may use before its container's limit or the machine's.
  virtual std::optional<std::uint64_t> memory_headroom() = 0;
  virtual std::uint64_t resident_bytes() = 0;

  virtual FileView& files() = 0;

  // Where files may be put for it, best first. Any of them may be missing or read-only.
  virtual std::vector<Path> temporary_directories() = 0;

  // The name of the directory that holds its user's copies of agents, the same from every namespace.
  virtual std::string staging_directory_name() = 0;

  // How to write `path` in an attach request so that the JVM opens that file. Throws Failure if there is no way.
  virtual std::string spell_path(const Path& path) = 0;

  virtual AttachDoor& door() = 0;

  // `private_directory` is in files(), from ensure_private_directory.
  virtual std::unique_ptr<Endpoint> open_endpoint(const Path& private_directory) = 0;
};

// Null if there is no such process. A thread's id gives the process that it belongs to.
std::unique_ptr<Process> open_process(Pid pid);

// A quick superset of the JVMs that we can see, in ascending order.
std::vector<Pid> possible_jvms();

// Looks for attach sockets there first. The trigger still goes where HotSpot looks for it.
void also_look_in(const Path& directory);

}  // namespace inject::platform
