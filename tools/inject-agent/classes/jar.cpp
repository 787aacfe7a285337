#include "classes/jar.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include "base/failure.hpp"
#include "base/text.hpp"

namespace inject::tool {
namespace {

// The records and their offsets are those of PKWARE's APPNOTE.TXT, section 4.3.
constexpr std::string_view kEndRecord = "PK\5\6";
constexpr std::string_view kEndRecord64 = "PK\6\6";
constexpr std::string_view kDirectoryEntry = "PK\1\2";
constexpr std::uint64_t kEndBytes = 22;
constexpr std::uint64_t kEnd64AndLocatorBytes = 56 + 20;
constexpr std::uint64_t kSeeExtraField = 0xFFFFFFFF;

[[noreturn]] void jar_is_damaged(std::uint64_t offset, std::string_view why) {
  throw Failure(Exit::failed, fmt::format("the jar is damaged at offset {}: {}", offset, why));
}

std::optional<std::string> inflated(std::string_view packed, std::size_t size) {
  std::string bytes(size, '\0');
  z_stream stream{};
  stream.next_in = reinterpret_cast<const Bytef*>(packed.data());
  stream.avail_in = static_cast<uInt>(packed.size());
  stream.next_out = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_out = static_cast<uInt>(size);
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const bool whole = inflate(&stream, Z_FINISH) == Z_STREAM_END;
  inflateEnd(&stream);
  return whole ? std::optional(std::move(bytes)) : std::nullopt;
}

}  // namespace

std::string_view Jar::slice(std::uint64_t offset, std::uint64_t size) const {
  if (offset > bytes_.size() || size > bytes_.size() - offset) jar_is_damaged(offset, "it ends too early");
  return std::string_view(bytes_).substr(offset, size);
}

std::uint64_t Jar::number(std::uint64_t offset, std::size_t width) const {
  const std::string_view bytes = slice(offset, width);
  std::uint64_t value = 0;
  while (width-- > 0) value = value << 8 | static_cast<unsigned char>(bytes[width]);
  return value;
}

Jar::Jar(std::string bytes) : bytes_(std::move(bytes)) {
  std::uint64_t end =
      bytes_.size() < kEndBytes ? std::string::npos : bytes_.rfind(kEndRecord, bytes_.size() - kEndBytes);
  if (end == std::string::npos) jar_is_damaged(bytes_.size(), "it has no directory at its end");
  const bool is_64 = end >= kEnd64AndLocatorBytes && slice(end - kEnd64AndLocatorBytes, 4) == kEndRecord64;
  if (is_64) end -= kEnd64AndLocatorBytes;
  const std::uint64_t directory_bytes = is_64 ? number(end + 40, 8) : number(end + 12, 4);
  if (directory_bytes > end) jar_is_damaged(end, "its directory is larger than the file");
  // An executable jar has a script in front, which the recorded offsets may not count.
  const std::uint64_t shift = end - directory_bytes - (is_64 ? number(end + 48, 8) : number(end + 16, 4));
  for (std::uint64_t at = end - directory_bytes; at < end;) at = read_entry(at, shift);
}

// Returns where the next one starts.
std::uint64_t Jar::read_entry(std::uint64_t at, std::uint64_t shift) {
  if (slice(at, 4) != kDirectoryEntry) jar_is_damaged(at, "an entry of its directory is malformed");
  Entry entry{number(at + 10, 2), number(at + 16, 4), number(at + 20, 4), number(at + 24, 4), number(at + 42, 4)};
  const std::string_view name = slice(at + 46, number(at + 28, 2));
  const std::uint64_t extras_end = at + 46 + name.size() + number(at + 30, 2);
  for (std::uint64_t extra = at + 46 + name.size(); extra + 4 <= extras_end; extra += 4 + number(extra + 2, 2)) {
    std::uint64_t next = extra + 4;
    for (std::uint64_t* field : {&entry.size, &entry.packed_size, &entry.header}) {
      if (number(extra, 2) == 1 && *field == kSeeExtraField) *field = number(std::exchange(next, next + 8), 8);
    }
  }
  entry.header += shift;
  entries_.insert_or_assign(std::string(name), entry);
  return extras_end + number(at + 32, 2);
}

std::optional<std::string> Jar::read(const std::string& name, std::size_t limit) const {
  const auto found = entries_.find(name);
  if (found == entries_.end()) return std::nullopt;
  const Entry& entry = found->second;
  if (entry.size > limit) throw Failure(Exit::usage, fmt::format("{} is past the limit of {}", name, byte_size(limit)));
  const std::string_view packed =
      slice(entry.header + 30 + number(entry.header + 26, 2) + number(entry.header + 28, 2), entry.packed_size);
  auto bytes = entry.method == Z_DEFLATED ? inflated(packed, entry.size) : std::string(packed);
  if (!bytes || crc32_z(0, reinterpret_cast<const Bytef*>(bytes->data()), bytes->size()) != entry.checksum) {
    jar_is_damaged(entry.header, name + " cannot be unpacked");
  }
  return bytes;
}

std::map<std::string, std::string> Jar::class_entries(int release) const {
  constexpr std::string_view kVersions = "META-INF/versions/";
  const bool multi_release = contains(lower_case(read("META-INF/MANIFEST.MF").value_or("")), "multi-release: true");
  std::map<std::string, std::string> chosen;
  std::map<std::string, int> chosen_versions;
  for (const auto& [entry, facts] : entries_) {
    if (!entry.ends_with(".class")) continue;
    const std::size_t slash = entry.starts_with(kVersions) ? entry.find('/', kVersions.size()) : std::string::npos;
    const int version =
        slash == std::string::npos
            ? 0
            : parse_number<int>(entry.substr(kVersions.size(), slash - kVersions.size())).value_or(INT_MAX);
    const std::string name = entry.substr(slash + 1);
    if ((version > 0 && (!multi_release || release < 9 || version > release)) || version < chosen_versions[name])
      continue;
    chosen_versions[name] = version;
    chosen[name] = entry;
  }
  return chosen;
}

}  // namespace inject::tool
