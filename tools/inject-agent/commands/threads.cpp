#include <fmt/format.h>

#include <algorithm>
#include <boost/json/value_from.hpp>
#include <unordered_map>

#include "agent/agent_command.hpp"
#include "agent/injection.hpp"
#include "attach/staging.hpp"
#include "attach/verdict.hpp"
#include "base/printable.hpp"
#include "base/text.hpp"
#include "classes/live_classes.hpp"
#include "render/units.hpp"
#include "threads/thread_dump.hpp"
#include "wire/java_names.hpp"

namespace inject::tool {
namespace {

// Unlike a condition, a latch or a queue.
bool may_have_owner(const Lock& lock) {
  const std::string& name = lock.class_name;
  return lock.kind == Lock::Kind::monitor || (lock.kind == Lock::Kind::parked && !contains(name, "$ConditionObject") &&
                                              (!wire::is_of_the_jdk(name) || contains(name, ".locks.")));
}

// A dump names such owners only after a walk of the heap, whereas the agent reads two fields.
// Returns whether there may be virtual threads, which take long to list.
bool ask_the_agent(Invocation& invocation, ThreadDump& dump) {
  bool may_have_virtual = jvm_release(invocation) >= 21;
  const bool lacks_cpu =
      std::ranges::none_of(dump.threads, [](const JavaThread& thread) { return thread.cpu_seconds.has_value(); });
  const auto lacks_owner = [](const JavaThread& thread) {
    return thread.waits_for && thread.waits_for->kind == Lock::Kind::parked && !thread.waits_for->owner &&
           may_have_owner(*thread.waits_for);
  };
  // Once it is loaded, it also knows whether a debugger holds threads.
  const bool is_loaded = loaded_agent_path(invocation.jvm().process()).has_value();
  const auto has_lost_lines = [](const JavaThread& thread) {
    return std::ranges::any_of(thread.frames, [](std::string_view frame) {
      return frame.ends_with("(Unknown Source)") && !wire::is_of_the_jdk(frame) && !contains(frame, "$$");
    });
  };
  if (is_loaded && std::ranges::any_of(dump.threads, has_lost_lines))
    invocation.output.note(
        "a call that was under way when its class was probed or swapped shows Unknown Source, until it returns");
  if (!is_loaded && !may_have_virtual && !lacks_cpu && std::ranges::none_of(dump.threads, lacks_owner)) return false;
  std::unordered_map<std::int64_t, JavaThread*> by_id;
  for (JavaThread& thread : dump.threads) by_id[thread.id] = &thread;
  try {
    for (const json::object& facts : AgentCommand(invocation, {{"type", "threads"}, {"cpu", lacks_cpu}}).records()) {
      if (facts.at("type") == "no_virtual_threads") {
        may_have_virtual = false;
        continue;
      }
      JavaThread* thread = by_id[wire::number_at(facts, "id")];
      if (thread == nullptr) continue;
      if (facts.contains("cpu_nanos"))
        thread->cpu_seconds = static_cast<double>(wire::number_at(facts, "cpu_nanos")) / 1e9;
      if (!facts.contains("owner") || !lacks_owner(*thread)) continue;
      const std::string owner = wire::text_at(facts, "owner");
      thread->waits_for->owner = owner.empty() ? "#" + std::to_string(wire::number_at(facts, "owner_id")) : owner;
    }
  } catch (const Failure& failure) {
    invocation.output.note(
        fmt::format("some owners or CPU times are unknown, as they need the agent: {}", failure.what()));
  }
  return may_have_virtual;
}

void add_virtual_threads(Invocation& invocation, ThreadDump& dump) {
  platform::Process& process = invocation.jvm().process();
  try {
    const auto scratch = process.files().make_scratch(
        attach::private_directory(process, attach::Use::data, 0, invocation.path_in_jvm("agent-dir")));
    attach::ask(
        invocation.jvm(),
        {"jcmd", {"Thread.dump_to_file -format=json '" + process.spell_path(scratch->path() / "threads.json") + "'"}});
    dump.add_virtual_threads(scratch->take("threads.json")->read_all(attach::kMaxReply));
  } catch (const std::runtime_error& failure) {
    invocation.output.note(fmt::format("virtual threads are not listed: {}", failure.what()));
  }
}

json::object thread_record(const JavaThread& thread) {
  json::object record{{"type", "thread"},
                      {"name", thread.name},
                      {"id", thread.id},
                      {"virtual", thread.is_virtual},
                      {"state", render::or_unknown(thread.state)},
                      {"cpu_seconds", render::or_unknown(thread.cpu_seconds)},
                      {"stack", json::value_from(thread.frames)}};
  if (!thread.waits_for) return record;
  record["lock"] = thread.waits_for->class_name;
  record["lock_id"] = thread.waits_for->identity;
  if (may_have_owner(*thread.waits_for)) record["owner"] = render::or_unknown(thread.waits_for->owner);
  return record;
}

std::string wait_text(const Lock& lock) {
  const std::string name = fmt::format("{} <{}>", printable_line(wire::simple_name(lock.class_name)),
                                       printable_line(lock.identity.substr(lock.identity.find('@') + 1)));
  if (!may_have_owner(lock)) return "waits on " + name;
  return fmt::format("waits for {}, {}", name, lock.owner ? "held by " + printable_line(*lock.owner) : "owner unknown");
}

std::string frames_text(const JavaThread& thread, std::size_t most, const render::Style& style) {
  std::string text;
  for (const std::string_view frame : std::span(thread.frames).first(std::min(most, thread.frames.size()))) {
    const std::string line = "    at " + printable_line(frame);
    text += (wire::is_of_the_jdk(frame) ? style.dim(line) : line) + "\n";
  }
  return thread.frames.size() <= most
             ? text
             : text + style.dim(fmt::format("    … {} more (--stack shows all)", thread.frames.size() - most)) + "\n";
}

struct ThreadGroup {
  std::vector<const JavaThread*> members;
  double cpu_seconds = 0;

  // Those that are kept out come first, then those in the application's own code, then those that have worked most.
  [[nodiscard]] auto rank() const {
    const JavaThread& first = *members[0];
    return std::tuple(first.waits_for && may_have_owner(*first.waits_for),
                      !std::ranges::all_of(first.frames, wire::is_of_the_jdk), first.state == "RUNNABLE", cpu_seconds,
                      members.size());
  }
};

// By state, stack and the lock that keeps them out. Idle threads that each wait on an object of their own are one
// group.
std::vector<ThreadGroup> grouped_threads(const ThreadDump& dump) {
  std::vector<bool> is_deadlocked(dump.threads.size());
  for (const auto& cycle : dump.deadlocks) {
    for (const std::size_t index : cycle) is_deadlocked[index] = true;
  }
  std::vector<ThreadGroup> groups;
  std::unordered_map<std::string, std::size_t> places;
  for (std::size_t index = 0; index < dump.threads.size(); ++index) {
    const JavaThread& thread = dump.threads[index];
    if (is_deadlocked[index]) continue;
    const std::string lock = thread.waits_for && may_have_owner(*thread.waits_for) ? thread.waits_for->identity : "";
    const auto [place, is_new] = places.try_emplace(
        fmt::format("{} {} {}", thread.state.value_or(""), lock, fmt::join(thread.frames, "\n")), groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].members.push_back(&thread);
    groups[place->second].cpu_seconds += thread.cpu_seconds.value_or(0);
  }
  std::ranges::stable_sort(groups, std::greater(), [](const ThreadGroup& group) {
    return std::pair(!group.members[0]->frames.empty(), group.rank());
  });
  return groups;
}

std::string group_text(const ThreadGroup& group, std::size_t most_frames, const render::Style& style) {
  constexpr std::size_t kMostNames = 3;
  const JavaThread& first = *group.members[0];
  std::vector<std::string> names;
  for (const JavaThread* each : std::span(group.members).first(std::min(kMostNames, group.members.size())))
    names.push_back(each->name.empty() ? "#" + std::to_string(each->id) : printable_line(each->name));
  std::string text =
      style.bold(join(names, ", ") + (group.members.size() > kMostNames
                                          ? fmt::format(" and {} more", render::grouped(std::ssize(group.members) - 3))
                                          : ""));
  const std::string state = printable_line(first.state.value_or("state unknown"));
  text +=
      fmt::format("  {}{}{}\n", first.is_virtual ? "virtual, " : "", state == "BLOCKED" ? style.alarm(state) : state,
                  first.cpu_seconds ? ", CPU " + render::time_span(group.cpu_seconds) : "");
  const auto shares_the_lock = [&](const JavaThread* each) {
    return each->waits_for && each->waits_for->identity == first.waits_for->identity;
  };
  if (first.waits_for) {
    text += "  " +
            (std::ranges::all_of(group.members, shares_the_lock)
                 ? wait_text(*first.waits_for)
                 : "each waits on a " + printable_line(wire::simple_name(first.waits_for->class_name))) +
            "\n";
  }
  return text +
         (first.frames.empty() ? style.dim("    no Java frames") + "\n" : frames_text(first, most_frames, style)) +
         "\n";
}

std::string threads_text(const ThreadDump& dump, std::size_t most_frames, const render::Style& style) {
  std::string text;
  for (const auto& cycle : dump.deadlocks) {
    text += style.alarm("Deadlock of " + render::counted(std::ssize(cycle), "thread")) + "\n";
    for (const std::size_t index : cycle) {
      const JavaThread& thread = dump.threads[index];
      text += fmt::format("  {} {}\n{}", style.bold(printable_line(thread.name)), wait_text(thread.waits_for.value()),
                          frames_text(thread, most_frames, style));
    }
    text += "\n";
  }
  const std::vector<ThreadGroup> groups = grouped_threads(dump);
  for (const ThreadGroup& group : groups) text += group_text(group, most_frames, style);
  return text + fmt::format(
                    "{} in {}; {}.\n", render::counted(std::ssize(dump.threads), "thread"),
                    render::counted(std::ssize(groups) + std::ssize(dump.deadlocks), "group"),
                    dump.deadlocks.empty()
                        ? std::string(std::ranges::any_of(dump.threads, &JavaThread::is_virtual)
                                          ? "no deadlock among the platform threads, and virtual ones cannot be checked"
                                          : "no deadlock")
                        : style.alarm(render::counted(std::ssize(dump.deadlocks), "deadlock") + ", at the top"));
}

void run_threads(Invocation& invocation) {
  render::Output& output = invocation.output;
  ThreadDump dump = ThreadDump::parse(attach::ask(invocation.jvm(), {"threaddump", {""}}));
  if (ask_the_agent(invocation, dump)) add_virtual_threads(invocation, dump);
  if (!output.settings().json)
    return output.print(threads_text(dump, invocation.arguments.has("stack") ? SIZE_MAX : 12, output.style()));
  std::string lines;
  for (const auto& cycle : dump.deadlocks)
    output.add_json_line(lines, {{"type", "deadlock"}, {"threads", json::value_from(dump.names_in(cycle))}});
  for (const JavaThread& thread : dump.threads) output.add_json_line(lines, thread_record(thread));
  output.print_json_lines(lines);
}

}  // namespace

Command threads_command() {
  return {.name = "threads",
          .summary = "deadlocks, then each thread's state, CPU time, lock and stack, grouped",
          .details = "The application is paused as for one thread dump. Virtual threads are included.",
          .options = {kStack},
          .examples = {"4242 threads"},
          .group = Group::agent,
          .run = run_threads};
}

}  // namespace inject::tool
