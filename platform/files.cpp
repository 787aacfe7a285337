#include "platform/files.hpp"

#include <fmt/format.h>

#include "base/failure.hpp"
#include "base/text.hpp"

namespace inject::platform {

std::string File::read_all(std::size_t limit) {
  if (size() > limit) {
    throw Failure(Exit::usage,
                  fmt::format("a file of {} is past the limit of {}", byte_size(size()), byte_size(limit)));
  }
  std::string bytes(std::min<std::uint64_t>(size(), limit), '\0');
  std::size_t filled = 0;
  while (filled < bytes.size()) {
    const std::size_t count = read(std::span(bytes).subspan(filled));
    if (count == 0) break;
    filled += count;
  }
  bytes.resize(filled);
  return bytes;
}

std::optional<std::string> FileView::read(const Path& path, std::size_t limit) {
  const auto file = open(path);
  if (!file || file->size() > limit) return std::nullopt;
  return file->read_all(limit);
}

Failure unreadable_file(const Path& path) {
  std::error_code error;
  const auto type = std::filesystem::status(path, error).type();
  const char* why = type == std::filesystem::file_type::not_found   ? "there is no such file"
                    : type == std::filesystem::file_type::directory ? "it is a directory"
                                                                    : "you may not, or it is no regular file";
  return {Exit::usage, "cannot read '" + to_text(path) + "': " + why};
}

std::unique_ptr<File> open_given_file(const Path& path) {
  auto file = own_files().open(std::filesystem::absolute(path));
  return file ? std::move(file) : throw unreadable_file(path);
}

Failure destination_exists(const Path& destination) {
  return {Exit::usage, to_text(destination) + " already exists", "Choose another name, or overwrite it with --force."};
}

void check_destination(const Path& destination, Existing existing) {
  std::error_code unknown;
  if (const auto status = std::filesystem::symlink_status(destination, unknown); std::filesystem::exists(status)) {
    if (!std::filesystem::is_regular_file(status))
      throw Failure(Exit::usage, to_text(destination) + " is not a regular file", "Name the file to write.");
    if (existing == Existing::keep) throw destination_exists(destination);
  }
  own_files().writable_volume(destination.parent_path());
}

}  // namespace inject::platform
