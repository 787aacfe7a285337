#include "platform-linux/socket_endpoint.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "platform-linux/socket_stream.hpp"
#include "platform/console.hpp"

namespace inject::platform {
namespace {

// A socket file, unlike an abstract socket, is reachable from another network namespace.
class SocketEndpoint final : public Endpoint {
 public:
  SocketEndpoint(LinuxProcess& process, const Path& private_directory)
      : process_(process),
        owner_(process.files().credentials()),
        directory_(process.files().directory(private_directory)),
        file_name_(random_token().substr(0, 12) + ".socket"),
        path_(private_directory / file_name_) {
    if (path_.native().size() >= sizeof sockaddr_un::sun_path) {
      throw Failure(Exit::usage, "the path " + path_.native() + " is too long for a socket",
                    "Give --agent-dir a shorter path.");
    }
    const ActingAs acting(owner_);
    listener_ = listen_socket(directory_.link() + "/" + file_name_);
    if (!listener_) throw system_failure("cannot listen at " + path_.native());
  }
  SocketEndpoint(const SocketEndpoint&) = delete;
  SocketEndpoint& operator=(const SocketEndpoint&) = delete;

  ~SocketEndpoint() override { remove_file_as(owner_, directory_.get(), file_name_); }

  [[nodiscard]] std::string name() const override { return path_.native(); }

  std::unique_ptr<Stream> accept(const Watchdog& watchdog) override {
    for (;; watchdog()) {
      if (!wait_for_events(listener_, POLLIN, kWaitSlice)) continue;
      Descriptor peer(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
      if (peer && peer_process(peer) == process_.status().process)
        return std::make_unique<SocketStream>(std::move(peer));
    }
  }

 private:
  LinuxProcess& process_;
  const Credentials* owner_;
  Descriptor directory_;
  std::string file_name_;
  Path path_;
  Descriptor listener_;
};

}  // namespace

std::unique_ptr<Endpoint> make_socket_endpoint(LinuxProcess& process, const Path& private_directory) {
  return std::make_unique<SocketEndpoint>(process, private_directory);
}

}  // namespace inject::platform
