#include <boost/json/serialize.hpp>

#include "flame_graph_page.hpp"
#include "profiles/profile.hpp"
#include "wire/channel.hpp"

namespace inject::tool {

void write_flame_graph(const Profile& profile, platform::File& file) {
  json::array names;
  for (const Profile::Frame& frame : profile.frames) names.emplace_back(frame.method);
  json::array stacks;
  for (const Profile::Stack& stack : profile.stacks) {
    json::array& row = stacks.emplace_back(json::array_kind).get_array();
    row.emplace_back(stack.amount);
    row.insert(row.end(), stack.frames.begin(), stack.frames.end());
  }
  const json::object data{{"title", profile.title},
                          {"unit", profile.unit},
                          {"seconds", profile.seconds},
                          {"names", std::move(names)},
                          {"stacks", std::move(stacks)}};
  // With no '<', no name can end the element that holds it.
  std::string escaped;
  for (const char letter : json::serialize(data)) letter == '<' ? escaped += "\\u003c" : escaped += letter;
  constexpr std::string_view kMark = "@PROFILE@";
  std::string page(kFlameGraphPage);
  file.write(page.replace(page.find(kMark), kMark.size(), escaped));
}

}  // namespace inject::tool
