#include "inspect/thread_facts.hpp"

#include <algorithm>
#include <unordered_map>

#include "inspect/overview.hpp"
#include "jvm/jvmti.hpp"
#include "jvm/threads.hpp"
#include "platform/guest.hpp"
#include "wire/java_names.hpp"

namespace inject::agent {
namespace {

struct Usage {
  jlong id = 0;
  jlong cpu_nanos = 0;  // both are negative if the JVM does not count them
  jlong bytes = 0;
};

// The JVM's own accounts. Unlike JVMTI they have allocations, and cost virtual threads nothing.
class ThreadAccounts {
 public:
  explicit ThreadAccounts(const jvm::Jni& jni) : jni_(jni) {
    try {
      bean_ = jvm::thread_accounts(jni);
    } catch (const jvm::JavaException& missing) {
      throw Failure(Exit::failed, "top needs the java.management module, and got " + missing.description(),
                    "threads works without it.");
    }
  }

  [[nodiscard]] std::vector<Usage> read() const {
    const jvm::LocalFrame frame(jni_);
    jobject ids = jni_.call_virtual(bean_, jvm::kThreadAccounts, "getAllThreadIds", "()[J");
    const std::vector<jlong> threads = longs(ids);
    const auto figures = [&](const char* name) {
      try {
        return longs(jni_.call_virtual(bean_, jvm::kThreadAccounts, name, "([J)[J", ids));
      } catch (const jvm::JavaException&) {  // the application has turned that account off
        return std::vector<jlong>(threads.size(), -1);
      }
    };
    const std::vector<jlong> cpu = figures("getThreadCpuTime");
    const std::vector<jlong> bytes = figures("getThreadAllocatedBytes");
    std::vector<Usage> usages;
    for (std::size_t index = 0; index < threads.size(); ++index)
      usages.push_back({threads[index], cpu.at(index), bytes.at(index)});
    return usages;
  }

  // With each thread's name, state and frame. The JVM stops only to read these few stacks.
  [[nodiscard]] json::array describe(const std::vector<Usage>& usages, double seconds) const {
    constexpr jint kFrames = 24;
    const jvm::LocalFrame frame(jni_);
    jlongArray ids = jni_.checked(jni_->NewLongArray(static_cast<jsize>(usages.size())));
    for (jsize index = 0; index < std::ssize(usages); ++index) {
      jni_->SetLongArrayRegion(ids, index, 1, &usages[static_cast<std::size_t>(index)].id);
      jni_.check();
    }
    auto* infos = static_cast<jobjectArray>(jni_.call_virtual(bean_, jvm::kThreadAccounts, "getThreadInfo",
                                                              "([JI)[Ljava/lang/management/ThreadInfo;", ids, kFrames));
    const auto rate = [&](jlong amount, double scale) {
      return amount < 0 ? json::value(wire::kUnknown) : json::value(static_cast<double>(amount) * scale / seconds);
    };
    json::array threads;
    jsize index = 0;
    for (const Usage& usage : usages) {
      const jvm::LocalFrame each(jni_, 4 * kFrames + 16);
      jobject info = jni_.checked(jni_->GetObjectArrayElement(infos, index++));
      if (info == nullptr) continue;
      json::object thread{
          {"id", usage.id},
          {"name", text(jni_.call_virtual(info, kInfo, "getThreadName", "()Ljava/lang/String;"))},
          {"state", text(jni_.call_virtual(info, kInfo, "getThreadState", "()Ljava/lang/Thread$State;"))},
          {"cpu_percent", rate(usage.cpu_nanos, 1e-7)},
          {"bytes_per_second", rate(usage.bytes, 1)}};
      add_frames(info, thread);
      threads.push_back(std::move(thread));
    }
    return threads;
  }

 private:
  static constexpr const char* kInfo = "java/lang/management/ThreadInfo";

  [[nodiscard]] std::vector<jlong> longs(jobject array) const {
    std::vector<jlong> values(static_cast<std::size_t>(jni_->GetArrayLength(static_cast<jarray>(array))));
    jni_->GetLongArrayRegion(static_cast<jlongArray>(array), 0, static_cast<jsize>(values.size()), values.data());
    return jni_.checked(std::move(values));
  }

  // Of one of the JDK's own objects.
  [[nodiscard]] std::string text(jobject object) const {
    return jni_.text(
        static_cast<jstring>(jni_.call_virtual(object, "java/lang/Object", "toString", "()Ljava/lang/String;")), 1000);
  }

  void add_frames(jobject info, json::object& thread) const {
    auto* stack =
        static_cast<jobjectArray>(jni_.call_virtual(info, kInfo, "getStackTrace", "()[Ljava/lang/StackTraceElement;"));
    for (jsize depth = 0, count = jni_->GetArrayLength(stack); depth < count && !thread.contains("own_frame");
         ++depth) {
      const std::string frame = wire::without_module(text(jni_.checked(jni_->GetObjectArrayElement(stack, depth))));
      if (depth == 0) thread["frame"] = frame;
      if (!wire::is_of_the_jdk(frame)) thread["own_frame"] = frame;
    }
  }

  const jvm::Jni& jni_;
  jobject bean_ = nullptr;
};

// Their class is initialised with the first of them.
bool has_had_virtual_threads(const jvm::Jni& jni) {
  const jvm::LocalFrame frame(jni);
  jclass type = jni.find_class("jdk/internal/misc/Unsafe");
  jobject unsafe = jni.call_static(type, "getUnsafe", "()Ljdk/internal/misc/Unsafe;");
  jmethodID is_pending = jni.method(type, "shouldBeInitialized", "(Ljava/lang/Class;)Z");
  return jni.checked(jni->CallBooleanMethod(unsafe, is_pending, jni.load_class("java.lang.VirtualThread", nullptr))) ==
         JNI_FALSE;
}

// The first so many by either measure.
std::vector<Usage> busiest(std::vector<Usage> usages, std::size_t most) {
  if (usages.size() <= most) return usages;
  const auto rest = usages.begin() + static_cast<std::ptrdiff_t>(most);
  std::ranges::stable_sort(usages, std::greater(), &Usage::cpu_nanos);
  std::ranges::stable_sort(rest, usages.end(), std::greater(), &Usage::bytes);
  const auto idle = std::find_if(rest, usages.end(), [](const Usage& usage) { return usage.bytes <= 0; });
  usages.resize(std::min(2 * most, static_cast<std::size_t>(idle - usages.begin())));
  return usages;
}

}  // namespace

void send_thread_facts(Session& session) {
  const jvm::Jni& jni = session.jni();
  const jvm::ThreadReader reader(jni);
  if (jni.is_at_least(21) && !has_had_virtual_threads(jni)) session.send({{"type", "no_virtual_threads"}});
  std::optional<jvm::Jvmti> jvmti;
  if (wire::flag_at(session.request(), "cpu")) {
    jvmtiCapabilities capabilities{};
    capabilities.can_get_thread_cpu_time = 1;
    jvmti.emplace(jni).require(capabilities);
  }
  jvm::ThreadReader::for_each(jni, [&](jobject thread) {
    json::object facts;
    if (jobject owner = reader.lock_owner(jni, thread))
      facts = {{"owner", reader.name(jni, owner)}, {"owner_id", reader.id(jni, owner)}};
    if (jlong nanos = 0; jvmti && (*jvmti)->GetThreadCpuTime(thread, &nanos) == JVMTI_ERROR_NONE)
      facts["cpu_nanos"] = nanos;
    if (facts.empty()) return;
    facts["type"] = "thread";
    facts["id"] = reader.id(jni, thread);
    session.send(facts);
  });
}

void send_busiest_threads(Session& session) {
  const jvm::Jni& jni = session.jni();
  const jvm::LocalFrame frame(jni);
  const ThreadAccounts accounts(jni);
  const jlong own_id = jvm::ThreadReader(jni).id(
      jni, jni.call_static(jni.find_class("java/lang/Thread"), "currentThread", "()Ljava/lang/Thread;"));
  const Millis interval{wire::number_at(session.request(), "interval_millis")};
  std::unordered_map<jlong, Usage> before;
  for (const Usage& usage : accounts.read()) before[usage.id] = usage;
  auto then = Clock::now();
  auto cpu_then = platform::process_cpu_time();
  session.send({{"type", "ready"}});
  // The first view comes soon.
  for (Millis wait = std::min(interval, Millis(300)); session.wait(wait); wait = interval) {
    std::vector<Usage> usages = accounts.read();
    const auto now = Clock::now();
    const double seconds = in_seconds(now - std::exchange(then, now));
    const auto cpu_now = platform::process_cpu_time();
    std::erase_if(usages, [&](const Usage& usage) { return usage.id == own_id; });
    std::unordered_map<jlong, Usage> last = std::exchange(before, {});
    for (Usage& usage : usages) {
      const Usage earlier = last[usage.id];
      before[usage.id] = usage;
      if (usage.cpu_nanos >= 0) usage.cpu_nanos = std::max<jlong>(usage.cpu_nanos - earlier.cpu_nanos, 0);
      if (usage.bytes >= 0) usage.bytes = std::max<jlong>(usage.bytes - earlier.bytes, 0);
    }
    json::object sample{{"type", "top"},
                        {"seconds", seconds},
                        {"process_cpu_percent", 100 * in_seconds(cpu_now - std::exchange(cpu_then, cpu_now)) / seconds},
                        {"thread_count", usages.size()}};
    add_heap(jni, sample);
    sample["threads"] = accounts.describe(
        busiest(std::move(usages), static_cast<std::size_t>(wire::number_at(session.request(), "rows"))), seconds);
    session.send(sample);
  }
}

}  // namespace inject::agent
