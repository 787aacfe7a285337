#pragma once

#include "platform-linux/descriptor.hpp"
#include "platform/files.hpp"

namespace inject::platform {

class OpenFile final : public File {
 public:
  OpenFile(Descriptor file, Path path) : file_(std::move(file)), path_(std::move(path)) {}

  [[nodiscard]] std::uint64_t size() const override;
  std::size_t read(std::span<char> buffer) override;
  void write(std::string_view bytes) override;
  Mapping map() override;
  void flush() override;
  void discard_what_was_read() override;
  bool adopt_as(const Path& destination) override;

 private:
  Descriptor file_;
  Path path_;  // for messages
};

}  // namespace inject::platform
