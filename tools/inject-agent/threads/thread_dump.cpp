#include "threads/thread_dump.hpp"

#include <algorithm>
#include <array>
#include <boost/json/parse.hpp>
#include <unordered_map>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "wire/conversation.hpp"
#include "wire/java_names.hpp"

namespace inject::tool {
namespace {

constexpr std::string_view kDeadlock = "\nFound one Java-level deadlock:";

// Threads have most frames in common, so each is tidied and kept once.
class FrameTexts {
 public:
  explicit FrameTexts(ThreadDump& dump) : kept_(dump.frame_texts) {}

  // `written` must outlive this.
  std::string_view of(std::string_view written) {
    const auto [entry, is_new] = known_.try_emplace(written);
    if (is_new)
      entry->second = *kept_.emplace_back(std::make_unique<std::string>(wire::without_module(valid_utf8(written))));
    return entry->second;
  }

 private:
  std::vector<std::unique_ptr<std::string>>& kept_;
  std::unordered_map<std::string_view, std::string_view> known_;
};

std::string_view text_between(std::string_view text, std::string_view before, std::string_view after) {
  const std::size_t start = text.find(before);
  if (start == std::string_view::npos) return {};
  text.remove_prefix(start + before.size());
  return text.substr(0, text.find_first_of(after));
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0));
}

// A name may hold quotes and line ends, so a header is known by its end. Nothing for a thread that is not Java's.
std::optional<JavaThread> take_header(std::string_view& text) {
  const char* start = text.data() + 1;
  std::string_view line;
  while (!text.empty() && !(contains(line = take_line(text), " tid=0x") && contains(line, "prio="))) {
  }
  const std::size_t quote = line.rfind('"');
  if (quote == std::string_view::npos || line.data() + quote < start || !line.substr(quote).starts_with("\" #"))
    return std::nullopt;
  const std::string_view facts = line.substr(quote);
  JavaThread thread{valid_utf8({start, line.data() + quote}),
                    parse_number<std::int64_t>(text_between(facts, " #", " ")).value_or(0)};
  // The JVM writes it in hundredths of a millisecond, with its locale's decimal mark.
  std::string cpu(text_between(facts, " cpu=", "m"));
  std::erase_if(cpu, [](char letter) { return letter == '.' || letter == ','; });
  if (const auto hundredths = parse_number<std::int64_t>(cpu); hundredths >= 0)
    thread.cpu_seconds = static_cast<double>(*hundredths) / 1e5;
  return thread;
}

std::string initialisation_of(std::string_view class_name) { return "the initialisation of " + valid_utf8(class_name); }

void read_lock_line(std::string_view line, JavaThread& thread) {
  if (const auto name = value_after(line, "- waiting on the Class initialization monitor for "))
    thread.waits_for = {Lock::Kind::monitor, initialisation_of(*name), "java.lang.Class"};
  constexpr auto kWaits =
      std::to_array<std::pair<std::string_view, Lock::Kind>>({{"- waiting to lock <", Lock::Kind::monitor},
                                                              {"- waiting to re-lock in wait() <", Lock::Kind::monitor},
                                                              {"- parking to wait for ", Lock::Kind::parked},
                                                              {"- waiting on <0x", Lock::Kind::notification}});
  const std::string identity(text_between(line, "<", ">"));
  // Object.wait has let go of a monitor that an outer frame still lists.
  if (line.starts_with("- locked <") && (!thread.waits_for || thread.waits_for->identity != identity))
    thread.holds.push_back(identity);
  for (const auto& [start, kind] : kWaits) {
    if (line.starts_with(start) && !thread.waits_for)
      thread.waits_for = {kind, identity, valid_utf8(text_between(line, "(a ", ")"))};
  }
  // JDK 8 writes the same for one that has been notified, and now needs the monitor.
  if (thread.waits_for && thread.state == "BLOCKED") thread.waits_for->kind = Lock::Kind::monitor;
}

void find_monitor_owners(std::span<JavaThread> threads) {
  std::unordered_map<std::string_view, const JavaThread*> owners;
  for (const JavaThread& thread : threads) {
    for (const std::string& identity : thread.holds) owners.emplace(identity, &thread);
  }
  for (JavaThread& thread : threads) {
    const auto owner = thread.waits_for && thread.waits_for->kind == Lock::Kind::monitor
                           ? owners.find(thread.waits_for->identity)
                           : owners.end();
    if (owner != owners.end())
      thread.waits_for->owner =
          owner->second->name.empty() ? "#" + std::to_string(owner->second->id) : owner->second->name;
  }
}

// The JVM's verdict is taken as it is, since only it looks at all threads in one moment. It also lists threads that
// merely wait for the cycle, before the cycle.
std::vector<std::size_t> read_deadlock(std::string_view section, std::vector<JavaThread>& threads) {
  constexpr std::string_view kHeldBy = "which is held by \"";
  section = section.substr(0, section.find("\nJava stack information"));
  const std::string_view whole = section;
  const auto holds_one_of_them = [&](const JavaThread& thread) {
    return std::ranges::any_of(thread.holds, [&](const std::string& identity) { return contains(whole, identity); });
  };
  std::vector<std::size_t> chain;
  std::string holder;
  for (std::size_t at = 0; (at = section.find(kHeldBy)) != std::string_view::npos;) {
    const std::string_view entry = section.substr(0, at);
    const std::string_view identity =
        text_between(entry, contains(entry, "(object ") ? "(object " : "synchronizer ", ",");
    section.remove_prefix(at + kHeldBy.size());
    holder = valid_utf8(section.substr(0, std::min(section.find("\"\n"), section.find("\"\r\n"))));
    const std::string names = valid_utf8(entry);
    std::optional<std::size_t> best;
    for (std::size_t index = 0; index < threads.size(); ++index) {
      const JavaThread& thread = threads[index];
      const bool fits =
          thread.waits_for && thread.waits_for->identity == identity && contains(names, "\"" + thread.name + "\":");
      if (fits && std::ranges::count(chain, index) == 0 && (!best || holds_one_of_them(thread))) best = index;
    }
    if (!best) continue;
    threads[*best].waits_for.value().owner = holder;
    chain.push_back(*best);
  }
  // Names may repeat, but in a cycle of monitors each member holds one.
  if (!contains(whole, "ownable synchronizer") &&
      std::ranges::count_if(chain, [&](std::size_t index) { return holds_one_of_them(threads[index]); }) > 1)
    std::erase_if(chain, [&](std::size_t index) { return !holds_one_of_them(threads[index]); });
  const auto first = std::ranges::find(chain, holder, [&](std::size_t index) { return threads[index].name; });
  return {first == chain.end() ? chain.begin() : first, chain.end()};
}

// Before JDK 25 there is only the name and the stack.
JavaThread virtual_thread(const json::object& listed, std::int64_t id, FrameTexts& frames) {
  JavaThread thread{wire::text_at(listed, "name"), id, true};
  if (listed.contains("state")) thread.state = wire::text_at(listed, "state");
  for (const json::value& frame : listed.at("stack").as_array()) thread.frames.push_back(frames.of(frame.as_string()));
  return thread;
}

void read_listed_locks(const json::object& listed, JavaThread& thread) {
  for (const auto& [key, kind] : {std::pair{"blockedOn", Lock::Kind::monitor},
                                  {"waitingOn", Lock::Kind::notification},
                                  {"parkBlocker", Lock::Kind::parked}}) {
    const json::value* lock = listed.if_contains(key);
    if (lock == nullptr) continue;
    const std::string identity((lock->is_object() ? lock->at("object") : *lock).as_string());
    thread.waits_for = {kind, identity, identity.substr(0, identity.find('@'))};
  }
  const json::value* owned = listed.if_contains("monitorsOwned");
  for (const json::value& frame : owned == nullptr ? json::array() : owned->as_array()) {
    for (const json::value& lock : frame.at("locks").as_array()) {
      if (lock.is_string() && (!thread.waits_for || thread.waits_for->identity != lock.get_string()))
        thread.holds.emplace_back(lock.get_string());
    }
  }
}

}  // namespace

ThreadDump ThreadDump::parse(std::string_view text) {
  ThreadDump dump;
  FrameTexts frames(dump);
  const std::size_t end = std::min(text.find("\nJNI global ref", text.rfind(" tid=0x")), text.size());
  std::string_view verdicts = text.substr(end);
  JavaThread* thread = nullptr;
  for (std::string_view rest = text.substr(0, end); !rest.empty();) {
    if (rest.starts_with('"')) {
      auto header = take_header(rest);
      thread = header ? &dump.threads.emplace_back(std::move(*header)) : nullptr;
      continue;
    }
    const std::string_view line = trim(take_line(rest));
    if (line.starts_with("Mounted virtual thread")) thread = nullptr;
    if (thread == nullptr) continue;
    if (line.starts_with("at ")) thread->frames.push_back(frames.of(line.substr(3)));
    if (line.starts_with("Carrying virtual thread ")) thread->state = "RUNNABLE";
    if (line.starts_with("at ") && contains(line, ".<clinit>("))
      thread->holds.push_back(initialisation_of(line.substr(3, line.find(".<clinit>(") - 3)));
    if (line.starts_with("- ")) read_lock_line(line, *thread);
    if (line.starts_with("java.lang.Thread.State: ")) thread->state = text_between(line, ": ", " ");
  }
  find_monitor_owners(dump.threads);
  for (std::size_t at = 0; (at = verdicts.find(kDeadlock)) != std::string_view::npos;) {
    verdicts.remove_prefix(at + 1);
    if (auto cycle = read_deadlock(verdicts, dump.threads); !cycle.empty()) dump.deadlocks.push_back(std::move(cycle));
  }
  return dump;
}

std::vector<std::string> ThreadDump::names_in(const std::vector<std::size_t>& cycle) const {
  std::vector<std::string> names;
  for (const std::size_t index : cycle) names.push_back(threads[index].name);
  return names;
}

void ThreadDump::add_virtual_threads(std::string_view json_text) {
  const json::value whole = json::parse(valid_utf8(json_text));
  std::unordered_map<std::int64_t, std::size_t> platform;
  for (std::size_t index = 0; index < threads.size(); ++index) platform[threads[index].id] = index;
  // Platform threads are listed too, and may own a monitor that a virtual one waits for.
  std::vector<JavaThread> listed;
  FrameTexts frames(*this);
  for (const json::value& container : whole.at("threadDump").at("threadContainers").as_array()) {
    for (const json::value& each : container.at("threads").as_array()) {
      const json::value& id = each.at("tid");
      JavaThread& thread = listed.emplace_back(virtual_thread(
          each.as_object(), id.is_string() ? parse_number<std::int64_t>(id.get_string()).value_or(0) : id.as_int64(),
          frames));
      read_listed_locks(each.as_object(), thread);
      const auto is_virtuals = [](std::string_view frame) { return frame.starts_with("java.lang.VirtualThread.run("); };
      thread.is_virtual = wire::flag_at(each.as_object(), "virtual") ||
                          (!platform.contains(thread.id) && std::ranges::any_of(thread.frames, is_virtuals));
    }
  }
  find_monitor_owners(listed);
  for (JavaThread& thread : listed) {
    const auto same = platform.find(thread.id);
    auto* lock = same == platform.end() ? nullptr : &threads[same->second].waits_for;
    if (lock != nullptr && *lock && !(*lock)->owner && thread.waits_for &&
        (*lock)->class_name == thread.waits_for->class_name)
      (*lock)->owner = thread.waits_for->owner;
    if (thread.is_virtual) threads.push_back(std::move(thread));
  }
}

}  // namespace inject::tool
