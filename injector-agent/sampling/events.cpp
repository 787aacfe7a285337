#include "jvm/events.hpp"

#include "jvm/threads.hpp"
#include "sampling/commands.hpp"
#include "session/hit_queue.hpp"

namespace inject::agent {
namespace {

class EventLog : public jvm::Listener {
 public:
  EventLog(Session& session, const jvm::Jvmti& jvmti)
      : queue(session.request()), jvmti_(jvmti), threads_(session.jni()) {}

  // The JVM tells of a class again for each loader that asks for it, so those that are known have a tag.
  void mark_known(jclass type) const { jvmti_.check(jvmti_->SetTag(type, 1), "SetTag"); }

  void on_class_loaded(const jvm::Jni& jni, jthread thread, jclass type) override {
    if (jlong tag = 0; jvmti_->GetTag(type, &tag) == JVMTI_ERROR_NONE && tag != 0) return;
    mark_known(type);
    jobject loader = jvmti_.loader(type);
    json::object record = start("class_load", jni, thread);
    record["class"] = jvmti_.name(type);
    record["loader_class"] = loader == nullptr ? "bootstrap" : jvmti_.name(jni->GetObjectClass(loader));
    add(record);
  }

  void on_thread(const jvm::Jni& jni, jthread thread, bool starts) override {
    add(start(starts ? "thread_start" : "thread_end", jni, thread));
  }

  void on_collection(bool starts) override {
    const auto now = Clock::now();
    const auto began = pause_began_.exchange(starts ? now : Clock::time_point{});
    if (starts || began == Clock::time_point{}) return;
    add({{"type", "event"},
         {"event", "gc"},
         {"epoch_millis", epoch_millis()},
         {"nanos", std::chrono::nanoseconds(now - began).count()}});
  }

  HitQueue queue;
  std::atomic<std::int64_t> dropped = 0;

 private:
  json::object start(const char* event, const jvm::Jni& jni, jthread thread) const {
    return {{"type", "event"},
            {"event", event},
            {"epoch_millis", epoch_millis()},
            {"thread", threads_.name(jni, thread)},
            {"thread_id", threads_.id(jni, thread)}};
  }

  void add(const json::object& record) { dropped += queue.add(record) ? 0 : 1; }

  const jvm::Jvmti& jvmti_;
  jvm::ThreadReader threads_;
  std::atomic<Clock::time_point> pause_began_{};
};

}  // namespace

void send_events(Session& session) {
  const jvm::Jni& jni = session.jni();
  const json::object& request = session.request();
  const jvm::Jvmti jvmti(jni);
  jvmtiCapabilities capabilities{};
  capabilities.can_generate_garbage_collection_events = 1;
  capabilities.can_tag_objects = 1;
  jvmti.require(capabilities);
  EventLog log(session, jvmti);
  std::vector<jvmtiEvent> wanted;
  if (wire::flag_at(request, "threads"))
    wanted.insert(wanted.end(), {JVMTI_EVENT_THREAD_START, JVMTI_EVENT_THREAD_END});
  if (wire::flag_at(request, "gc"))
    wanted.insert(wanted.end(), {JVMTI_EVENT_GARBAGE_COLLECTION_START, JVMTI_EVENT_GARBAGE_COLLECTION_FINISH});
  if (wire::flag_at(request, "classes")) {
    const jvm::LocalFrame frame(jni);
    for (jclass type : jvmti.loaded_classes(jni)) log.mark_known(type);
    wanted.push_back(JVMTI_EVENT_CLASS_LOAD);
  }
  jvm::Events events(jvmti, log, std::move(wanted));
  keep_running(session, {[&] { return log.queue.has_all_wanted(); }, [] {}, [&] { log.queue.send(session); },
                         [&] { events.stop(); }});
  log.queue.send(session);
  session.send({{"type", "end"}, {"hits", log.queue.added()}, {"dropped", log.dropped + events.lost()}});
}

}  // namespace inject::agent
