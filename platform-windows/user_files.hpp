#pragma once

#include "platform-windows/handle.hpp"
#include "platform/files.hpp"

namespace inject::platform {

// The one file system, with one user's rights.
class UserFiles final : public FileView {
 public:
  // `token` is empty for our own user.
  UserFiles(Handle token, std::string sid) : token_(std::move(token)), sid_(std::move(sid)) {}

  std::unique_ptr<File> open(const Path& path) override;
  std::unique_ptr<File> create(const Path& path) override;
  bool rename(const Path& from, const Path& to, Existing existing) override;
  std::optional<FileId> identify(const Path& path) override;
  bool runs_code(const Path& /*path*/) override { return true; }
  Volume writable_volume(const Path& directory) override;
  void ensure_private_directory(const Path& path) override;
  std::unique_ptr<Scratch> make_scratch(const Path& parent) override;
  Path seen_from_here(const Path& path) override { return path; }

  [[nodiscard]] const Handle& token() const { return token_; }

 private:
  Handle token_;
  std::string sid_;
};

// Opens what exists, and lets others go on using it. The result is empty on failure.
Handle open_existing(const Path& path, DWORD access, DWORD flags = 0);

class OpenFile final : public File {
 public:
  // Only our own user's file is `ours`, and can be adopted with the access rules that it has.
  OpenFile(Handle file, Path path, bool ours = false) : file_(std::move(file)), path_(std::move(path)), ours_(ours) {}

  [[nodiscard]] std::uint64_t size() const override;
  std::size_t read(std::span<char> buffer) override;
  void write(std::string_view bytes) override;
  Mapping map() override;
  void flush() override;
  void discard_what_was_read() override {}
  bool adopt_as(const Path& destination) override;

 private:
  Handle file_;
  Path path_;
  bool ours_;
};

}  // namespace inject::platform
