#include "inspect/overview.hpp"

#include <jvmti.h>

#include "base/unicode.hpp"
#include "jvm/threads.hpp"
#include "platform/guest.hpp"

namespace inject::agent {
namespace {

using jvm::Jni;
using jvm::LocalFrame;

// From the bits that HotSpot keeps in each Thread, which are JVMTI's. Empty for a thread that is not alive.
std::string_view state_name(jint status) {
  if ((status & JVMTI_THREAD_STATE_ALIVE) == 0) return {};
  if ((status & JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER) != 0) return "BLOCKED";
  if ((status & JVMTI_THREAD_STATE_WAITING_INDEFINITELY) != 0) return "WAITING";
  return (status & JVMTI_THREAD_STATE_WAITING_WITH_TIMEOUT) != 0 ? "TIMED_WAITING" : "RUNNABLE";
}

void add_threads(const Jni& jni, json::object& overview) {
  const jvm::ThreadReader reader(jni);
  json::object states{{"RUNNABLE", 0}, {"BLOCKED", 0}, {"WAITING", 0}, {"TIMED_WAITING", 0}};
  std::int64_t total = 0;
  std::int64_t locked_out = 0;
  jvm::ThreadReader::for_each(jni, [&](jobject thread) {
    const std::string_view state = state_name(reader.status(jni, thread));
    if (state.empty()) return;
    ++states.at(state).as_int64();
    ++total;
    locked_out += state == "BLOCKED" || reader.lock_owner(jni, thread) != nullptr ? 1 : 0;
  });
  overview["threads"] = total;
  overview["thread_states"] = std::move(states);
  overview["locked_out"] = locked_out;
}

// The JVM keeps its counters in memory even where it writes no file, as for a user with no passwd entry.
std::string copy_counters(const Jni& jni) {
  const LocalFrame frame(jni);
  try {
    const bool modular = jni.is_at_least(9);
    jclass type = jni.find_class(modular ? "jdk/internal/perf/Perf" : "sun/misc/Perf");
    jobject perf = jni.call_static(type, "getPerf", modular ? "()Ljdk/internal/perf/Perf;" : "()Lsun/misc/Perf;");
    constexpr jint kThisJvm = 0;
    jobject buffer =
        jni.is_at_least(19)
            ? jni.call<jobject>(perf, type, jni.method(type, "attach", "(I)Ljava/nio/ByteBuffer;"), kThisJvm)
            : jni.call<jobject>(perf, type, jni.method(type, "attach", "(ILjava/lang/String;)Ljava/nio/ByteBuffer;"),
                                kThisJvm, jni.new_string("r"));
    const auto* bytes = static_cast<const char*>(jni->GetDirectBufferAddress(buffer));
    if (bytes != nullptr) return {bytes, static_cast<std::size_t>(jni->GetDirectBufferCapacity(buffer))};
  } catch (const Failure&) {  // -XX:-UsePerfData: the tool shows those figures as unknown
  }
  return {};
}

json::object read_identity(const Jni& jni) {
  json::object overview{{"type", "overview"}};
  for (const auto& [key, property] :
       {std::pair{"version", "java.version"}, {"vm", "java.vm.name"}, {"vendor", "java.vm.vendor"}}) {
    overview[key] = jni.system_property(property).value_or(std::string(wire::kUnknown));
  }
  return overview;
}

void send_overview(Session& session) {
  const Jni& jni = session.jni();
  // Read once, so that frequent overviews give the JIT no work; and never destroyed, as the process may be exiting.
  static const auto* const identity = new json::object(read_identity(jni));
  json::object overview = *identity;
  add_heap(jni, overview);
  add_threads(jni, overview);
  json::array libraries;
  for (const std::string& path : platform::loaded_agent_libraries()) libraries.emplace_back(valid_utf8(path));
  overview["agent_libraries"] = std::move(libraries);
  session.send(overview, wire::flag_at(session.request(), "counters") ? copy_counters(jni) : "");
}

}  // namespace

void add_heap(const Jni& jni, json::object& overview) {
  const LocalFrame frame(jni);
  jclass type = jni.find_class("java/lang/Runtime");
  jobject runtime = jni.call_static(type, "getRuntime", "()Ljava/lang/Runtime;");
  const auto bytes = [&](const char* name) { return jni.call<jlong>(runtime, type, jni.method(type, name, "()J")); };
  const jlong committed = bytes("totalMemory");
  overview["heap_used"] = std::max<jlong>(committed - bytes("freeMemory"), 0);
  overview["heap_committed"] = committed;
  overview["heap_max"] = bytes("maxMemory");
  overview["processors"] = jni.call<jint>(runtime, type, jni.method(type, "availableProcessors", "()I"));
}

void report_overview(Session& session) {
  const Millis interval{wire::number_at(session.request(), "interval_millis")};
  do {
    send_overview(session);
  } while (interval > Millis{} && session.wait(interval));
}

}  // namespace inject::agent
