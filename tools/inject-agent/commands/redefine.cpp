#include <fmt/format.h>

#include <algorithm>
#include <boost/json/value_from.hpp>

#include "agent/injection.hpp"
#include "attach/launch.hpp"
#include "base/printable.hpp"
#include "base/text.hpp"
#include "classes/compiler.hpp"
#include "classes/live_classes.hpp"
#include "classes/swap_plan.hpp"
#include "platform/console.hpp"
#include "render/units.hpp"
#include "wire/typed_name.hpp"

namespace inject::tool {
namespace {

using render::text_of;

std::vector<FoundClass> gather_set(Invocation& invocation) {
  invocation.jvm().require_hotspot();
  std::vector<Path> sources;
  std::vector<Path> class_path;
  std::vector<FoundClass> set;
  const auto add = [&](std::vector<FoundClass> found) { std::ranges::move(found, std::back_inserter(set)); };
  for (const std::string& operand : invocation.arguments.operands) {
    const Path path = to_path(operand);
    const std::string extension = lower_case(to_text(path.extension()));
    if (extension == ".java") {
      sources.push_back(path);
      continue;
    }
    add(read_class_files(path, jvm_release(invocation)));
    if (extension != ".class") class_path.push_back(path);
  }
  const std::string extra = invocation.arguments.text("class-path").value_or("");
  for (const std::string_view entry : split(extra, platform::kPathListSeparator)) class_path.push_back(to_path(entry));
  if (!sources.empty()) add(compile_for_jvm(invocation, sources, class_path));
  return set;
}

// Another agent may have added members to a class, and may add them again to its new version. Then only the JVM can
// judge.
bool has_other_agents(platform::Process& process) {
  const auto options = attach::read_launch(process).vm_options;
  return std::ranges::any_of(options, [](const std::string& option) { return option.starts_with("-agentpath:"); }) ||
         std::ranges::any_of(process.mapped_files(),
                             [](const auto& file) { return contains(to_text(file.path.filename()), "instrument."); });
}

Failure broken_rules(const std::vector<std::string>& refusals) {
  const bool loses_generated =
      std::ranges::any_of(refusals, [](const std::string& why) { return contains(why, "removes field `$"); });
  return {
      Exit::failed, "the JVM does not allow these changes, so nothing was changed:\n  " + join(refusals, "\n  "),
      loses_generated
          ? "An agent or a build step may have added those members. Prepare the new class in the same way."
          : "A swap can change only what methods do. Put new fields, methods and lambdas in a new top-level class."};
}

Failure jvm_refusal(const json::object& refused, const SwapPlan& plan, std::size_t defined) {
  const std::string error = wire::text_at(refused, "error");
  if (defined == 0 && !plan.refusals.empty() && error != "JVMTI_ERROR_FAILS_VERIFICATION")
    return broken_rules(plan.refusals);
  const std::string complaint = wire::text_at(refused, "complaint");
  const std::string name = text_of(refused, "class");
  const std::string what = error.empty() ? "a new class cannot be loaded"
                           : error == "JVMTI_ERROR_FAILS_VERIFICATION"
                               ? name + " fails verification"
                               : fmt::format("the JVM refused {} with {}", name, error);
  const std::string outcome =
      defined == 0
          ? "nothing was changed"
          : fmt::format("no class was swapped, though {} defined first",
                        render::counted(static_cast<std::int64_t>(defined), "new class was", "new classes were"));
  return {Exit::failed,
          fmt::format("{}, so {}{}", what, outcome,
                      complaint.empty() ? "" : ":\n" + complaint.substr(0, complaint.find("\n  Current Frame:"))),
          "Compile it against the versions of its dependencies that this JVM has, and include the new classes that it "
          "uses."};
}

json::object change_record(const SwapPlan::Change& change, bool dry_run) {
  const classfile::Differences& differences = change.differences;
  return {{"type", "redefined"},
          {"class", change.name},
          {"loader", change.loader},
          {"dry_run", dry_run},
          {"changed", json::value_from(differences.changed)},
          {"added", json::value_from(differences.added)},
          {"removed", json::value_from(differences.removed)}};
}

std::string swap_line(const json::object& record, bool dry_run, const render::Style& style) {
  const std::string name = style.bold(text_of(record, "class"));
  if (record.at("type") == "defined") {
    return fmt::format("{} {}: {}\n", dry_run ? "Would define" : "Defined", name,
                       wire::flag_at(record, "added") ? "a new class" : "it was not loaded yet");
  }
  std::string methods;
  for (const char* kind : {"changed", "added", "removed"}) {
    for (const json::value& method : record.at(kind).as_array())
      methods += fmt::format("  {} {}\n", kind, printable_line(method.as_string()));
  }
  return fmt::format(
      "{} {}\n{}", dry_run ? "Would swap" : "Swapped", name,
      methods.empty() ? "  no method's code differs, only lines, names, annotations or constants\n" : methods);
}

void note_what_cannot_take_effect(render::Output& output, const SwapPlan::Change& change) {
  const auto& changed = change.differences.changed;
  if (std::ranges::find(changed, "static {}") != changed.end()) {
    output.note(change.name +
                "'s static initialiser differs, but does not run again, so static fields keep their values");
  }
  if (!change.differences.constants.empty()) {
    output.note(
        fmt::format("{}.{} has a new value only in the classes that are swapped; others were compiled with the old one",
                    change.name, change.differences.constants[0]));
  }
}

void swap_classes(Invocation& invocation, bool dry_run) {
  render::Output& output = invocation.output;
  SwapPlan plan = SwapPlan::make(invocation, gather_set(invocation));
  if (!plan.refusals.empty() && !has_other_agents(invocation.jvm().process())) throw broken_rules(plan.refusals);

  json::object request = class_request(invocation, "redefine");
  request["names"] = plan.names;
  request["dry_run"] = dry_run;
  std::vector<json::object> records;
  if (!plan.files.empty())
    records = AgentCommand(invocation, std::move(request), wire::pack_files(plan.files)).records();
  if (!records.empty() && records.back().at("type") == "refused")
    throw jvm_refusal(records.back(), plan, records.size() - 1);
  for (json::object& defined : records) defined["dry_run"] = dry_run;
  for (SwapPlan::Change& change : plan.changes) {
    if (!plan.refusals.empty()) change.differences.removed.clear();  // another agent has put them back
  }
  for (const SwapPlan::Change& change : plan.changes) records.push_back(change_record(change, dry_run));
  output.emit(records, [&] {
    std::string text;
    for (const json::object& record : records) text += swap_line(record, dry_run, output.style());
    return records.empty() ? "Nothing differs from what the JVM has.\n" : text;
  });
  for (const SwapPlan::Change& change : plan.changes) note_what_cannot_take_effect(output, change);
  if (!dry_run && !plan.changes.empty()) {
    output.note(
        fmt::format("calls that are running keep their old code, and the JVM may recompile for a while. To go back: "
                    "inject-agent {} redefine --undo",
                    number(invocation.jvm().pid())));
  }
}

void undo_swaps(Invocation& invocation, bool dry_run) {
  const auto& operands = invocation.arguments.operands;
  if (operands.size() > 1) throw invocation.arguments.usage_error("--undo takes one class or pattern at most");
  json::object request =
      class_request(invocation, "undo", wire::TypedName::parse(operands.empty() ? "*" : operands[0]).query, true);
  request["dry_run"] = dry_run;
  request["partly"] = invocation.arguments.has("yes");
  std::vector<json::object> records = AgentCommand(invocation, std::move(request)).records();
  if (records.empty() && !operands.empty())
    throw Failure(Exit::not_found, operands[0] + " is not swapped", "To see what is: inject-agent PID status");
  std::string text = records.empty() ? "No class is swapped.\n" : "";
  for (json::object& record : records) {
    record["dry_run"] = dry_run;
    text += record.contains("stays")
                ? fmt::format("{} stays: {}\n", text_of(record, "class"), text_of(record, "stays"))
                : fmt::format("{} {}\n", dry_run ? "Would restore" : "Restored", text_of(record, "class"));
  }
  invocation.output.emit(records, [&] { return text; });
}

void run_redefine(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  if (arguments.has("undo")) return undo_swaps(invocation, arguments.has("dry-run"));
  if (arguments.operands.empty())
    throw arguments.usage_error("redefine needs class files, directories, jars or .java files, or else --undo");
  swap_classes(invocation, arguments.has("dry-run"));
}

}  // namespace

Command redefine_command() {
  return {.name = "redefine",
          .operands = "FILE...",
          .most_operands = kAnyNumber,
          .summary = "hot swap classes from class files, directories, jars or .java files",
          .details =
              "All of them take effect or none does, and they stay until --undo or a restart. The JVM allows changes "
              "to what "
              "methods do, and not to fields, signatures or supertypes. Sources are compiled with the javac in "
              "JAVA_HOME or on the PATH.",
          .options = {{"dry-run", 0, "", "check everything and list what would change"},
                      {"undo", 0, "", "restore the original of the named class, or of all"},
                      {"class-path", 0, "PATH", "more for javac to compile against"},
                      kLoader},
          .examples = {"4242 redefine Taxes.java --dry-run", "4242 redefine target/classes", "4242 redefine --undo"},
          .group = Group::agent,
          .disruptive = [](const Arguments& arguments) { return !arguments.has("dry-run"); },
          .run = run_redefine};
}

}  // namespace inject::tool
