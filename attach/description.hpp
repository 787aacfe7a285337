#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "attach/figures.hpp"
#include "platform/process.hpp"

// What can be told of a JVM from outside, without attaching.
namespace inject::attach {

// Its java.version.
std::optional<std::string> java_version(platform::Process& process, const std::optional<Counters>& counters);

// 8 for "1.8.0_472", 21 for "21.0.10"; 0 if it is not a version.
int feature_release(std::string_view java_version);

// The main class, jar or module. For a program that embeds a JVM, the program.
std::string main_name(platform::Process& process, const std::optional<Counters>& counters);

double uptime_seconds(platform::Process& process, const Figures& figures);

// Calls `visit` for each JVM that we can see, on several threads at once.
void for_each_jvm(const std::function<void(platform::Process&)>& visit);

// What `describe` returns for each JVM, by rising PID, less the empty results.
template <class Value>
std::vector<Value> describe_jvms(const std::function<std::optional<Value>(platform::Process&)>& describe) {
  std::mutex adding;
  std::map<Pid, Value> by_pid;
  for_each_jvm([&](platform::Process& process) {
    auto value = describe(process);
    const std::scoped_lock held(adding);
    if (value) by_pid.emplace(process.pid(), std::move(*value));
  });
  std::vector<Value> values;
  values.reserve(by_pid.size());
  for (auto& entry : by_pid) values.push_back(std::move(entry.second));
  return values;
}

}  // namespace inject::attach
