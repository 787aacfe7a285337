#include "render/value.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/serialize.hpp>

#include "base/printable.hpp"
#include "base/text.hpp"
#include "render/units.hpp"
#include "wire/java_names.hpp"

namespace inject::render {
namespace {

constexpr std::size_t kLineWidth = 100;

class ValueWriter {
 public:
  explicit ValueWriter(const Style& style) : style_(style) {}

  [[nodiscard]] std::string write(const json::value& value, std::size_t indent) const {
    if (value.is_string()) return printable_line(json::serialize(value));
    if (value.is_double()) return real(value.get_double());
    if (value.is_object()) return object(value.get_object(), indent);
    if (!value.is_array()) return json::serialize(value);
    std::vector<std::string> parts;
    for (const json::value& element : value.get_array()) parts.push_back(write(element, indent + 2));
    return enclose("[", parts, "]", indent);
  }

 private:
  static std::string real(double number) {
    const std::string text = fmt::format("{}", number);
    return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
  }

  // Short parts, such as numbers, share lines; longer ones get one each.
  static std::string enclose(const std::string& open, const std::vector<std::string>& parts, const char* close,
                             std::size_t indent) {
    std::string one_line = open + join(parts, ", ") + close;
    if (indent + one_line.size() <= kLineWidth && !contains(one_line, "\n")) return one_line;
    const bool all_short = std::ranges::all_of(
        parts, [](const std::string& part) { return part.size() <= 12 || contains(part, " more"); });
    std::string text = open;
    std::size_t column = kLineWidth;
    for (std::size_t index = 0; index < parts.size(); ++index) {
      const bool new_line = !all_short || column + parts[index].size() + 2 > kLineWidth;
      text += (index == 0 ? "" : ",") + (new_line ? "\n" + std::string(indent + 2, ' ') : " ") + parts[index];
      column = (new_line ? indent + 2 : column + 2) + parts[index].size();
    }
    return text + "\n" + std::string(indent, ' ') + close;
  }

  [[nodiscard]] std::string object(const json::object& fields, std::size_t indent) const {
    if (fields.contains("@more"))
      return style_.dim(is_known(fields, "@more") ? "… " + count_of(fields, "@more") + " more" : "… many more");
    if (!fields.contains("@class")) return style_.dim("<masked>");
    const std::string full_name = text_of(fields, "@class");
    std::string name = style_.accent(wire::simple_name(full_name));
    if (fields.contains("@length"))
      return write(fields.at("@text"), indent) + style_.dim("… (" + count_of(fields, "@length") + " characters)");
    if (fields.contains("@text")) return name + "(" + text_of(fields, "@text") + ")";
    if (fields.contains("@masked")) return name + " " + style_.dim("<masked>");
    if (fields.contains("@cycle")) return name + " " + style_.dim("<cycle>");
    if (fields.contains("@size")) name += "(size " + count_of(fields, "@size") + ")";
    if (fields.contains("@cut")) return name + " " + style_.dim("{…}");
    std::vector<std::string> parts;
    if (const json::value* entries = fields.if_contains("@entries")) {
      for (const json::value& each : entries->as_array()) {
        const json::object& entry = each.as_object();
        parts.push_back(entry.contains("key")
                            ? write(entry.at("key"), indent + 2) + ": " + write(entry.at("value"), indent + 2)
                            : object(entry, indent));
      }
    }
    if (const json::value* elements = fields.if_contains("@elements")) parts.push_back(write(*elements, indent + 2));
    for (const auto& field : fields) {
      if (!field.key().starts_with('@'))
        parts.push_back(printable_line(field.key()) + " = " + write(field.value(), indent + 2));
    }
    return enclose(name + " {", parts, "}", indent);
  }

  const Style& style_;
};

}  // namespace

std::string value_text(const json::value& value, const Style& style, std::size_t indent) {
  return ValueWriter(style).write(value, indent);
}

}  // namespace inject::render
