#include "attach/native_library.hpp"

#include <boost/endian/conversion.hpp>

#include "base/text.hpp"

namespace inject::attach {

std::optional<std::string> library_problem(std::string_view bytes, platform::CLibrary system) {
  constexpr std::size_t kElfHeaderBytes = 64;
  constexpr std::size_t kSegmentBytes = 56;
  constexpr const char* kNoLibrary = "is not a shared library for this system, or a jar";
  if (system == platform::CLibrary::windows) return bytes.starts_with("MZ") ? std::nullopt : std::optional(kNoLibrary);
  if (bytes.size() < kElfHeaderBytes || !bytes.starts_with("\177ELF")) return kNoLibrary;
  if (!bytes.starts_with("\177ELF\2\1")) return "is not a 64-bit little-endian library";

  // The offsets are those of Elf64_Ehdr and Elf64_Phdr.
  const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
  const auto fits = [&](std::uint64_t offset, std::uint64_t size) {
    return offset <= bytes.size() && size <= bytes.size() - offset;
  };
  const std::uint64_t table = boost::endian::load_little_u64(data + 32);
  const std::size_t segments = boost::endian::load_little_u16(data + 56);
  bool whole = fits(table, segments * kSegmentBytes);
  for (std::size_t index = 0; whole && index < segments; ++index) {
    const unsigned char* segment = data + table + index * kSegmentBytes;
    whole = fits(boost::endian::load_little_u64(segment + 8), boost::endian::load_little_u64(segment + 32));
  }
  return whole ? std::nullopt : std::optional("is cut short, as by a copy that did not finish");
}

bool needs_its_neighbours(std::string_view bytes) {
  using namespace std::string_view_literals;
  return bytes.starts_with("MZ") || contains(bytes, "$ORIGIN") || contains(bytes, "\0dladdr\0"sv) ||
         contains(bytes, "/proc/self/maps");
}

}  // namespace inject::attach
