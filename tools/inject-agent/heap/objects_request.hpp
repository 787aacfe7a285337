#pragma once

#include "invocation.hpp"

namespace inject::tool {

// A request about the objects of the first operand's type: Order, Order[], byte[], or [B as inspectheap writes it.
json::object objects_request(const Invocation& invocation, std::string_view type);

}  // namespace inject::tool
