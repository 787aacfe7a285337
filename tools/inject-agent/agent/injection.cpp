#include "agent/injection.hpp"

#include <fmt/format.h>

#include "agent/embedded.hpp"
#include "attach/agent_file.hpp"
#include "attach/figures.hpp"
#include "attach/launch.hpp"
#include "attach/staging.hpp"
#include "attach/verdict.hpp"
#include "base/text.hpp"
#include "wire/conversation.hpp"

namespace inject::tool {
namespace {

constexpr const char* kUseRelease =
    "A release build (tools/package) has agents for glibc 2.17 and for musl. Diagnostic commands, threaddump, dumpheap "
    "and stat need no agent.";

const EmbeddedFile& agent_for(platform::Process& process) {
  for (const EmbeddedAgent& agent : embedded_agents()) {
    if (agent.c_library == process.c_library()) return agent.file;
  }
  throw Failure(Exit::failed,
                fmt::format("JVM {} runs on {}, and this build has no agent for that C library", number(process.pid()),
                            process.c_library() == platform::CLibrary::musl ? "musl" : "glibc"),
                kUseRelease);
}

// Asked before loading, because old glibc keeps a library that it failed to load half-way, and JDK 8 gives no reason.
void require_new_enough_glibc(platform::Process& process, std::string_view agent) {
  constexpr std::string_view kPrefix = "GLIBC_2.";
  constexpr std::size_t kStartWithVersionNames = std::size_t{192} << 10;
  const auto newest_in = [&](std::string_view library) {
    library = library.substr(0, kStartWithVersionNames);
    std::optional<int> newest;
    for (std::size_t at = 0; (at = library.find(kPrefix, at)) != std::string_view::npos;) {
      at += kPrefix.size();
      newest =
          std::max(newest, parse_number<int>(library.substr(at, library.find_first_not_of("0123456789", at) - at)));
    }
    return newest;
  };
  for (const platform::MappedFile& file : process.mapped_files()) {
    const std::string name = to_text(file.path.filename());
    const auto glibc = name == "libc.so.6" || name.starts_with("libc-2.") ? process.files().open(file.path) : nullptr;
    if (!glibc) continue;
    std::string start(kStartWithVersionNames, '\0');
    glibc->read(start);
    const auto has = newest_in(start);
    if (const auto needs = newest_in(agent); has && needs > has) {
      throw Failure(Exit::failed,
                    fmt::format("this build's agent needs glibc 2.{}, and JVM {} runs on 2.{}", *needs,
                                number(process.pid()), *has),
                    kUseRelease);
    }
    return;
  }
}

Failure explain_refusal(wire::Welcome welcome) {
  switch (welcome) {
    case wire::Welcome::cannot_connect:
      return {Exit::failed,
              "the agent could not connect back: the JVM is out of descriptors, or a security policy forbids it",
              kWithoutAgent};
    case wire::Welcome::cannot_start_thread:
      return {Exit::failed, "the agent could not start its thread: the JVM is at its limit of threads or memory",
              kWithoutAgent};
    case wire::Welcome::too_many_commands:
      return {Exit::usage, fmt::format("this JVM is at the limit of {} commands at once", wire::kMaxCommandsAtOnce),
              "End one of them, with Ctrl-C or by killing its inject-agent process."};
    default:
      return {Exit::failed, fmt::format("the agent did not start, and returned {}", static_cast<int>(welcome)),
              kWithoutAgent};
  }
}

void load_agent(attach::Jvm& jvm, const Path& library, const wire::Invitation& invitation) {
  // Run late, it finds no endpoint and does nothing.
  const attach::Request request{"load", {jvm.process().spell_path(library), "true", invitation.encode()}, true};
  const attach::Reply reply = jvm.send(request);
  const auto failure = attach::judge_agent_load(jvm, request, reply);
  if (!failure) return;
  if (const auto code = attach::agent_return_code(reply)) throw explain_refusal(static_cast<wire::Welcome>(*code));
  if (contains(reply.text, "Too many open files"))
    throw Failure(Exit::failed, "the JVM is out of descriptors, so it cannot load the agent", kWithoutAgent);
  throw Failure(failure->code(), failure->what(), failure->hint().empty() ? kWithoutAgent : failure->hint());
}

}  // namespace

bool is_our_agent(const Path& path) {
  const std::string name = to_text(path.filename());
  return name.starts_with("inject-agent-") && (name.ends_with(".so") || name.ends_with(".dll"));
}

std::optional<Path> loaded_agent_path(platform::Process& process) {
  for (const platform::MappedFile& file : process.mapped_files()) {
    for (const EmbeddedAgent& agent : embedded_agents()) {
      if (file.path.filename() == agent.file.name) return file.path;
    }
  }
  // One that was given at the start may have any name.
  for (const std::string& option : attach::read_launch(process).vm_options) {
    constexpr std::string_view kAgentPath = "-agentpath:";
    if (!option.starts_with(kAgentPath)) continue;
    const Path path = process.working_directory().value_or("/") /
                      to_path(option.substr(0, option.find('=')).substr(kAgentPath.size()));
    const auto file = process.files().open(path);
    const auto is_it = [&](const EmbeddedAgent& agent) {
      return file->size() == agent.file.bytes.size() && file->read_all(file->size()) == agent.file.bytes;
    };
    if (file && std::ranges::any_of(embedded_agents(), is_it)) return path.lexically_normal();
  }
  return std::nullopt;
}

void require_spare_metaspace(Invocation& invocation) {
  constexpr std::int64_t kNeeded = 2 << 20;
  attach::Jvm& jvm = invocation.jvm();
  const auto sets_a_limit = [](const std::string& option) { return option.starts_with("-XX:MaxMetaspaceSize="); };
  if (std::ranges::none_of(attach::read_launch(jvm.process()).vm_options, sets_a_limit)) return;
  const auto limit = parse_number<std::int64_t>(attach::live_flag(jvm, "MaxMetaspaceSize"));
  const auto metaspace = attach::figures_of(attach::usable_counters(jvm.process())).metaspace;
  if (limit && metaspace && *limit - metaspace->committed < kNeeded)
    throw Failure(
        Exit::failed,
        fmt::format("JVM {} is all but out of memory for classes, and this command would load some", number(jvm.pid())),
        kWithoutAgent);
}

void note_agent_warning(Invocation& invocation) {
  if (!attach::warns_of_agents(invocation.jvm())) return;
  invocation.output.note(
      "the JVM writes a warning in its own log when it first loads an agent. Starting it with "
      "-XX:+EnableDynamicAgentLoading silences that.");
}

std::unique_ptr<platform::Stream> inject_agent(Invocation& invocation, const std::string& token) {
  attach::Jvm& jvm = invocation.jvm();
  attach::require_agents_allowed(jvm);  // also the handshake: no file is staged for a JVM that would not load it
  platform::Process& process = jvm.process();
  const EmbeddedFile& agent = agent_for(process);
  const auto chosen_parent = invocation.path_in_jvm("agent-dir");

  // Another path would load a second copy, which knows nothing of the first one's commands.
  const auto loaded = loaded_agent_path(process);
  if (!loaded) require_new_enough_glibc(process, agent.bytes);
  const bool came_at_start = loaded && to_text(loaded->parent_path().filename()) != process.staging_directory_name();
  const Path directory = came_at_start ? attach::private_directory(process, attach::Use::data, 0, chosen_parent)
                         : loaded
                             ? loaded->parent_path()
                             : attach::private_directory(process, attach::Use::code, agent.bytes.size(), chosen_parent);
  if (loaded) process.files().ensure_private_directory(directory);
  const Path library = came_at_start ? *loaded : directory / agent.name;
  if (!came_at_start) attach::stage_file(process, library, agent.bytes);

  const auto endpoint = process.open_endpoint(directory);
  load_agent(jvm, library, {token, endpoint->name()});
  if (!loaded) {
    note_agent_warning(invocation);
    process.look_again();  // so that a later connection finds it loaded
  }
  return endpoint->accept(jvm.watchdog(attach::Jvm::Phase::handshake, "connect its agent"));
}

}  // namespace inject::tool
