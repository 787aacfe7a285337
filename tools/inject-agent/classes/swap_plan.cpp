#include "classes/swap_plan.hpp"

#include <fmt/format.h>

#include "attach/verdict.hpp"
#include "base/printable.hpp"
#include "classes/live_classes.hpp"
#include "classfile/java_types.hpp"
#include "classfile/swap_rules.hpp"

namespace inject::tool {
namespace {

using classfile::ClassFile;

classfile::SwapRules rules_of(Invocation& invocation) {
  const int release = jvm_release(invocation);
  return {release, release < 13 || attach::live_flag(invocation.jvm(), "AllowRedefinitionToAddDeleteMethods") == "+"};
}

std::map<std::string, const FoundClass*> by_name(const std::vector<FoundClass>& set) {
  std::map<std::string, const FoundClass*> named;
  for (const FoundClass& each : set) {
    const auto [entry, is_new] = named.emplace(classfile::binary_name(each.file.name()), &each);
    if (!is_new && entry->second->file.write() != each.file.write()) {
      throw Failure(Exit::usage, fmt::format("there are two versions of {}: {} and {}", entry->first,
                                             entry->second->where, each.where));
    }
  }
  return named;
}

void require_one_loader_each(const wire::ClassTable& table) {
  std::map<std::string, std::vector<const wire::LoadedClass*>> copies;
  for (const wire::LoadedClass& each : table.classes) copies[each.name].push_back(&each);
  for (const auto& [name, entries] : copies) {
    if (entries.size() == 1) continue;
    std::string lines;
    for (const wire::LoadedClass* each : entries)
      lines += "\n  " + printable_line(table.loader_of(*each) + "  " + source_text(table.origin_of(*each).source));
    throw Failure(Exit::usage,
                  fmt::format("{} loaders define {}, so nothing was changed:{}", entries.size(), name, lines),
                  "Choose one with --loader.");
  }
}

}  // namespace

SwapPlan SwapPlan::make(Invocation& invocation, const std::vector<FoundClass>& set) {
  SwapPlan plan;
  auto waiting = by_name(set);
  for (const auto& [name, found] : waiting) plan.names.emplace_back(name);
  json::object request = class_request(invocation, "bytecode");
  request["names"] = plan.names;
  request["may_link"] = true;
  BytecodeReader reader(invocation, std::move(request));
  require_one_loader_each(reader.table());
  const classfile::SwapRules rules = rules_of(invocation);
  const auto refuse = [&](const std::string& name, const std::string& why) {
    plan.refusals.push_back(printable_line(name + ": " + why));
  };

  reader.for_each_live([&](LiveClass&& live) {
    const std::string& name = live.entry().name;
    const ClassFile& after = waiting.at(name)->file;
    waiting.erase(name);
    const ClassFile before = ClassFile::parse(live.bytes);
    const auto broken = classfile::swap_refusals(before, after, rules);
    for (const std::string& why : broken) refuse(name, why);
    classfile::Differences differences = classfile::differences(before, after);
    if (broken.empty() && differences.none()) return;
    plan.files.push_back(after.write());
    plan.changes.push_back({name, live.table.loader_of(live.entry()), std::move(differences)});
  });
  for (const auto& [name, found] : waiting) {
    if (const auto problem = classfile::version_problem(found->file, rules)) refuse(name, *problem);
    plan.files.push_back(found->file.write());
  }
  return plan;
}

}  // namespace inject::tool
