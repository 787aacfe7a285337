#include "profiles/profile.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/printable.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "heap/pause.hpp"
#include "output_file.hpp"
#include "probes/probe_command.hpp"
#include "render/table.hpp"
#include "render/units.hpp"
#include "wire/java_names.hpp"

namespace inject::tool {
namespace {

struct ProfileKind {
  std::string_view name;
  const char* title;
  const char* measure;
  const char* unit;
  const char* amount_key;
  const char* caveat;
};

constexpr auto kProfileKinds = std::to_array<ProfileKind>({
    {"alloc", "Allocations", "alloc_space", "bytes", "bytes", ""},
    {"locks", "Time blocked", "delay", "nanoseconds", "nanos",
     "a wait that has already begun is not seen, nor one for the lock after a notify or signal; threads shows those"},
    {"exceptions", "Exceptions", "exceptions", "count", "count",
     "compiled code can throw NullPointerException, ArithmeticException, ArrayIndexOutOfBoundsException, "
     "ArrayStoreException and "
     "ClassCastException without making one, so those may be undercounted"},
});

const ProfileKind& kind_asked(const Invocation& invocation) {
  const std::string typed = lower_case(trim(invocation.arguments.operands[0]));
  if (typed == "cpu") {
    throw Failure(Exit::usage, "there is no CPU profile here, but the JVM's own recorder makes one",
                  fmt::format("inject-agent {} JFR.start settings=profile duration=30s filename=cpu.jfr\nFor the "
                              "threads that are busy now, use top.",
                              number(invocation.jvm().pid())));
  }
  for (const ProfileKind& kind : kProfileKinds) {
    if (typed.size() >= 4 && (kind.name.starts_with(typed) || typed.starts_with(kind.name))) return kind;
  }
  throw invocation.arguments.usage_error(fmt::format("the profiles are alloc, locks and exceptions, not '{}'", typed));
}

using ProfileWriter = void (*)(const Profile&, platform::File&);

ProfileWriter writer_for(const Arguments& arguments, const std::string& name) {
  if (name.ends_with(".html") || name.ends_with(".htm")) return write_flame_graph;
  if (name.ends_with(".collapsed") || name.ends_with(".folded")) return write_collapsed;
  if (name.ends_with(".pb.gz") || name.ends_with(".pprof")) return write_pprof;
  throw arguments.usage_error("the file's name must end in .html, .collapsed or .pb.gz");
}

void take_record(const json::object& record, Profile& profile) {
  const json::array& frames = record.at("frames").as_array();
  if (record.at("type") == "frames") {
    for (const json::value& frame : frames)
      profile.frames.push_back({std::string(frame.at(0).as_string()), std::string(frame.at(1).as_string())});
    return;
  }
  Profile::Stack stack{
      {}, std::llround(record.at("amount").to_number<double>()), std::llround(record.at("count").to_number<double>())};
  for (const json::value& frame : frames) stack.frames.push_back(frame.to_number<std::size_t>());
  if (stack.frames.empty() || std::ranges::max(stack.frames) >= profile.frames.size())
    throw Failure(Exit::failed, "the agent sent a stack that is not whole");
  profile.stacks.push_back(std::move(stack));
}

// By class and by the innermost frame of the application's own, largest first.
std::vector<json::object> sites_of(const Profile& profile, const ProfileKind& kind) {
  std::map<std::pair<std::string_view, std::string_view>, std::pair<std::int64_t, std::int64_t>> sums;
  for (const Profile::Stack& stack : profile.stacks) {
    const auto frames = std::span(stack.frames).subspan(1);
    const auto own = std::ranges::find_if(frames, [&](std::size_t frame) {
      return !wire::is_of_the_jdk(profile.frames[frame].method) && !profile.frames[frame].method.starts_with('[');
    });
    const std::string_view site =
        frames.empty() ? std::string_view(wire::kUnknown) : profile.frames[own == frames.end() ? frames[0] : *own].text;
    auto& [amount, count] = sums[{profile.frames[stack.frames[0]].method, site}];
    amount += stack.amount;
    count += stack.count;
  }
  std::vector<json::object> sites;
  for (const auto& [key, sum] : sums) {
    sites.push_back({{"type", "site"}, {"class", key.first}, {"site", key.second}, {"count", sum.second}});
    sites.back()[kind.amount_key] = sum.first;
  }
  std::ranges::stable_sort(sites, std::greater(),
                           [&](const json::object& site) { return wire::number_at(site, kind.amount_key); });
  return sites;
}

std::string sites_text(const std::vector<json::object>& sites, const Profile& profile, const ProfileKind& kind,
                       std::size_t most_rows, const render::Style& style) {
  using render::Align;
  const auto amount_text = [&](std::int64_t amount) {
    return kind.name == "alloc"   ? byte_size(static_cast<std::uint64_t>(amount))
           : kind.name == "locks" ? render::nano_span(static_cast<double>(amount))
                                  : render::grouped(amount);
  };
  if (sites.empty() && kind.name == "alloc")
    return fmt::format("No {}sample in {}.\n", profile.measure == kind.measure ? "" : "surviving ",
                       render::time_span(profile.seconds));
  std::int64_t total = 0;
  for (const json::object& site : sites) total += wire::number_at(site, kind.amount_key);
  const bool has_count = kind.name != "exceptions";
  render::Table table({{"SHARE", Align::right},
                       {kind.name == "alloc" ? "BYTES"
                        : has_count          ? "TIME"
                                             : "COUNT",
                        Align::right},
                       {kind.name == "alloc" ? "OBJECTS"
                        : has_count          ? "WAITS"
                                             : "",
                        Align::right},
                       {"CLASS"},
                       {"SITE"}});
  for (const json::object& site : std::span(sites).first(std::min(most_rows, sites.size()))) {
    const std::int64_t amount = wire::number_at(site, kind.amount_key);
    table.add({fmt::format("{:.1f}%",
                           100 * static_cast<double>(amount) / static_cast<double>(std::max<std::int64_t>(total, 1))),
               amount_text(amount), has_count ? render::count_of(site, "count") : "",
               std::string(wire::simple_name(render::text_of(site, "class"))), render::text_of(site, "site")});
  }
  return fmt::format("{}: {} in {}\n", style.bold(profile.title), amount_text(total),
                     render::time_span(profile.seconds)) +
         (sites.empty() ? "" : "\n" + table.with_titles(style)) +
         (sites.size() > most_rows ? fmt::format("… and {} more; --top N shows them\n", sites.size() - most_rows) : "");
}

void run_profile(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  render::Output& output = invocation.output;
  const ProfileKind& kind = kind_asked(invocation);
  const bool live_only = arguments.has("live");
  if (live_only && kind.name != "alloc") throw arguments.usage_error("--live is for profile alloc");
  const auto most_rows = static_cast<std::size_t>(arguments.number("top").value_or(20));
  const auto path = arguments.path("output");
  const ProfileWriter write = path ? writer_for(arguments, lower_case(to_text(*path))) : nullptr;
  std::optional<OutputFile> file;
  if (path) file.emplace(path_for_one_jvm(invocation, *path), existing_files(arguments));
  if (live_only) confirm_pause(invocation, "the full collection at the end");

  json::object request = limited_request(invocation, kind.name);
  request["live"] = live_only;
  Profile profile{live_only ? "Allocations that are still alive" : kind.title, live_only ? "inuse_space" : kind.measure,
                  kind.unit};
  Profile arriving = profile;
  auto start = Clock::now();
  ProbeOutput how{"", ""};
  how.caveat = kind.caveat;
  how.on_ready = [&] { start = Clock::now(); };
  how.on_record = [&](const json::object& record) {
    const double seconds = in_seconds(Clock::now() - start);
    if (record.at("type") == "progress")
      return output.progress(fmt::format("profiling: {} in {}; Ctrl-C ends it",
                                         render::counted(wire::number_at(record, "samples"), "sample"),
                                         render::time_span(seconds)));
    if (record.at("type") == "pause") {
      start += std::chrono::duration_cast<Clock::duration>(
          std::chrono::duration<double>(record.at("seconds").to_number<double>()));
      return report_pause(output, record.at("seconds").to_number<double>());
    }
    if (record.at("type") != "profile") return take_record(record, arriving);
    profile.frames = std::exchange(arriving.frames, {});
    profile.stacks = std::exchange(arriving.stacks, {});
    profile.seconds = seconds;
  };
  bool is_reported = false;
  const auto report = [&] {
    is_reported = true;
    const std::vector<json::object> sites = sites_of(profile, kind);
    // Each must come about even if the other cannot: the disk may be full, or the reader gone.
    std::exception_ptr unwritten;
    try {
      if (file) file->write([&](platform::File& opened) { write(profile, opened); });
    } catch (const Failure&) {
      unwritten = std::current_exception();
    }
    output.emit(sites, [&] { return sites_text(sites, profile, kind, most_rows, output.style()); });
    if (unwritten) std::rethrow_exception(unwritten);
    if (file)
      output.emit(json::object{{"type", "file"}, {"path", valid_utf8(to_text(file->path()))}},
                  [&] { return "\nWrote " + printable_line(to_text(file->path())) + "\n"; });
  };
  how.before_end = [&](const json::object& end) {
    report();
    if (wire::flag_at(end, "sampled"))
      output.note("these are estimates, from " + render::counted(wire::number_at(end, "hits"), "sample"));
    if (kind.name == "alloc" && wire::number_at(end, "hits") < 100)
      output.note(
          "that is few, and too low: the JVM starts to sample a thread only after its next megabyte or so. Profile for "
          "longer.");
    if (wire::number_at(end, "dropped") > 0)
      output.note(render::counted(wire::number_at(end, "dropped"), "sample") + " had to be left out");
  };
  try {
    run_probe_command(invocation, std::move(request), how);
  } catch (const Failure&) {
    if (is_reported || profile.stacks.empty()) throw;
    report();
    output.note("that is the profile as it last came, and it lacks what happened since");
    throw;
  }
}

}  // namespace

Command profile_command() {
  return {
      .name = "profile",
      .operands = "alloc|locks|exceptions",
      .fewest_operands = 1,
      .most_operands = 1,
      .summary = "where memory is allocated, where threads are blocked, or where exceptions come from",
      .details =
          "It runs until --duration, --count samples or Ctrl-C, and then prints a table. alloc needs JDK 11 or later.",
      .options = {kDuration,
                  kCount,
                  {"output", 'o', "PATH",
                   "also write a flame graph (.html), collapsed stacks (.collapsed) or pprof (.pb.gz)"},
                  kForce,
                  {"live", 0, "", "only objects that survive a full collection at the end, which points at a leak"},
                  {"top", 0, "N", "how many rows to show; 20 by default"}},
      .examples = {"4242 profile alloc -d 1s -o alloc.html", "4242 profile alloc --live -d 1s",
                   "4242 profile locks -d 1s"},
      .group = Group::agent,
      .disruptive = always,
      .run = run_profile};
}

}  // namespace inject::tool
