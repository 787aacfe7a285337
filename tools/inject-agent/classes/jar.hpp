#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace inject::tool {

inline constexpr std::size_t kMaxJarBytes = std::size_t{1} << 30;
inline constexpr std::size_t kMaxClassFileBytes = std::size_t{64} << 20;

// A jar or any other zip file, in memory. Damage throws Failure. It is read here because no zip library is packaged
// for both systems.
class Jar {
 public:
  explicit Jar(std::string bytes);

  // Its class files by entry name, as a JVM of that release would choose among the versions of a multi-release jar.
  // The value is the entry that holds each.
  [[nodiscard]] std::map<std::string, std::string> class_entries(int release) const;

  [[nodiscard]] std::optional<std::string> read(const std::string& name, std::size_t limit = kMaxClassFileBytes) const;

 private:
  struct Entry {
    std::uint64_t method = 0;
    std::uint64_t checksum = 0;
    std::uint64_t packed_size = 0;
    std::uint64_t size = 0;
    std::uint64_t header = 0;
  };

  [[nodiscard]] std::string_view slice(std::uint64_t offset, std::uint64_t size) const;
  [[nodiscard]] std::uint64_t number(std::uint64_t offset, std::size_t width) const;
  std::uint64_t read_entry(std::uint64_t at, std::uint64_t shift);

  std::string bytes_;
  std::map<std::string, Entry> entries_;
};

}  // namespace inject::tool
