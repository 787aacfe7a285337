#include "heap/objects_request.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "classes/live_classes.hpp"
#include "classfile/java_types.hpp"
#include "wire/typed_name.hpp"

namespace inject::tool {

json::object objects_request(const Invocation& invocation, std::string_view type) {
  std::string name(trim(invocation.arguments.operands[0]));
  if (name.starts_with('[')) {
    name = name.substr(0, name.find(' '));  // inspectheap adds the module
    std::ranges::replace(name, '.', '/');
    name = classfile::class_name_of(name);
  }
  std::string brackets;
  for (; name.ends_with("[]"); name.resize(name.size() - 2)) brackets += "[]";
  const auto primitives = {"boolean", "byte", "char", "short", "int", "long", "float", "double"};
  if (!brackets.empty() && std::ranges::count(primitives, name) > 0)
    return {{"type", type}, {"primitive", name}, {"brackets", brackets}};
  json::object request = class_request(invocation, type, wire::TypedName::parse(name).query.with_members(0), true);
  request["brackets"] = brackets;
  return request;
}

}  // namespace inject::tool
