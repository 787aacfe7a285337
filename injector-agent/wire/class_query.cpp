#include "wire/class_query.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/value_from.hpp>
#include <boost/json/value_to.hpp>

#include "base/text.hpp"

namespace inject::wire {
namespace {

char folded(char letter, bool any_case) {
  if (letter == '$') return '.';
  return any_case && letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter + 32) : letter;
}

template <class Same>
bool fits(std::string_view text, std::string_view pattern, Same same) {
  // On a mismatch only the last '*' need take one more character, which keeps this quadratic at worst.
  std::size_t star = std::string_view::npos;
  std::size_t resume = 0;
  std::size_t in_pattern = 0;
  for (std::size_t at = 0; at < text.size();) {
    if (in_pattern < pattern.size() && pattern[in_pattern] == '*') {
      star = ++in_pattern;
      resume = at;
      if (star == pattern.size()) return true;
    } else if (in_pattern < pattern.size() && same(pattern[in_pattern], text[at])) {
      ++in_pattern;
      ++at;
    } else if (star != std::string_view::npos) {
      in_pattern = star;
      at = ++resume;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', in_pattern) == std::string_view::npos;
}

// A name may be given whole, without its package, or even without its outer classes.
enum class Extent { whole_name, after_package, after_outer_class };

struct NameMatcher {
  std::string pattern;
  bool has_wildcard;
  bool any_case;
  Extent extent;

  bool operator()(std::string_view name) const {
    const auto same = [this](char left, char right) { return folded(left, any_case) == folded(right, any_case); };
    if (extent == Extent::whole_name)
      return (has_wildcard || name.size() == pattern.size()) && fits(name, pattern, same);
    for (std::size_t start = has_wildcard ? 0 : name.size() - std::min(name.size(), pattern.size());
         start < name.size(); ++start) {
      const bool at_boundary =
          start == 0 || name[start - 1] == '.' || (extent == Extent::after_outer_class && name[start - 1] == '$');
      if (at_boundary && fits(name.substr(start), pattern, same)) return true;
      if (!has_wildcard) break;
    }
    return false;
  }
};

}  // namespace

std::string_view outermost(std::string_view name) { return name.substr(0, name.find('$', name.rfind('.') + 2)); }

bool fits_wildcards(std::string_view text, std::string_view pattern) { return fits(text, pattern, std::equal_to<>()); }

std::string ClassQuery::class_part(std::size_t members) const {
  return join(std::span(segments).first(segments.size() - members), ".");
}

bool ClassQuery::has_wildcard(std::size_t members) const { return contains(class_part(members), "*"); }

bool ClassQuery::fits(std::string_view name, std::size_t members) const {
  return NameMatcher{class_part(members), has_wildcard(members), false,
                     Extent::after_outer_class}(with_nested ? outermost(name) : name);
}

ClassQuery::Selection ClassQuery::select(std::span<const std::string> names) const {
  if (segments.size() <= fewest_members)
    throw Failure(Exit::usage, "the name needs a class and a member, as in Shop.ORDERS");
  const std::size_t most = std::min(most_members, segments.size() - 1);
  for (const bool any_case : {false, true}) {
    for (std::size_t members = fewest_members; members <= most; ++members) {
      for (const Extent extent : {Extent::whole_name, Extent::after_package, Extent::after_outer_class}) {
        const NameMatcher matches{class_part(members), has_wildcard(members), any_case, extent};
        // A pattern means all that it fits, whereas a name means its best fit.
        if (matches.has_wildcard && extent != Extent::after_outer_class) continue;
        Selection selection{{}, members};
        for (std::size_t index = 0; index < names.size(); ++index) {
          if (matches(with_nested ? outermost(names[index]) : names[index])) selection.indices.push_back(index);
        }
        if (!selection.indices.empty()) return selection;
      }
    }
  }
  const std::string package = class_part(0) + ".";
  if (std::ranges::any_of(names, [&](const std::string& name) { return name.starts_with(package); }))
    throw Failure(Exit::not_found,
                  fmt::format("no class fits '{}', which is a package; did you mean '{}*'?", class_part(0), package));
  std::vector<std::string> simple_names;
  for (const std::string& name : names) simple_names.push_back(name.substr(name.find_last_of(".$") + 1));
  // The class is most likely the first segment that starts as class names do.
  const auto likely =
      std::ranges::find_if(segments, [](const std::string& segment) { return segment != lower_case(segment); });
  const auto meant =
      nearest(likely == segments.end() ? segments[segments.size() - fewest_members - 1] : *likely, simple_names);
  const std::string suggestion =
      meant
          ? fmt::format("; did you mean {}?",
                        names[static_cast<std::size_t>(std::ranges::find(simple_names, *meant) - simple_names.begin())])
          : "";
  throw Failure(Exit::not_found, fmt::format("no class fits '{}'{}", class_part(0), suggestion),
                "A JVM loads a class only when it is first used. To search: inject-agent PID classes '*Part*'");
}

void ClassQuery::require_one_meaning(std::size_t members, std::vector<std::string> selected_names) const {
  if (has_wildcard(members)) return;
  for (std::string& name : selected_names) name.resize((with_nested ? outermost(name) : name).size());
  std::ranges::sort(selected_names);
  selected_names.erase(std::unique(selected_names.begin(), selected_names.end()), selected_names.end());
  if (selected_names.size() < 2) return;
  throw Failure(Exit::usage,
                fmt::format("'{}' fits {} classes:\n  {}", class_part(members), selected_names.size(),
                            join(selected_names, "\n  ")),
                "Give more of the name.");
}

void ClassQuery::require_one_meaning(std::size_t members, std::span<const std::string> names,
                                     std::span<const std::size_t> selected) const {
  std::vector<std::string> selected_names;
  for (const std::size_t index : selected) selected_names.push_back(names[index]);
  require_one_meaning(members, std::move(selected_names));
}

json::object ClassQuery::encode() const {
  return {{"segments", json::value_from(segments)},
          {"fewest_members", fewest_members},
          {"most_members", most_members},
          {"with_nested", with_nested}};
}

ClassQuery ClassQuery::decode(const json::object& fields) {
  return {json::value_to<std::vector<std::string>>(fields.at("segments")),
          fields.at("fewest_members").to_number<std::size_t>(), fields.at("most_members").to_number<std::size_t>(),
          flag_at(fields, "with_nested")};
}

}  // namespace inject::wire
