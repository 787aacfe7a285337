#include "classes/runtime_image.hpp"

#include <fmt/format.h>

#include <array>
#include <boost/endian/conversion.hpp>

#include "base/bytes.hpp"

namespace inject::tool {
namespace {

constexpr std::string_view kImage = "the runtime image";

// What a location may say of its resource, as imageFile.hpp in the JDK numbers it. The first four are of strings.
enum Fact : std::size_t { kEnd, kModule, kFolder, kStem, kExtension, kOffset, kPackedSize, kSize, kFacts };

std::array<std::size_t, kFacts> read_location(std::string_view locations, std::size_t start) {
  ByteReader reader(locations, kImage);
  reader.take(start);
  std::array<std::size_t, kFacts> facts{};
  for (std::size_t head = 0; (head = reader.u1()) >> 3 != kEnd;) {
    if (head >> 3 >= kFacts) reader.fail("a location is malformed");
    for (std::size_t left = (head & 7) + 1; left > 0; --left)
      facts.at(head >> 3) = facts.at(head >> 3) << 8 | reader.u1();
  }
  return facts;
}

}  // namespace

RuntimeImage::RuntimeImage(std::string bytes) : bytes_(std::move(bytes)) {
  ByteReader reader(bytes_, kImage);
  const auto word = [&] {
    return std::size_t{boost::endian::endian_reverse(reader.u4())};
  };  // the header is little-endian
  if (word() != 0xCAFEDADA || word() >> 16 != 1) reader.fail("it is not of a known version");
  reader.take(8);
  const std::size_t count = word();
  const std::size_t locations_size = word();
  const std::size_t strings_size = word();
  reader.take(4 * count);  // a hash table, which a map replaces
  std::vector<std::size_t> starts;
  while (starts.size() < count) starts.push_back(word());
  const std::string_view locations = reader.take(locations_size);
  const std::string_view strings = reader.take(strings_size);
  for (const std::size_t start : starts) {
    const auto facts = read_location(locations, start);
    const auto text = [&](Fact fact) {
      constexpr std::size_t kLongest = 1024;
      const std::string_view rest = strings.substr(std::min(facts.at(fact), strings.size()), kLongest);
      return rest.substr(0, rest.find('\0'));
    };
    if (facts[kPackedSize] != 0) continue;
    places_[fmt::format("{}/{}/{}.{}", text(kModule), text(kFolder), text(kStem), text(kExtension))] = {
        reader.position() + facts[kOffset], facts[kSize]};
  }
}

std::optional<std::string> RuntimeImage::read(const std::string& name) const {
  const auto found = places_.find(name);
  if (found == places_.end()) return std::nullopt;
  ByteReader reader(bytes_, kImage);
  reader.take(found->second.first);
  return std::string(reader.take(found->second.second));
}

}  // namespace inject::tool
