// The command sets that describe classes: ReferenceType, Method and ClassObjectReference.
#include <algorithm>

#include "classfile/java_types.hpp"
#include "classfile/variables.hpp"
#include "debug/call.hpp"
#include "jvm/stacks.hpp"

namespace inject::debug {
namespace {

// JDWP's own mark for what is synthetic.
std::uint32_t with_synthetic_mark(jint access) {
  return static_cast<std::uint32_t>(access) | ((access & classfile::kSynthetic) != 0 ? 0xF0000000 : 0);
}

template <bool WithGeneric>
void send_signature(Call& call) {
  const TypeMirror& mirror = call.type().mirror;
  call.out.text(mirror.signature);
  if (WithGeneric) call.out.text(mirror.generic_signature);
}

template <bool WithGeneric>
void send_fields(Call& call) {
  const HeldType held = call.type();
  const auto& fields = call.mirrors.fields(held);
  call.out.int32(fields.size());
  for (std::size_t index = 0; index < fields.size(); ++index) {
    jvm::JvmtiArray<char> generic(call.jvmti.get());
    check(call.jvmti->GetFieldName(held.type, fields[index].id, nullptr, nullptr, &generic.elements));
    call.out.id(Mirrors::field_id(held.mirror, index)).text(fields[index].name).text(fields[index].descriptor);
    if (WithGeneric) call.out.text(generic.text());
    call.out.int32(with_synthetic_mark(fields[index].access));
  }
}

// A late agent is not told their order, and jdb takes the first method that has a line. So lambdas come last.
template <bool WithGeneric>
void send_methods(Call& call) {
  const HeldType held = call.type();
  std::multimap<std::pair<bool, int>, jvm::MethodFacts> methods;
  if (held.mirror.signature.starts_with('L')) {
    require(call.jvmti.is_linked(held.type), Error::class_not_prepared);
    for (jvm::MethodFacts& method : call.jvmti.methods(held.type)) {
      const std::pair order{(method.access & classfile::kSynthetic) != 0,
                            line_at(jvm::lines_of(call.jvmti, method.id), 0)};
      methods.emplace(order, std::move(method));
    }
  }
  call.out.int32(methods.size());
  for (const auto& [order, method] : methods) {
    jvm::JvmtiArray<char> generic(call.jvmti.get());
    check(call.jvmti->GetMethodName(method.id, nullptr, nullptr, &generic.elements));
    call.out.id(Mirrors::method_id(held.mirror, method.name, method.descriptor))
        .text(method.name)
        .text(method.descriptor);
    if (WithGeneric) call.out.text(generic.text());
    call.out.int32(with_synthetic_mark(method.access));
  }
}

void send_source_name(Call& call) {
  jvm::JvmtiArray<char> text(call.jvmti.get());
  check(call.jvmti->GetSourceFileName(call.type().type, &text.elements));
  call.out.text(text.text());
}

void send_nested_types(Call& call) {
  const HeldType held = call.type();
  const std::string start = held.mirror.signature.substr(0, held.mirror.signature.size() - 1) + "$";
  jobject loader = call.jvmti.loader(held.type);
  std::vector<jclass> nested = call.jvmti.loaded_classes(call.jni);
  std::erase_if(nested, [&](jclass each) {
    const jvm::LocalFrame frame(call.jni, 4);
    const std::string signature = call.jvmti.signature(each);
    return !signature.starts_with(start) || signature.find('$', start.size()) != std::string::npos ||
           call.jni->IsSameObject(call.jvmti.loader(each), loader) == JNI_FALSE;
  });
  call.out.int32(nested.size());
  for (jclass each : nested) call.mirrors.write_type(call.jni, call.out, each);
}

void send_interfaces(Call& call) {
  jvm::JvmtiArray<jclass> interfaces(call.jvmti.get());
  check(call.jvmti->GetImplementedInterfaces(call.type().type, &interfaces.count, &interfaces.elements));
  call.jni.expect_references(interfaces.count);
  call.out.int32(interfaces.count);
  for (jclass each : interfaces.copy()) call.out.id(call.mirrors.mirror_of(call.jni, each).id);
}

void send_file_version(Call& call) {
  jint minor = 0;
  jint major = 0;
  check(call.jvmti->GetClassVersionNumbers(call.type().type, &minor, &major));
  call.out.int32(major).int32(minor);
}

void send_constant_pool(Call& call) {
  const classfile::ClassFile* file = call.preparer.base(call.type().mirror.id);
  require(file != nullptr, Error::absent_information);
  ByteWriter writer;
  file->pool.write(writer);
  const std::string pool = writer.finish();
  call.out.int32(ByteReader(pool, classfile::kClassFile).u2())
      .int32(pool.size() - 2)
      .raw(std::string_view(pool).substr(2));
}

void send_module(Call& call) {
  require(call.facts.release > 8, Error::not_implemented);
  call.write_id(jvm::ObjectReader(call.jni, call.jvmti).object(call.type().type, "module"));
}

void send_superclass(Call& call) {
  jclass above = call.jni->GetSuperclass(call.type().type);
  call.out.id(above == nullptr ? ObjectId::null : call.mirrors.mirror_of(call.jni, above).id);
}

// A class that cannot be read has never been woven either, so the JVM's own answers are the original's.
jmethodID live_method(Call& call, MemberId id) {
  const classfile::Reference& wanted = call.mirrors.method(id);
  for (const jvm::MethodFacts& each : call.jvmti.methods(call.mirrors.type(call.jni, Mirrors::declarer(id)).type)) {
    if (each.name != wanted.name || each.descriptor != wanted.descriptor) continue;
    require((each.access & classfile::kNative) == 0, Error::native_method);
    return each.id;
  }
  throw Refusal(Error::invalid_method);
}

void send_line_table(Call& call) {
  const MemberId id = call.method();
  jmethodID live = live_method(call, id);
  jlocation first = 0;
  jlocation last = -1;
  std::vector<classfile::Line> lines;
  jclass type = call.mirrors.type(call.jni, Mirrors::declarer(id)).type;
  if (const auto original =
          agent::Installation::is_probed(call.jni.env(), type) ? call.preparer.original(id) : std::nullopt) {
    last = std::ssize(original->code.bytecode) - 1;
    lines = lines_of(original->file, original->code);
  } else {
    check(call.jvmti->GetMethodLocation(live, &first, &last));
    lines = jvm::lines_of(call.jvmti, live);
  }
  call.out.id(first).id(last).int32(lines.size());
  for (const auto& [start, number] : lines) call.out.id(start).int32(number);
}

template <bool WithGeneric>
void send_variable_table(Call& call) {
  const MemberId id = call.method();
  live_method(call, id);
  const auto original = call.preparer.original(id);
  const auto variables = original ? listed_variables(original->file, original->method, original->code)
                                  : std::vector<classfile::Variable>{};
  // A static method with no variables has an empty table, which HotSpot does not keep.
  require(original && (!variables.empty() || original->code.max_locals == 0), Error::absent_information);
  std::size_t argument_slots = 0;
  for (const auto& parameter : parameters_of(original->file, original->method))
    argument_slots += classfile::Type::of(parameter.descriptor).slots();
  call.out.int32(argument_slots).int32(variables.size());
  for (const classfile::Variable& each : variables) {
    call.out.id(each.start).text(each.name.value_or("")).text(each.descriptor);
    if (WithGeneric) call.out.text(each.generic_signature.value_or(""));
    call.out.int32(each.length).int32(each.slot);
  }
}

void send_bytecodes(Call& call) {
  const auto original = call.preparer.original(call.method());
  const std::string bytes = original ? original->code.bytecode : "";
  call.out.int32(bytes.size()).raw(bytes);
}

constexpr auto kTypeCommands = std::to_array<CommandEntry>({
    {2, 1, send_signature<false>},
    {2, 2, [](Call& call) { call.write_id(call.jvmti.loader(call.type().type)); }},
    {2, 3, [](Call& call) { call.out.int32(call.jvmti.modifiers(call.type().type)); }},
    {2, 4, send_fields<false>},
    {2, 5, send_methods<false>},
    {2, 7, send_source_name},
    {2, 8, send_nested_types},
    {2, 9, [](Call& call) { call.out.int32(call.jvmti.status(call.type().type) % JVMTI_CLASS_STATUS_ARRAY); }},
    {2, 10, send_interfaces},
    {2, 11, [](Call& call) { call.write_id(call.type().type); }},
    {2, 13, send_signature<true>},
    {2, 14, send_fields<true>},
    {2, 15, send_methods<true>},
    {2, 17, send_file_version},
    {2, 18, send_constant_pool},
    {2, 19, send_module},
    {3, 1, send_superclass},
    {6, 1, send_line_table},
    {6, 2, send_variable_table<false>},
    {6, 3, send_bytecodes},
    {6, 4, [](Call& call) { call.out.byte((call.type(), call.in.id<MemberId>() == MemberId::obsolete)); }},
    {6, 5, send_variable_table<true>},
    {17, 1, [](Call& call) { call.mirrors.write_type(call.jni, call.out, call.type().type); }},
});

}  // namespace

std::span<const CommandEntry> type_commands() { return kTypeCommands; }

}  // namespace inject::debug
