#include "inspect/overview.hpp"

#include <array>

#include "base/unicode.hpp"
#include "platform/guest.hpp"

namespace inject::agent {
namespace {

using jvm::Jni;
using jvm::LocalFrame;

// In the order of java.lang.Thread.State.
constexpr std::array<std::string_view, 5> kLiveThreadStates{"NEW", "RUNNABLE", "BLOCKED", "WAITING", "TIMED_WAITING"};

void add_threads(const Jni& jni, json::object& overview) {
  const LocalFrame frame(jni);
  jclass thread_type = jni.find_class("java/lang/Thread");
  jclass enum_type = jni.find_class("java/lang/Enum");
  jmethodID get_state = jni.method(thread_type, "getState", "()Ljava/lang/Thread$State;");
  jmethodID ordinal = jni.method(enum_type, "ordinal", "()I");
  jobject self = jni.call_static(thread_type, "currentThread", "()Ljava/lang/Thread;");
  // Unlike the public ways to list threads, this one needs no safepoint and takes no lock of the application's.
  auto* threads = jni.call_static<jobjectArray>(thread_type, jni.is_at_least(19) ? "getAllThreads" : "getThreads",
                                                "()[Ljava/lang/Thread;");
  std::array<std::int64_t, kLiveThreadStates.size()> counts{};
  for (jsize index = 0, count = jni->GetArrayLength(threads); index < count; ++index) {
    const LocalFrame each(jni, 4);
    jobject thread = jni.checked(jni->GetObjectArrayElement(threads, index));
    if (jni->IsSameObject(thread, self) == JNI_TRUE) continue;
    const auto state =
        static_cast<std::size_t>(jni.call<jint>(jni.call<jobject>(thread, thread_type, get_state), enum_type, ordinal));
    if (state < counts.size()) ++counts.at(state);
  }
  json::object states;
  std::int64_t total = 0;
  for (std::size_t state = 1; state < counts.size(); ++state) {
    states[kLiveThreadStates.at(state)] = counts.at(state);
    total += counts.at(state);
  }
  overview["threads"] = total;
  overview["thread_states"] = std::move(states);
}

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
                                kThisJvm, jni.checked(jni->NewStringUTF("r")));
    const auto* bytes = static_cast<const char*>(jni->GetDirectBufferAddress(buffer));
    if (bytes != nullptr) return {bytes, static_cast<std::size_t>(jni->GetDirectBufferCapacity(buffer))};
  } catch (const Failure&) {  // -XX:-UsePerfData: the tool shows those figures as unknown
  }
  return {};
}

void send_overview(Session& session) {
  const Jni& jni = session.jni();
  json::object overview{{"type", "overview"}};
  for (const auto& [key, property] :
       {std::pair{"version", "java.version"}, {"vm", "java.vm.name"}, {"vendor", "java.vm.vendor"}}) {
    overview[key] = jni.system_property(property).value_or(std::string(wire::kUnknown));
  }
  add_heap(jni, overview);
  add_threads(jni, overview);
  json::array libraries;
  for (const std::string& path : platform::loaded_agent_libraries()) libraries.emplace_back(valid_utf8(path));
  overview["agent_libraries"] = std::move(libraries);
  session.send(overview, wire::flag_at(session.request(), "counters") ? copy_counters(jni) : "");
}

}  // namespace

void report_overview(Session& session) {
  const Millis interval{wire::number_at(session.request(), "interval_millis")};
  do {
    send_overview(session);
  } while (interval > Millis{} && session.wait(interval));
}

}  // namespace inject::agent
