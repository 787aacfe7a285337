#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "base/printable.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "classes/class_sources.hpp"
#include "classes/live_classes.hpp"
#include "render/table.hpp"
#include "render/units.hpp"
#include "wire/typed_name.hpp"

namespace inject::tool {
namespace {

using wire::ClassTable;
using wire::LoadedClass;

std::vector<std::string> source_labels(const ClassTable& table) {
  std::vector<std::string> labels;
  for (const wire::Origin& origin : table.origins) {
    const bool names_module = origin.module.empty() || origin.source == "jrt:/" + origin.module;
    labels.push_back(printable_line((origin.source.empty() ? std::string(wire::kUnknown) : source_text(origin.source)) +
                                    (names_module ? "" : ", module " + origin.module)));
  }
  return labels;
}

// The classes are sorted by name.
void note_duplicates(render::Output& output, const ClassTable& table) {
  constexpr std::size_t kMostShown = 10;
  std::vector<std::string> lines;
  for (auto first = table.classes.begin(); first != table.classes.end();) {
    const auto end =
        std::find_if(first, table.classes.end(), [&](const LoadedClass& other) { return other.name != first->name; });
    std::set<std::string> sources;
    for (auto each = first; end - first > 1 && each != end; ++each)
      sources.insert(source_text(table.origin_of(*each).source));
    sources.erase("");
    if (sources.size() > 1)
      lines.push_back(printable_line(fmt::format("{}: {}", first->name, fmt::join(sources, " and "))));
    first = end;
  }
  if (lines.empty()) return;
  const std::string how_many = render::counted(std::ssize(lines), "name is", "names are");
  if (lines.size() > kMostShown) {
    lines.resize(kMostShown);
    lines.emplace_back("…");
  }
  output.note(fmt::format("{} loaded from more than one place:\n  {}", how_many, join(lines, "\n  ")));
}

void show_classes(render::Output& output, ClassTable& table) {
  std::ranges::stable_sort(table.classes, {}, &LoadedClass::name);
  if (output.settings().json) {
    // Classes share their origins, so each is described once.
    std::map<std::pair<std::uint32_t, std::uint32_t>, json::object> records;
    std::string lines;
    for (const LoadedClass& each : table.classes) {
      auto [known, is_new] = records.try_emplace({each.loader, each.origin});
      json::object& record = known->second;
      if (is_new) {
        record = {{"type", "class"}, {"name", ""}};
        describe_origin(record, table, each);
      }
      record["name"].as_string() = is_plain_text(each.name) ? each.name : valid_utf8(each.name);
      record["modifiable"] = each.modifiable;
      output.add_json_line(lines, record);
    }
    output.print_json_lines(lines);
  } else {
    const std::vector<std::string> sources = source_labels(table);
    render::Table rows({{"CLASS"}, {"LOADER"}, {"SOURCE"}});
    std::vector<std::string> loaders;
    for (const wire::Loader& loader : table.loaders) loaders.push_back(printable_line(loader.label));
    const auto add_row = [&](std::size_t index) {
      const LoadedClass& each = table.classes[index];
      const std::string fixed = each.modifiable ? "" : sources[each.origin] + output.style().dim(" (not modifiable)");
      rows.add({printable_line(each.name), loaders[each.loader], each.modifiable ? sources[each.origin] : fixed});
    };
    rows.stream(table.classes.size(), add_row, output.style(), [&](std::string_view lines) { output.print(lines); });
  }
  note_duplicates(output, table);
}

void show_loaders(render::Output& output, const ClassTable& table) {
  std::vector<std::map<std::uint32_t, std::int64_t>> counts(table.loaders.size());  // by origin
  for (const LoadedClass& each : table.classes) ++counts[each.loader][each.origin];
  std::multimap<std::uint32_t, std::uint32_t> children;
  for (std::uint32_t index = 1; index < table.loaders.size(); ++index)
    children.emplace(table.loaders[index].parent.value(), index);

  const std::vector<std::string> sources = source_labels(table);
  std::vector<json::object> records;
  render::Table rows({{"CLASSES", render::Align::right}, {"LOADER"}, {"MOSTLY FROM"}});
  constexpr std::size_t kDeepestIndent = 40;
  for (std::vector<std::pair<std::uint32_t, std::size_t>> pending{{0, 0}};
       !pending.empty() && !table.loaders.empty();) {
    const auto [index, depth] = pending.back();
    pending.pop_back();
    const wire::Loader& loader = table.loaders[index];
    const auto& own = counts[index];
    const std::int64_t total = std::accumulate(own.begin(), own.end(), std::int64_t{0},
                                               [](std::int64_t sum, const auto& each) { return sum + each.second; });
    const auto most = std::ranges::max_element(own, {}, [](const auto& each) { return each.second; });
    records.push_back({{"type", "loader"}, {"name", valid_utf8(loader.label)}, {"classes", total}});
    if (loader.parent) records.back()["parent"] = valid_utf8(table.loaders[*loader.parent].label);
    rows.add({render::grouped(total),
              std::string(std::min(2 * depth, kDeepestIndent), ' ') + printable_line(loader.label),
              own.empty() ? "" : sources[most->first]});
    for (auto [child, end] = children.equal_range(index); child != end;)
      pending.emplace_back((--end)->second, depth + 1);
  }
  output.emit(records, [&] { return rows.with_titles(output.style()); });
}

void run_classes(Invocation& invocation) {
  const auto& operands = invocation.arguments.operands;
  const wire::ClassQuery query = wire::TypedName::parse(operands.empty() ? "*" : operands[0]).query;
  AgentCommand command(invocation, class_request(invocation, "classes", query, false));
  ClassTable table = receive_class_table(command);
  command.records();
  invocation.arguments.has("loaders") ? show_loaders(invocation.output, table) : show_classes(invocation.output, table);
}

}  // namespace

Command classes_command() {
  return {.name = "classes",
          .operands = "[PATTERN]",
          .most_operands = 1,
          .summary = "the loaded classes, with their loaders and jars",
          .details = "A name that is loaded from more than one jar is pointed out.",
          .options = {kLoader, {"loaders", 0, "", "show the tree of loaders instead, with counts"}},
          .examples = {"4242 classes 'com.shop.*'", "4242 classes --loaders"},
          .group = Group::agent,
          .run = run_classes};
}

}  // namespace inject::tool
