#include "inspect/instances.hpp"

#include <algorithm>

#include "inspect/class_catalogue.hpp"
#include "inspect/values/value_renderer.hpp"

namespace inject::agent {
namespace {

constexpr jlong kExampleTag = -1;

struct Census {
  struct Kind {
    std::size_t index;  // in the catalogue
    std::int64_t count = 0;
    std::int64_t bytes = 0;
  };

  std::vector<Kind> kinds;  // a class's tag is its place here, from 1
  std::int64_t examples_left = 0;
};

// Only the classes and the examples are tagged: a tag on every object would take gigabytes.
jint JNICALL count_object(jlong class_tag, jlong size, jlong* tag, jint /*length*/, void* data) noexcept {
  auto& census = *static_cast<Census*>(data);
  if (class_tag <= 0) return 0;
  Census::Kind& kind = census.kinds[static_cast<std::size_t>(class_tag - 1)];
  ++kind.count;
  kind.bytes += size;
  if (*tag == 0 && census.examples_left > 0) {
    *tag = kExampleTag;
    --census.examples_left;
  }
  return 0;
}

bool is_below_picked(const jvm::Jni& jni, const ClassCatalogue& catalogue, std::size_t index) {
  return std::ranges::any_of(catalogue.picked, [&](jclass picked) {
    return jni->IsAssignableFrom(catalogue.type(index), picked) == JNI_TRUE;
  });
}

}  // namespace

void send_subtypes(Session& session) {
  ClassCatalogue catalogue(session);
  catalogue.pick_requested();
  for (std::size_t index = 0; index < catalogue.names().size(); ++index) {
    if (is_below_picked(session.jni(), catalogue, index))
      session.send({{"type", "subtype"}, {"class", catalogue.names()[index]}});
  }
}

void send_instances(Session& session) {
  const jvm::Jni& jni = session.jni();
  ClassCatalogue catalogue(session);
  catalogue.pick_requested();
  const jvm::Jvmti& jvmti = catalogue.jvmti;  // its tags go with it
  jvmtiCapabilities capabilities{};
  capabilities.can_tag_objects = 1;
  jvmti.require(capabilities);
  Census census{{}, wire::number_at(session.request(), "examples")};
  for (std::size_t index = 0; index < catalogue.names().size(); ++index) {
    if (!is_below_picked(jni, catalogue, index)) continue;
    census.kinds.push_back({index});
    jvmti.check(jvmti->SetTag(catalogue.type(index), std::ssize(census.kinds)), "SetTag");
  }

  session.check_wanted();
  const auto start = Clock::now();
  jvmti.check(jvmti->ForceGarbageCollection(), "ForceGarbageCollection");
  jvmtiHeapCallbacks callbacks{};
  callbacks.heap_iteration_callback = count_object;
  jvmti.check(jvmti->IterateThroughHeap(JVMTI_HEAP_FILTER_CLASS_UNTAGGED, nullptr, &callbacks, &census),
              "IterateThroughHeap");
  session.send({{"type", "pause"}, {"seconds", std::chrono::duration<double>(Clock::now() - start).count()}});

  std::ranges::stable_sort(census.kinds, std::greater(), &Census::Kind::bytes);
  for (const auto& [index, count, bytes] : census.kinds) {
    const auto is_it = [&, type = catalogue.type(index)](jclass picked) {
      return jni->IsSameObject(type, picked) == JNI_TRUE;
    };
    if (count == 0 && (census.kinds[0].count > 0 || std::ranges::none_of(catalogue.picked, is_it))) continue;
    const wire::LoadedClass entry = catalogue.describe(index);
    session.send({{"type", "instances"},
                  {"class", entry.name},
                  {"loader", catalogue.table.loader_of(entry)},
                  {"count", count},
                  {"bytes", bytes}});
  }
  jvm::JvmtiArray<jobject> examples(jvmti.get());
  jvmti.check(jvmti->GetObjectsWithTags(1, &kExampleTag, &examples.count, &examples.elements, nullptr),
              "GetObjectsWithTags");
  jni.checked(jni->EnsureLocalCapacity(examples.count + 64));
  ValueRenderer renderer(catalogue.objects, RenderLimits::from(session.request()));
  for (jobject example : examples.copy())
    session.send({{"type", "instance"}, {"value", renderer.render(jvm::Value::of(example))}});
}

}  // namespace inject::agent
