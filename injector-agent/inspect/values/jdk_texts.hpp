#pragma once

#include <optional>
#include <string>

#include "jvm/objects.hpp"

namespace inject::agent {

// The text of an enum constant, or of a value such as a BigDecimal or an Instant, worked out from its fields.
// Nothing for any other object. May throw jvm::UnexpectedLayout.
std::optional<std::string> jdk_text(jvm::ObjectReader& objects, jobject object, std::size_t most_characters);

}  // namespace inject::agent
