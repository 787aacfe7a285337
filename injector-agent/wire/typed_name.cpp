#include "wire/typed_name.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "classfile/code.hpp"
#include "classfile/declarations.hpp"
#include "classfile/java_types.hpp"

namespace inject::wire {
namespace {

constexpr std::size_t kLongestName = 4096;
constexpr std::size_t kMostSteps = 100;

Failure unreadable_name(std::string_view text, std::string_view why) {
  return {Exit::usage, fmt::format("cannot read the name '{}': {}", text.substr(0, 200), why),
          "Write it as com.shop.Cart, Cart.add, 'Cart.add(int, String)' or Cart.java:42."};
}

// Without what a copy from a log, a document or a Windows file brings along.
std::string cleaned(std::string_view typed) {
  if (typed.size() > kLongestName)
    throw unreadable_name(typed, fmt::format("it is past the limit of {} bytes", kLongestName));
  const std::string text = without_invisibles(valid_utf8(typed));
  std::string_view rest = trim(text);
  for (std::size_t before = 0; std::exchange(before, rest.size()) != rest.size();) {
    for (const std::string_view start : {"at ", "class ", "interface ", "static ", "\"", "'", "`", "“", "‘"}) {
      if (rest.starts_with(start)) rest = trim(rest.substr(start.size()));
    }
    for (const std::string_view end : {",", "\"", "'", "`", "”", "’"}) {
      if (rest.ends_with(end)) rest = trim(rest.substr(0, rest.size() - end.size()));
    }
    if (rest.starts_with('(') && rest.ends_with(')')) rest = trim(rest.substr(1, rest.size() - 2));
  }
  // A constructor, as `time` prints it.
  if (const std::size_t open = std::min(rest.find('('), rest.size()); rest.starts_with("new "))
    return fmt::format("{}.new{}", trim(rest.substr(4, open - 4)), rest.substr(open));
  return std::string(rest);
}

std::vector<std::string> segments_of(std::string_view name) {
  // A hidden class's name ends in /0x…, or on JDK 8 in a slash and digits, and that slash is its own.
  std::string dotted(name);
  for (std::size_t at = 0; at + 1 < dotted.size(); ++at) {
    if (dotted[at] == '/' && std::isdigit(static_cast<unsigned char>(dotted[at + 1])) == 0) dotted[at] = '.';
  }
  std::vector<std::string> segments;
  for (const std::string_view segment : split(dotted, ".#:\\")) segments.emplace_back(trim(segment));
  if (segments.empty()) throw unreadable_name(name, "it is empty");
  if (std::ranges::any_of(segments, [](const std::string& segment) {
        return segment.find_first_of(" \t\n()[],") != std::string::npos;
      })) {
    throw unreadable_name(name, "it has a space, a comma or a bracket inside");
  }
  return segments;
}

// "final java.util.List<String>... names" as "java.util.List[]".
std::vector<std::string> parameter_types(std::string_view list) {
  std::string erased;
  int depth = 0;
  for (const char letter : list) {
    if (letter == '<') ++depth;
    if (depth == 0) erased += letter == '$' ? '.' : letter;
    if (letter == '>') --depth;
  }
  std::vector<std::string> types;
  for (const std::string_view parameter : split(trim(erased), ",")) {
    auto words = split(parameter, " []");
    std::erase(words, "final");
    std::string type(words.empty() ? "" : words[0].substr(0, words[0].find("...")));
    for (auto dimensions = std::ranges::count(parameter, '[') + (contains(parameter, "...") ? 1 : 0); dimensions > 0;
         --dimensions)
      type += "[]";
    types.push_back(std::move(type));
  }
  return types;
}

bool is_source_position(std::string_view text) {
  const auto suffixes = {".java", ".kt", ".scala", ".groovy", ".clj"};
  const std::string file = lower_case(text.substr(0, text.find(':')));
  return std::ranges::any_of(suffixes, [&](const char* suffix) { return file.ends_with(suffix); });
}

std::optional<int> line_in(std::string_view position) {
  return parse_number<int>(trim(position.substr(position.rfind(':') + 1)));
}

}  // namespace

TypedName TypedName::parse(std::string_view typed) {
  const std::string whole = cleaned(typed);
  std::string_view text = whole;
  TypedName name;
  name.query.most_members = 1;
  if (const std::size_t open = text.find('('); open != std::string_view::npos) {
    const std::size_t close = text.find(')', open);
    if (close == std::string_view::npos) throw unreadable_name(whole, "a bracket is not closed");
    const std::string_view inside = text.substr(open + 1, close - open - 1);
    text = trim(text.substr(0, open));
    name.query.fewest_members = 1;
    if (is_source_position(inside) || inside == "Native Method" || inside == "Unknown Source" ||
        contains(inside, ":")) {
      // A stack trace's line, where "app//" or "java.base@17/" may stand before the class.
      name.line = line_in(inside);
      if (const std::size_t slash = text.rfind('/'); slash != std::string_view::npos && !contains(text, "$$Lambda"))
        text.remove_prefix(slash + 1);
    } else {
      name.parameters = parameter_types(inside);
    }
  } else if (contains(text, "#") || contains(text, "::")) {
    name.query.fewest_members = 1;
  } else if (is_source_position(text) || line_in(text)) {
    name.line = line_in(text);
    name.query.with_nested = is_source_position(text);
    text = text.substr(0, text.find(':'));
    if (name.query.with_nested) text = text.substr(0, text.rfind('.'));
    if (name.query.with_nested) name.query.most_members = 0;
    // A path, as an editor copies it.
    for (const std::string_view root : {"src/main/java/", "src/test/java/", "src/"}) {
      if (const std::size_t at = text.find(root);
          name.query.with_nested && at != std::string_view::npos && (at == 0 || text[at - 1] == '/'))
        text.remove_prefix(at + root.size());
    }
  } else if (text.ends_with(".class")) {
    text.remove_suffix(6);
  } else if (text.starts_with('L') && text.ends_with(';')) {
    text = text.substr(1, text.size() - 2);
  }
  name.query.segments = segments_of(text);
  if (name.query.segments.size() <= name.query.fewest_members)
    throw unreadable_name(whole, "a method needs its class before it");
  return name;
}

std::optional<std::string> TypedName::method(std::size_t members) const {
  return members == 0 ? std::nullopt : std::optional(query.segments.back());
}

bool TypedName::selects(const classfile::ClassFile& file, const classfile::Member& candidate,
                        std::size_t members) const {
  if (const auto wanted = method(members)) {
    const std::string own = valid_utf8(file.name_of(candidate));
    const bool names_constructor =
        own == "<init>" && (*wanted == "new" || classfile::method_label(file, candidate).starts_with(*wanted + "("));
    const bool exists_exactly = std::ranges::any_of(
        file.methods, [&](const auto& other) { return fits_wildcards(file.name_of(other), *wanted); });
    if (!names_constructor &&
        !(exists_exactly ? fits_wildcards(own, *wanted) : fits_wildcards(lower_case(own), lower_case(*wanted))))
      return false;
  }
  if (parameters) {
    const auto same = [](const std::string& given, const std::string& real) {
      return given == "*" || lower_case("." + real).ends_with(lower_case("." + given));
    };
    if (!std::ranges::equal(
            *parameters,
            classfile::java_method_type(file.descriptor_of(candidate), classfile::Names::qualified).parameters, same))
      return false;
  }
  if (!line) return true;
  const auto code = classfile::Code::of(file, candidate);
  const auto lines = code ? classfile::lines_of(file, *code) : std::vector<classfile::Line>{};
  return std::ranges::find(lines, *line, &classfile::Line::number) != lines.end();
}

TypedPath TypedPath::parse(std::string_view typed) {
  const std::string whole = cleaned(typed);
  std::string_view rest = whole;
  const std::string_view start = rest.substr(0, rest.find('['));
  TypedPath path{{segments_of(start), 1, kMostSteps}, {}};
  for (rest.remove_prefix(start.size()); !rest.empty();) {
    if (rest.starts_with('.')) {
      const std::string_view field = rest.substr(0, rest.find_first_of(".[", 1));
      path.steps.emplace_back(trim(field.substr(1)));
      rest.remove_prefix(field.size());
      continue;
    }
    const bool quoted = rest.starts_with("[\"") || rest.starts_with("['");
    const std::size_t marks = quoted ? 2 : 1;
    const std::size_t end = rest.find(quoted ? std::string{rest[1], ']'} : "]", marks);
    if (!rest.starts_with('[') || end == std::string_view::npos)
      throw unreadable_name(whole, "its brackets do not match");
    const std::string_view subscript = rest.substr(marks, end - marks);
    path.steps.emplace_back(json::array(1, json::value(quoted ? subscript : trim(subscript))));
    rest.remove_prefix(end + marks);
  }
  if (path.steps.size() + path.query.segments.size() > kMostSteps)
    throw unreadable_name(whole, fmt::format("it is past the limit of {} steps", kMostSteps));
  return path;
}

}  // namespace inject::wire
