#pragma once

#include <string>

#include "platform-linux/linux_process.hpp"

namespace inject::platform {

// The .attach_pid file that turns SIGQUIT from "print a thread dump" into "start listening".
// It is also the lock that lets one of several racing clients signal; a second signal would print that dump.
class TriggerFile {
 public:
  TriggerFile(LinuxProcess& process, const Descriptor& directory);
  TriggerFile(const TriggerFile&) = delete;
  TriggerFile& operator=(const TriggerFile&) = delete;
  ~TriggerFile();

  // Makes or takes over the file. False while another client has it, or may just have signalled.
  // Throws if the JVM would not honour the file that it is going to find.
  bool try_acquire();

 private:
  bool may_stand(const Descriptor& directory, const Path& directory_path);

  LinuxProcess& process_;
  const Credentials* owner_;
  const Descriptor& directory_;
  std::string name_;
  Descriptor lock_;
  Poller since_start_;
};

}  // namespace inject::platform
