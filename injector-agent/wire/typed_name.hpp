#pragma once

#include <optional>
#include <string>
#include <vector>

#include "classfile/class_file.hpp"
#include "wire/class_query.hpp"

namespace inject::wire {

// A class or a method, as people type and paste them: Cart.add, Cart#add, Cart::add, com/shop/Cart, Outer.Inner,
// Cart.add(int, String), Cart.java:42, a line of a stack trace, and '*' anywhere.
struct TypedName {
  // Throws Failure if it is none of those.
  static TypedName parse(std::string_view text);

  // `members` is how many of the query's last segments turned out not to be the class's.
  [[nodiscard]] std::optional<std::string> method(std::size_t members) const;

  // Whether the method has that name, and the parameters and line if they were given.
  [[nodiscard]] bool selects(const classfile::ClassFile& file, const classfile::Member& candidate,
                             std::size_t members) const;

  ClassQuery query;
  std::optional<std::vector<std::string>> parameters;
  std::optional<int> line;
};

// Class.FIELD.field[3]["key"]: the dotted start, and the steps from the first bracket on.
struct TypedPath {
  static TypedPath parse(std::string_view text);

  ClassQuery query;
  json::array steps;  // "field", or ["subscript"]
};

}  // namespace inject::wire
