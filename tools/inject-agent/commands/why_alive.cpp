#include <fmt/format.h>

#include <boost/json/value_from.hpp>

#include "attach/heap_dump.hpp"
#include "base/printable.hpp"
#include "base/text.hpp"
#include "classes/live_classes.hpp"
#include "heap/objects_request.hpp"
#include "heap/pause.hpp"
#include "heap/retainers.hpp"
#include "render/table.hpp"
#include "render/units.hpp"

namespace inject::tool {
namespace {

// Each word loses its package, which is the parts that start in lower case.
std::string without_packages(std::string_view step) {
  std::vector<std::string> words;
  for (std::string_view word : split(step, " ")) {
    while (word.find('.') < word.size() - 1 && word[0] >= 'a' && word[0] <= 'z' &&
           word.find_first_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ") > word.find('.'))
      word.remove_prefix(word.find('.') + 1);
    words.emplace_back(printable_line(word));
  }
  return join(words, " ");
}

std::string chains_text(const Retainers& found, const render::Style& style) {
  if (found.objects == 0) return "No object of that class is alive.\n";
  render::Table table({{"OWN SIZE", render::Align::right}, {"OBJECTS", render::Align::right}, {"KEPT BY"}});
  std::int64_t rest = found.objects - found.without_chain;
  for (const Retainers::Chain& chain : found.chains) {
    std::vector<std::string> steps;
    for (const std::string& step : chain.steps)
      steps.push_back(steps.empty() ? style.bold(without_packages(step)) : without_packages(step));
    steps.push_back(style.accent(without_packages(chain.class_name)));
    table.add({"~" + byte_size(chain.bytes), render::grouped(chain.objects), join(steps, style.dim(" → "))});
    rest -= chain.objects;
  }
  if (rest > 0) table.add({"", render::grouped(rest), style.dim("other chains; --top N shows more")});
  if (found.without_chain > 0)
    table.add({"", render::grouped(found.without_chain),
               style.dim("no strong chain: weak or soft references, a pending finaliser, the JVM itself, or on JDK 21 "
                         "a parked virtual thread")});
  return table.with_titles(style);
}

void run_why_alive(Invocation& invocation) {
  render::Output& output = invocation.output;
  const auto most_chains = static_cast<std::size_t>(invocation.arguments.number("top").value_or(10));
  std::set<std::string> names;
  // Asked of the agent, so that a slip in the name costs no pause.
  for (const json::object& record : AgentCommand(invocation, objects_request(invocation, "subtypes")).records())
    names.insert(wire::text_at(record, "class"));
  confirm_pause(invocation, "a full collection and a walk of the heap");
  const attach::PrivateDump dump(invocation.jvm(), invocation.path_in_jvm("via"),
                                 [&](std::string_view, std::uint64_t done, std::uint64_t) {
                                   output.progress("walking the heap: " + byte_size(done));
                                 });
  output.progress("following references");
  const Retainers found = find_retainers(HeapGraph(dump.bytes()), names, most_chains);

  std::vector<json::object> records;
  for (const Retainers::Chain& chain : found.chains)
    records.push_back({{"type", "path"},
                       {"class", chain.class_name},
                       {"objects", chain.objects},
                       {"bytes", chain.bytes},
                       {"steps", json::value_from(chain.steps)}});
  records.push_back({{"type", "alive"}, {"objects", found.objects}, {"without_chain", found.without_chain}});
  output.emit(records, [&] { return chains_text(found, output.style()); });
  report_pause(output, in_seconds(dump.jvm_time()));
}

}  // namespace

Command why_alive_command() {
  return {.name = "why-alive",
          .operands = "CLASS",
          .fewest_operands = 1,
          .most_operands = 1,
          .summary = "the chains of references that keep a class's objects alive",
          .details =
              "The application is paused as for a heap dump. The dump is private, and is removed once the tool has "
              "read it.",
          .options = {{"top", 0, "N", "how many chains to show; 10 by default"},
                      {"via", 0, "DIR", "where the JVM writes the dump, as it sees it; skips the checks for space"}},
          .examples = {"4242 why-alive Order"},
          .group = Group::agent,
          .disruptive = always,
          .run = run_why_alive};
}

}  // namespace inject::tool
