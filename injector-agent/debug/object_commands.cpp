// The commands that read, change and call objects, arrays and static members.
#include <algorithm>

#include "classfile/java_types.hpp"
#include "debug/call.hpp"

namespace inject::debug {
namespace {

bool is_static(const HeldField& field) { return (field.facts.access & classfile::kStatic) != 0; }

// `object` is null if only a static field will do.
HeldField next_field(Call& call, jobject object) {
  const HeldField field = call.mirrors.field(call.jni, call.in.id<MemberId>());
  require(is_static(field) || (object != nullptr && call.jni->IsInstanceOf(object, field.type) == JNI_TRUE),
          Error::invalid_field);
  return field;
}

jobject next_holder(Call& call, bool is_object) { return is_object ? call.object() : (call.type(), nullptr); }

template <bool OfObject>
void get_fields(Call& call) {
  jobject object = next_holder(call, OfObject);
  const jvm::ObjectReader objects(call.jni, call.jvmti);
  const std::size_t count = call.in.count();
  call.out.int32(count);
  for (std::size_t index = 0; index < count; ++index) {
    const jvm::LocalFrame frame(call.jni, 8);
    const HeldField field = next_field(call, object);
    call.write(is_static(field) ? objects.read_static(field.type, field.facts) : objects.read(object, field.facts));
  }
}

template <bool OfObject>
void set_fields(Call& call) {
  jobject object = next_holder(call, OfObject);
  for (std::size_t left = call.in.count(); left > 0; --left) {
    const jvm::LocalFrame frame(call.jni, 8);
    const HeldField field = next_field(call, object);
    const Value value = read_untagged(call.jni, call.mirrors, call.in, field.facts.descriptor);
    require_assignable(call.jni, call.jvmti, value, field.facts.descriptor, field.type);
    store_field(call.jni, is_static(field) ? nullptr : object, field, value);
  }
}

// The stopped thread runs it, and replies.
template <Invocation::Kind Kind>
void begin_invocation(Call& call) {
  using enum Invocation::Kind;
  constexpr int kSingleThreaded = 1;
  constexpr int kNotVirtual = 2;
  jobject receiver = Kind == of_object ? call.object() : nullptr;
  const ObjectId named_first = Kind == of_object ? ObjectId::null : call.type().mirror.id;
  const std::shared_ptr<Thread> thread = call.thread();
  if (Kind == of_object) call.type();
  const auto id = call.in.id<MemberId>();
  const classfile::Reference method = call.mirrors.method(id);
  jclass declarer = call.mirrors.type(call.jni, Mirrors::declarer(id)).type;
  require(Kind == constructor ? method.name == "<init>" && Mirrors::declarer(id) == named_first
                              : !method.name.starts_with('<'),
          Error::invalid_method);
  require(receiver == nullptr || call.jni->IsInstanceOf(receiver, declarer) == JNI_TRUE, Error::invalid_method);
  Invocation invocation{call.packet, Kind, false, method, {call.jni.env(), declarer}, {call.jni.env(), receiver}, {}};
  const std::vector<std::string> parameters = classfile::parameter_signatures(method.descriptor);
  require(call.in.count() == parameters.size(), Error::illegal_argument);
  for (const std::string& parameter : parameters) {
    const jvm::LocalFrame frame(call.jni, 8);
    const Value value = read_tagged(call.jni, call.mirrors, call.in, parameter);
    require_assignable(call.jni, call.jvmti, value, parameter, declarer);
    invocation.arguments.emplace_back(call.jni, value);
  }
  const int options = call.in.int32();
  if (Kind == of_object && (options & kNotVirtual) != 0) invocation.kind = not_virtual;
  const auto is_it_and_static = [&](const jvm::MethodFacts& each) {
    return each.name == method.name && each.descriptor == method.descriptor && (each.access & classfile::kStatic) != 0;
  };
  if (Kind == of_object && std::ranges::any_of(call.jvmti.methods(declarer), is_it_and_static))
    invocation.kind = of_class;
  const bool is_alone = invocation.is_alone = (options & kSingleThreaded) != 0;

  require(thread->stops.empty() || (!thread->stops.back().invocation && !thread->stops.back().is_invoking),
          Error::already_invoking);
  require(thread->is_waiting() && thread->suspensions > 0, Error::invalid_thread);
  thread->stops.back().invocation = std::move(invocation);
  is_alone ? call.debugger.threads.resume(thread) : call.debugger.threads.resume_all();
  call.then = Call::Then::reply_later;
}

void make_array(Call& call) {
  const HeldType held = call.type();
  const jint length = call.in.int32();
  require(held.mirror.tag == TypeTag::of_array, Error::invalid_array);
  require(length >= 0, Error::invalid_length);
  jobject array = nullptr;
  {
    const Unlocked unlocked;
    const Jni& jni = call.jni;
    array = jni.call_static(
        jni.find_class("java/lang/reflect/Array"), "newArray", "(Ljava/lang/Class;I)Ljava/lang/Object;",
        jni.call_virtual(held.type, "java/lang/Class", "getComponentType", "()Ljava/lang/Class;"), length);
  }
  call.debugger.require_connected();
  call.write(Value::of(array));
}

struct Region {
  jobject array;
  std::string element;  // its descriptor
  jint first;
  jint count;
};

Region next_region(Call& call) {
  jobject array = call.object('[', Error::invalid_array);
  const jint length = call.jni->GetArrayLength(static_cast<jarray>(array));
  Region region{array, call.jvmti.signature(call.jni->GetObjectClass(array)).substr(1), call.in.int32(),
                call.in.int32()};
  require(region.first >= 0 && region.first <= length, Error::invalid_index);
  if (region.count == -1) region.count = length - region.first;
  require(region.count >= 0 && region.count <= length - region.first, Error::invalid_length);
  return region;
}

void get_elements(Call& call) {
  const auto [array, element, first, count] = next_region(call);
  jvm::ObjectReader objects(call.jni, call.jvmti);
  call.out.byte(element[0]).int32(count);
  for (jint index = first; index < first + count && call.out.data().size() <= wire::jdwp::kMaxPacketBytes; ++index) {
    const Value value = objects.element(array, index);
    write_value(call.jni, call.mirrors, call.out, value, false);
    if (value.kind == 'L') call.jni->DeleteLocalRef(value.raw.l);
  }
}

void set_elements(Call& call) {
  const auto [array, element, first, count] = next_region(call);
  for (jint index = first; index < first + count; ++index) {
    const jvm::LocalFrame frame(call.jni, 4);
    store_element(call.jni, array, index, read_untagged(call.jni, call.mirrors, call.in, element));
  }
}

void send_string(Call& call) {
  call.out.text(
      call.jni.text(static_cast<jstring>(call.object('s', Error::invalid_string)), wire::jdwp::kMaxPacketBytes + 1));
}

constexpr auto kObjectCommands = std::to_array<CommandEntry>({
    {2, 6, get_fields<false>},
    {3, 2, set_fields<false>},
    {3, 3, begin_invocation<Invocation::Kind::of_class>},
    {3, 4, begin_invocation<Invocation::Kind::constructor>},
    {4, 1, make_array},
    {5, 1, begin_invocation<Invocation::Kind::of_class>},
    {9, 1, [](Call& call) { call.mirrors.write_type(call.jni, call.out, call.jni->GetObjectClass(call.object())); }},
    {9, 2, get_fields<true>},
    {9, 3, set_fields<true>},
    {9, 6, begin_invocation<Invocation::Kind::of_object>},
    {9, 7, [](Call& call) { call.mirrors.pin(call.jni, call.in.id<ObjectId>(), true); }},
    {9, 8, [](Call& call) { call.mirrors.pin(call.jni, call.in.id<ObjectId>(), false); }},
    {9, 9, [](Call& call) { call.out.byte(call.mirrors.find(call.jni, call.in.id<ObjectId>()) == nullptr); }},
    {10, 1, send_string},
    {13, 1,
     [](Call& call) {
       call.out.int32(call.jni->GetArrayLength(static_cast<jarray>(call.object('[', Error::invalid_array))));
     }},
    {13, 2, get_elements},
    {13, 3, set_elements},
});

}  // namespace

std::span<const CommandEntry> object_commands() { return kObjectCommands; }

}  // namespace inject::debug
