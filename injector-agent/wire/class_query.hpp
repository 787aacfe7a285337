#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "wire/conversation.hpp"

namespace inject::wire {

// Whether `text` fits `pattern`, in which '*' stands for any run of characters.
bool fits_wildcards(std::string_view text, std::string_view pattern);

// com.shop.Cart for com.shop.Cart$Line$1.
std::string_view outermost(std::string_view name);

// Which classes a typed name means. The last segments may be members rather than part of the class's name, and only
// the classes that exist can tell: Cart.add, Outer.Inner.
struct ClassQuery {
  std::vector<std::string> segments;
  std::size_t fewest_members = 0;
  std::size_t most_members = 0;
  bool with_nested = false;  // for a source file's name

  struct Selection {
    std::vector<std::size_t> indices;
    std::size_t members = 0;  // how many of the last segments are not the class's
  };

  // `names` are binary names. Exact letter case comes first, then the longest class name, then a full name, then a
  // top-level class before a nested one. Throws Failure, with the nearest name, if none fits.
  [[nodiscard]] Selection select(std::span<const std::string> names) const;

  // Whether that name alone would be selected, with so many members, in exact letter case.
  [[nodiscard]] bool fits(std::string_view name, std::size_t members) const;

  // The same, with exactly so many members.
  [[nodiscard]] ClassQuery with_members(std::size_t count) const { return {segments, count, count, with_nested}; }
  [[nodiscard]] bool has_wildcard(std::size_t members) const;

  // Throws, listing them, if a name with no wildcard fits different classes.
  void require_one_meaning(std::size_t members, std::vector<std::string> selected_names) const;

  void require_one_meaning(std::size_t members, std::span<const std::string> names,
                           std::span<const std::size_t> selected) const;

  [[nodiscard]] json::object encode() const;
  static ClassQuery decode(const json::object& fields);

 private:
  [[nodiscard]] std::string class_part(std::size_t members) const;
};

}  // namespace inject::wire
