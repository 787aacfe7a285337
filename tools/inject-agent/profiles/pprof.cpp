#include <map>
#include <protozero/pbf_writer.hpp>

#include "attach/gzip_writer.hpp"
#include "base/text.hpp"
#include "profiles/profile.hpp"

namespace inject::tool {
namespace {

using protozero::pbf_writer;

// The numbers of the fields of Profile, in pprof's profile.proto. Those of its parts are noted where they are written.
enum ProfileField { kSampleType = 1, kSample = 2, kLocation = 4, kFunction = 5, kStringTable = 6, kDurationNanos = 10 };

class StringTable {
 public:
  explicit StringTable(std::string& encoded) : encoded_(encoded) { index_of(""); }

  std::int64_t index_of(const std::string& text) {
    const auto [entry, is_new] = indices_.try_emplace(text, std::ssize(indices_));
    if (is_new) pbf_writer(encoded_).add_string(kStringTable, text);
    return entry->second;
  }

 private:
  std::string& encoded_;
  std::map<std::string, std::int64_t> indices_;
};

void write_frame(pbf_writer& message, StringTable& strings, const Profile::Frame& frame, std::uint64_t id) {
  const std::string_view place =
      std::string_view(frame.text).substr(std::min(frame.method.size() + 1, frame.text.size()));
  const std::size_t colon = place.rfind(':');
  {
    pbf_writer function(message, kFunction);
    function.add_uint64(1, id);
    function.add_int64(2, strings.index_of(frame.method));  // name
    function.add_int64(
        4, strings.index_of(std::string(colon == std::string_view::npos ? "" : place.substr(0, colon))));  // file
  }
  pbf_writer location(message, kLocation);
  location.add_uint64(1, id);
  pbf_writer line(location, 4);
  line.add_uint64(1, id);  // function
  if (colon != std::string_view::npos)
    line.add_int64(2, parse_number<int>(place.substr(colon + 1, place.size() - colon - 2)).value_or(0));
}

}  // namespace

void write_pprof(const Profile& profile, platform::File& file) {
  std::string encoded;
  std::string encoded_strings;
  pbf_writer message(encoded);
  StringTable strings(encoded_strings);
  for (const auto& [measure, unit] :
       {std::pair<std::string, std::string>{"events", "count"}, {profile.measure, profile.unit}}) {
    pbf_writer type(message, kSampleType);
    type.add_int64(1, strings.index_of(measure));
    type.add_int64(2, strings.index_of(unit));
  }
  for (const Profile::Stack& stack : profile.stacks) {
    std::vector<std::uint64_t> locations;
    for (const std::size_t frame : stack.frames) locations.push_back(frame + 1);
    const auto values = {stack.count, stack.amount};
    pbf_writer sample(message, kSample);
    sample.add_packed_uint64(1, locations.begin(), locations.end());
    sample.add_packed_int64(2, values.begin(), values.end());
  }
  for (std::size_t index = 0; index < profile.frames.size(); ++index)
    write_frame(message, strings, profile.frames[index], index + 1);
  message.add_int64(kDurationNanos, static_cast<std::int64_t>(profile.seconds * 1e9));
  attach::GzipWriter gzip(file, 6);
  gzip.write(encoded + encoded_strings);
  gzip.finish();
}

}  // namespace inject::tool
