#pragma once

#include <optional>

#include "platform-linux/credentials.hpp"
#include "platform-linux/descriptor.hpp"
#include "platform/files.hpp"

namespace inject::platform {

// The files below one root directory, as a process with that root and those credentials would reach them.
class RootedFiles final : public FileView {
 public:
  // Our own view.
  RootedFiles() = default;

  // `outside_name` leads to `root` from our own view.
  RootedFiles(Descriptor root, Path outside_name, Credentials credentials)
      : root_(std::move(root)), outside_name_(std::move(outside_name)), credentials_(std::move(credentials)) {}

  std::unique_ptr<File> open(const Path& path) override;
  std::unique_ptr<File> create(const Path& path) override;
  bool rename(const Path& from, const Path& to, Existing existing) override;
  std::optional<FileId> identify(const Path& path) override;
  bool runs_code(const Path& path) override;
  Volume writable_volume(const Path& directory) override;
  void ensure_private_directory(const Path& path) override;
  std::unique_ptr<Scratch> make_scratch(const Path& parent) override;
  Path seen_from_here(const Path& path) override;

  // An O_PATH descriptor, with every link resolved inside the root; or an empty one, with errno set.
  Descriptor resolve(const Path& path, Path* without_links = nullptr) const;

  // As resolve, but throws.
  [[nodiscard]] Descriptor directory(const Path& path) const;

  [[nodiscard]] const Credentials* credentials() const { return credentials_ ? &*credentials_ : nullptr; }

 private:
  Descriptor root_;
  Path outside_name_;
  std::optional<Credentials> credentials_;
};

}  // namespace inject::platform
