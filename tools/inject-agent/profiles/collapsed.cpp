#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/printable.hpp"
#include "profiles/profile.hpp"

namespace inject::tool {

void write_collapsed(const Profile& profile, platform::File& file) {
  std::vector<std::string> names;
  for (const Profile::Frame& frame : profile.frames)
    std::ranges::replace(names.emplace_back(printable_line(frame.method)), ';', ':');
  std::map<std::string, std::int64_t> amounts;
  for (const Profile::Stack& stack : profile.stacks) {
    std::string path;
    for (auto frame = stack.frames.rbegin(); frame != stack.frames.rend(); ++frame)
      path.append(path.empty() ? "" : ";").append(names[*frame]);
    amounts[path] += stack.amount;
  }
  for (const auto& [path, amount] : amounts) file.write(fmt::format("{} {}\n", path, amount));
}

}  // namespace inject::tool
