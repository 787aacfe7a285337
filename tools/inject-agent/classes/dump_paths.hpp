#pragma once

#include <vector>

#include "base/path.hpp"
#include "wire/class_table.hpp"

namespace inject::tool {

// A relative path for each class, as com/shop/Cart.class. Whatever the names, none leads out of the directory or is
// a device's, and no two are the same, even ignoring case. Copies from several loaders each go below their loader.
std::vector<Path> dump_paths(const wire::ClassTable& table);

}  // namespace inject::tool
