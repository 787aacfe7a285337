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

}  // namespace inject::platform
