#pragma once

#include <functional>
#include <optional>

#include "jvm/objects.hpp"

namespace inject::agent {

// Gets each element, with a null key, or each entry of a map, and returns false to stop. The references are good only
// during the call.
using ElementVisitor = std::function<bool(jobject key, const jvm::Value& value)>;

// An array, or one of the JDK's collections as its fields show it. Another thread may be changing it, so a walk can
// miss or repeat elements; but it always ends.
struct Collection {
  bool is_map = false;
  std::optional<std::int64_t> size;  // some keep no count
  std::function<void(const ElementVisitor&)> walk;
};

// Nothing for any other object. Both this and the walk may throw jvm::UnexpectedLayout.
std::optional<Collection> as_collection(jvm::ObjectReader& objects, jobject object);

}  // namespace inject::agent
