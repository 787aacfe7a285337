#include "wire/java_names.hpp"

#include <algorithm>
#include <cctype>

#include "classfile/class_file.hpp"
#include "wire/class_query.hpp"

namespace inject::wire {

bool is_of_the_jdk(std::string_view name) {
  const auto packages = {"java.", "javax.", "jdk.", "sun.", "com.sun."};
  return std::ranges::any_of(packages, [&](const char* package) { return name.starts_with(package); });
}

bool may_reach(std::string_view user, std::string_view declarer, int access) {
  if ((access & (classfile::kPublic | classfile::kProtected)) != 0) return true;
  return (access & classfile::kPrivate) != 0 ? outermost(user) == outermost(declarer)
                                             : package_prefix(user) == package_prefix(declarer);
}

std::string without_module(std::string_view frame) {
  const std::size_t open = std::min(frame.rfind('('), frame.size());
  std::string_view method = frame.substr(0, open);
  std::string_view place = frame.substr(open);
  // A slash before a digit is a hidden class's own.
  for (std::size_t at = method.size(); at-- > 1;) {
    if (method[at - 1] != '/' || std::isdigit(static_cast<unsigned char>(method[at])) != 0) continue;
    method.remove_prefix(at);
    break;
  }
  const std::size_t slash = place.rfind('/');
  return std::string(method) +
         (slash == std::string_view::npos ? std::string(place) : "(" + std::string(place.substr(slash + 1)));
}

}  // namespace inject::wire
