#include "inspect/instances.hpp"

#include <algorithm>
#include <set>

#include "inspect/class_catalogue.hpp"
#include "inspect/values/value_renderer.hpp"

namespace inject::agent {
namespace {

constexpr jlong kExampleTag = -1;

struct Census {
  struct Kind {
    jclass type;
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

// A class with its subtypes, or exactly an array class.
std::vector<jclass> requested_types(Session& session, ClassCatalogue& catalogue) {
  const jvm::Jni& jni = session.jni();
  const json::object& request = session.request();
  const std::string brackets = wire::text_at(request, "brackets");
  std::set<std::string> arrays;
  if (request.contains("primitive")) arrays.insert(wire::text_at(request, "primitive") + brackets);
  if (arrays.empty()) catalogue.pick_requested();
  for (const wire::LoadedClass& entry : catalogue.table.classes) arrays.insert(entry.name + brackets);
  std::vector<jclass> types = catalogue.jvmti.loaded_classes(jni);
  std::erase_if(types, [&](jclass type) {
    const auto is_above = [&](jclass picked) { return jni->IsAssignableFrom(type, picked) == JNI_TRUE; };
    return brackets.empty() ? std::ranges::none_of(catalogue.picked, is_above)
                            : !arrays.contains(catalogue.jvmti.name(type));
  });
  if (types.empty()) throw Failure(Exit::not_found, "the JVM has never made a " + *arrays.begin());
  return types;
}

}  // namespace

void send_subtypes(Session& session) {
  ClassCatalogue catalogue(session);
  for (jclass type : requested_types(session, catalogue))
    session.send({{"type", "subtype"}, {"class", catalogue.jvmti.name(type)}});
}

void send_instances(Session& session) {
  const jvm::Jni& jni = session.jni();
  ClassCatalogue catalogue(session);
  const jvm::Jvmti& jvmti = catalogue.jvmti;  // its tags go with it
  jvmtiCapabilities capabilities{};
  capabilities.can_tag_objects = 1;
  jvmti.require(capabilities);
  Census census{{}, wire::number_at(session.request(), "examples")};
  for (jclass type : requested_types(session, catalogue)) {
    census.kinds.push_back({type});
    jvmti.check(jvmti->SetTag(type, std::ssize(census.kinds)), "SetTag");
  }

  session.check_wanted();
  const auto start = Clock::now();
  jvmti.check(jvmti->ForceGarbageCollection(), "ForceGarbageCollection");
  jvmtiHeapCallbacks callbacks{};
  callbacks.heap_iteration_callback = count_object;
  jvmti.check(jvmti->IterateThroughHeap(JVMTI_HEAP_FILTER_CLASS_UNTAGGED, nullptr, &callbacks, &census),
              "IterateThroughHeap");
  session.send({{"type", "pause"}, {"seconds", in_seconds(Clock::now() - start)}});

  std::ranges::stable_sort(census.kinds, std::greater(), &Census::Kind::bytes);
  for (const auto& [type, count, bytes] : census.kinds) {
    if (count == 0 && type != census.kinds[0].type) break;
    const jvm::LocalFrame frame(jni);
    const std::uint32_t loader = catalogue.loader_number(jvmti.loader(type));
    session.send({{"type", "instances"},
                  {"class", jvmti.name(type)},
                  {"loader", catalogue.table.loaders[loader].label},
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
