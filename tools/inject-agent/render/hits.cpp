#include "render/hits.hpp"

#include <fmt/format.h>

#include "base/printable.hpp"
#include "base/text.hpp"
#include "render/units.hpp"
#include "render/value.hpp"
#include "wire/java_names.hpp"

namespace inject::render {

std::string short_method(const json::object& record) {
  const std::string owner = text_of(record, "class");
  const std::string simple(wire::simple_name(owner));
  const std::string method = text_of(record, "method");
  return method == "<init>" ? "new " + simple : simple + "." + method;
}

std::string hit_prefix(const json::object& record, const Style& style) {
  const std::int64_t millis = wire::number_at(record, "epoch_millis");
  const std::string thread = record.contains("thread") ? text_of(record, "thread") : "JVM";
  return style.dim(fmt::format("{:02}:{:02}:{:02}.{:03}Z [{}]", millis / 3'600'000 % 24, millis / 60'000 % 60,
                               millis / 1000 % 60, millis % 1000,
                               thread.empty() ? "#" + std::to_string(wire::number_at(record, "thread_id")) : thread)) +
         " ";
}

std::string variable_lines(const json::object& variables, const Style& style) {
  std::string lines;
  for (const auto& variable : variables)
    lines += fmt::format("  {} = {}\n", printable_line(variable.key()), value_text(variable.value(), style, 2));
  return lines;
}

std::string stack_lines(const json::object& record, const Style& style, std::size_t most) {
  std::string lines;
  const json::value* stack = record.if_contains("stack");
  for (const json::value& frame : stack == nullptr ? json::array() : stack->as_array()) {
    if (most-- == 0) return lines + style.dim("    … (--stack shows all)") + "\n";
    lines += style.dim("    at " + printable_line(frame.as_string())) + "\n";
  }
  return lines;
}

std::string call_text(const json::object& record, const Style& style) {
  constexpr std::size_t kLongestInline = 90;
  json::object parts = record.at("args").as_object();
  std::vector<std::string> arguments;
  for (const auto& argument : parts)
    arguments.push_back(printable_line(argument.key()) + " = " + value_text(argument.value(), Style()));
  const bool threw = record.contains("thrown");
  const json::value* outcome = record.if_contains(threw ? "thrown" : "result");
  const std::string shown_outcome = outcome == nullptr ? "" : value_text(*outcome, Style());
  const std::string inline_arguments = join(arguments, ", ");
  const bool is_short = inline_arguments.size() + shown_outcome.size() <= kLongestInline;

  std::string text = hit_prefix(record, style) + style.bold(short_method(record));
  if (is_short) text += "(" + inline_arguments + ")";
  if (record.contains("nanos"))
    text += " " + (threw ? style.alarm("threw") : "returned") +
            (is_short && outcome != nullptr ? " " + shown_outcome : "") + " in " + nanos_of(record, "nanos");
  text += "\n";
  if (!is_short) text += variable_lines(parts, style);
  if (!is_short && outcome != nullptr) text += variable_lines({{threw ? "thrown" : "result", *outcome}}, style);
  return text + stack_lines(record, style);
}

}  // namespace inject::render
