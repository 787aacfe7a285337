#include <fmt/format.h>

#include <algorithm>

#include "base/printable.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "classes/class_sources.hpp"
#include "classes/live_classes.hpp"
#include "classfile/declarations.hpp"
#include "classfile/java_types.hpp"
#include "classfile/variables.hpp"
#include "render/table.hpp"
#include "render/units.hpp"
#include "wire/typed_name.hpp"

namespace inject::tool {
namespace {

using classfile::ClassFile;
using classfile::Variable;

// The lowest and highest line of the code in the variable's scope.
std::optional<std::pair<int, int>> lines_in_scope(const std::vector<classfile::Line>& lines, const Variable& variable) {
  std::optional<std::pair<int, int>> range;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    const bool ends_before = index + 1 < lines.size() && lines[index + 1].start <= variable.start;
    if (ends_before || lines[index].start >= variable.start + std::max(variable.length, 1U)) continue;
    const int line = lines[index].number;
    range = range ? std::pair(std::min(range->first, line), std::max(range->second, line)) : std::pair(line, line);
  }
  return range;
}

std::string variable_type(const Variable& variable) {
  try {
    return classfile::java_type(variable.generic_signature.value_or(variable.descriptor));
  } catch (const Failure&) {  // the JVM does not check generic signatures
    return classfile::java_type(variable.descriptor);
  }
}

std::string variable_table(std::span<const json::object> variables, const render::Style& style) {
  render::Table table({{"SLOT", render::Align::right}, {"NAME"}, {"TYPE"}, {"LINES"}, {"BYTECODE"}, {""}}, "  ");
  for (const json::object& each : variables) {
    const auto range = [&](std::int64_t first, std::int64_t last) {
      return first >= last ? std::to_string(first) : fmt::format("{}-{}", first, last);
    };
    const std::int64_t start = wire::number_at(each, "start");
    const std::int64_t length = wire::number_at(each, "length");
    table.add({render::count_of(each, "slot"),
               wire::flag_at(each, "named") ? render::text_of(each, "name") : style.dim("(unknown)"),
               render::text_of(each, "java_type"),
               render::is_known(each, "first_line")
                   ? range(wire::number_at(each, "first_line"), wire::number_at(each, "last_line"))
                   : "-",
               length == 0 ? "-" : range(start, start + length - 1),
               wire::flag_at(each, "parameter") && each.at("name") != "this" ? style.dim("parameter") : ""});
  }
  return table.with_titles(style);
}

class LocalsReport {
 public:
  LocalsReport(render::Output& output, wire::TypedName name) : output_(output), name_(std::move(name)) {}

  // `origin` has the keys that say where the class is from. Its loader is shown if `several` have the class.
  void add(const ClassFile& file, std::size_t members, const json::object& origin, bool several) {
    const std::string class_name = classfile::binary_name(file.name());
    bool has_code = false;
    bool has_table = false;
    bool selected = false;
    for (const classfile::Member& method : file.methods) {
      method_names_.push_back(valid_utf8(file.name_of(method)));
      const auto code = classfile::Code::of(file, method);
      std::vector<Variable> variables =
          code ? classfile::listed_variables(file, method, *code) : std::vector<Variable>{};
      has_code = has_code || (code && code->max_locals > 0);
      has_table = has_table || !variables.empty();
      if (!name_.selects(file, method, members)) continue;
      selected = true;
      const bool listed = !variables.empty();
      if (!listed) variables = classfile::parameters_of(file, method);
      const auto lines = code ? classfile::lines_of(file, *code) : std::vector<classfile::Line>{};
      std::vector<json::object> records;
      for (const Variable& variable : variables) {
        json::object& record =
            records.emplace_back(json::object{{"type", "local"},
                                              {"class", class_name},
                                              {"method", method_names_.back()},
                                              {"descriptor", valid_utf8(file.descriptor_of(method))}});
        describe_variable(record, variable, lines);
        record["in_table"] = listed;
        record.insert(origin.begin(), origin.end());
      }
      output_.emit(records, [&] {
        const std::string title =
            output_.style().bold(printable_line(class_name + "." + classfile::method_label(file, method)));
        return fmt::format("{}{}{}\n{}", std::exchange(gap_, "\n"), title,
                           several ? "  in " + render::text_of(origin, "loader") : "",
                           records.empty() ? "  no variables\n" : variable_table(records, output_.style()));
      });
    }
    any_selected_ = any_selected_ || selected || (members == 0 && !name_.line);
    members_ = members;
    if (selected && has_code && !has_table) without_table_.push_back(class_name);
  }

  void finish() {
    if (!without_table_.empty()) {
      output_.note(fmt::format(
          "{}{} compiled without -g, so only parameters can be known, and their names only with -parameters",
          printable_line(without_table_[0]),
          without_table_.size() == 1 ? " was" : fmt::format(" and {} more were", without_table_.size() - 1)));
    }
    if (any_selected_) return;
    const auto wanted = name_.method(members_);
    const auto meant = wanted ? nearest(*wanted, method_names_) : std::nullopt;
    const bool name_exists = !wanted || (meant && equal_ignoring_case(*meant, *wanted));
    throw Failure(Exit::not_found,
                  !name_exists ? fmt::format("the class has no method {}{}", *wanted, did_you_mean(meant))
                  : name_.line ? fmt::format("there is no code at line {}", *name_.line)
                               : fmt::format("no method {} has those parameters", wanted.value_or("")),
                  "Leave the method or line out to see them all. An inherited method belongs to its superclass.");
  }

 private:
  static void describe_variable(json::object& record, const Variable& variable,
                                const std::vector<classfile::Line>& lines) {
    const auto range = lines_in_scope(lines, variable);
    record.insert({{"name", valid_utf8(variable.name.value_or(std::string(wire::kUnknown)))},
                   {"named", variable.name.has_value()},
                   {"slot", variable.slot},
                   {"start", variable.start},
                   {"length", variable.length},
                   {"signature", valid_utf8(variable.descriptor)},
                   {"generic_signature",
                    variable.generic_signature ? json::value(valid_utf8(*variable.generic_signature)) : json::value()},
                   {"java_type", variable_type(variable)},
                   {"parameter", variable.is_parameter},
                   {"first_line", range ? json::value(range->first) : json::value(wire::kUnknown)},
                   {"last_line", range ? json::value(range->second) : json::value(wire::kUnknown)}});
  }

  render::Output& output_;
  wire::TypedName name_;
  std::vector<std::string> method_names_;
  std::vector<std::string> without_table_;
  std::size_t members_ = 0;
  bool any_selected_ = false;
  const char* gap_ = "";
};

void locals_in_file(Invocation& invocation) {
  const auto& operands = invocation.arguments.operands;
  const Path path = to_path(operands[0]);
  if (!std::filesystem::exists(path)) {
    throw invocation.arguments.usage_error(
        fmt::format("there is no file {}; for a class in a JVM, give its PID or --name first", operands[0]));
  }
  const std::vector<FoundClass> classes = read_class_files(path, INT_MAX - 1);
  std::vector<std::string> names;
  for (const FoundClass& each : classes) names.push_back(classfile::binary_name(each.file.name()));
  // With one class there, a bare name is its method's.
  const bool names_method = operands.size() > 1 && classes.size() == 1 &&
                            operands[1].substr(0, operands[1].find('(')).find_first_of(".#:") == std::string::npos &&
                            !names[0].ends_with(operands[1]);
  const wire::TypedName name = wire::TypedName::parse(operands.size() == 1 ? "*"
                                                      : names_method       ? names[0] + "#" + operands[1]
                                                                           : operands[1]);
  const auto selection = name.query.select(names);
  std::vector<std::string> selected;
  for (const std::size_t index : selection.indices) selected.push_back(names[index]);
  name.query.require_one_meaning(selection.members, selected);
  LocalsReport report(invocation.output, name);
  for (const std::size_t index : selection.indices)
    report.add(classes[index].file, selection.members, {{"source", valid_utf8(classes[index].where)}}, false);
  report.finish();
}

void run_locals(Invocation& invocation) {
  if (!invocation.has_jvm()) return locals_in_file(invocation);
  const auto& operands = invocation.arguments.operands;
  if (operands.size() > 1)
    throw invocation.arguments.usage_error(
        "with a JVM, locals takes one name, such as Cart.add; put one with spaces in quotes");
  const wire::TypedName name = wire::TypedName::parse(operands[0]);
  LocalsReport report(invocation.output, name);
  BytecodeReader reader(invocation, class_request(invocation, "bytecode", name.query, true));
  std::map<std::string_view, int> copies;
  for (const wire::LoadedClass& entry : reader.table().classes) ++copies[entry.name];
  reader.for_each([&](LiveClass&& live) {
    report.add(ClassFile::parse(live.bytes), live.table.members,
               {{"loader", valid_utf8(live.table.loader_of(live.entry()))}}, copies[live.entry().name] > 1);
  });
  report.finish();
}

}  // namespace

Command locals_command() {
  return {.name = "locals",
          .operands = "CLASS[.METHOD]",
          .fewest_operands = 1,
          .most_operands = 2,
          .summary = "parameters and local variables, with their Java types",
          .details =
              "They are read from the live bytecode. With no target, give a class file, a jar or a directory, and then "
              "a name if you want only part of it.",
          .options = {kLoader},
          .examples = {"4242 locals Cart.total", "4242 locals Cart.java:17", "locals shop.jar Cart.total"},
          .group = Group::agent,
          .targets = Targets::optional,
          .run = run_locals};
}

}  // namespace inject::tool
