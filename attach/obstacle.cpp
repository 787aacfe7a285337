#include "attach/obstacle.hpp"

#include <fmt/format.h>

#include "attach/launch.hpp"

namespace inject::attach {
namespace {

using platform::Runtime;

// A script that was started a moment ago may be about to become java.
constexpr Millis kYouth{500};

// With -Xrs, the listener's thread exists just before its socket does.
constexpr Millis kListenerStartUp{200};

Obstacle still_starting(Pid pid) {
  return {
      "starting",
      {Exit::timed_out, fmt::format("JVM {} has not finished starting, so it was not signalled", number(pid)),
       "A large pre-touched heap, or a debugger's suspend=y, can hold it up. Try again, or give a longer --timeout."},
      Millis::max()};
}

bool attach_is_disabled(const std::optional<Counters>& counters, const Launch& launch) {
  const auto capabilities = counters ? counters->text("sun.rt.jvmCapabilities") : std::nullopt;
  if (capabilities && !capabilities->empty()) return capabilities->starts_with('0');
  return launch.flag("DisableAttachMechanism").value_or(false);
}

}  // namespace

Failure no_such_process(Pid pid) {
  return {Exit::not_found, fmt::format("there is no process {}", number(pid)), "List the JVMs with: inject-agent ps"};
}

Failure stopped_process(Pid pid) {
  return {Exit::timed_out, fmt::format("JVM {} is stopped, and cannot answer", number(pid)),
          fmt::format("Resume it (kill -CONT {}), unpause its container, or detach the debugger that holds it.",
                      number(pid))};
}

std::optional<Obstacle> identity_obstacle(platform::Process& process) {
  const Pid pid = process.pid();
  if (process.is_gone()) return Obstacle{"exited", no_such_process(pid)};
  switch (process.runtime()) {
    case Runtime::hotspot:
      return std::nullopt;
    case Runtime::launching:
      return still_starting(pid);
    case Runtime::openj9:
      return Obstacle{
          "OpenJ9",
          {Exit::not_found, fmt::format("process {} is an OpenJ9 JVM, and only HotSpot is supported", number(pid)),
           "Use the jcmd that comes with OpenJ9."}};
    case Runtime::hidden:
      if (auto problem = process.door().access_problem()) return Obstacle{"no access", std::move(*problem)};
      return still_starting(pid);
    case Runtime::other:
      break;
  }
  const auto words = process.command_line();
  return Obstacle{"not a JVM",
                  {Exit::not_found,
                   fmt::format("process {} ({}) is not a HotSpot JVM, so it was left alone", number(pid),
                               words.empty() ? "no name" : words[0]),
                   "If it is a script that starts Java, the JVM is its child. List the JVMs with: inject-agent ps"},
                  process.age() < kYouth ? kYouth : Millis{}};
}

std::optional<Obstacle> find_obstacle(platform::Process& process, const std::optional<Counters>& counters,
                                      bool listening) {
  const Pid pid = process.pid();
  if (auto obstacle = identity_obstacle(process)) return obstacle;
  if (auto problem = process.door().access_problem())
    return Obstacle{problem->code() == Exit::denied ? "no access" : "other architecture", std::move(*problem)};
  if (process.vitality() == platform::Vitality::stopped) return Obstacle{"stopped", stopped_process(pid)};
  if (listening) return std::nullopt;

  const Launch launch = read_launch(process);
  if (attach_is_disabled(counters, launch)) {
    return Obstacle{"attach disabled",
                    {Exit::denied, fmt::format("JVM {} was started with -XX:+DisableAttachMechanism", number(pid)),
                     "Only a restart without that flag allows attaching. The stat command works without it."}};
  }
  if (counters && !counters->accessible()) return still_starting(pid);
  switch (process.door().readiness(launch.flag("ReduceSignalUsage").value_or(false))) {
    case platform::Readiness::ready:
      return std::nullopt;
    case platform::Readiness::starting:
      return still_starting(pid);
    case platform::Readiness::deaf:
      break;
  }
  return Obstacle{
      "-Xrs, socket gone",
      {Exit::denied,
       fmt::format("JVM {} was started with -Xrs and its attach socket is gone; asking for a new one would kill it",
                   number(pid)),
       "Only a restart brings it back. Tell whatever cleans /tmp to keep .java_pid* files."},
      kListenerStartUp};
}

}  // namespace inject::attach
