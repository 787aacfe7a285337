// The command sets VirtualMachine, ClassLoaderReference and ModuleReference.
#include <algorithm>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "debug/call.hpp"

namespace inject::debug {
namespace {

void send_version(Call& call) {
  const MachineFacts& facts = call.facts;
  call.out.text("inject-agent, on " + facts.name + " " + facts.version);
  facts.release > 8 ? call.out.int32(facts.release).int32(0) : call.out.int32(1).int32(8);
  call.out.text(facts.version).text(facts.name);
}

// The classes that a debugger may know of, for which `write` adds anything.
void list_classes(Call& call, bool is_for_all, const std::function<void(Writer&, jclass, jint status)>& write) {
  Writer list;
  std::size_t count = 0;
  const std::vector<jclass> classes = call.jvmti.loaded_classes(call.jni);
  if (is_for_all) call.mirrors.expect(classes.size());
  for (jclass type : classes) {
    const jint status = call.jvmti.status(type);
    const std::size_t before = list.data().size();
    if ((status & (JVMTI_CLASS_STATUS_PREPARED | JVMTI_CLASS_STATUS_ARRAY)) != 0)
      write(list, type, status % JVMTI_CLASS_STATUS_ARRAY);
    count += list.data().size() > before ? 1U : 0U;
  }
  call.out.int32(count).raw(list.data());
}

void send_classes_by_signature(Call& call) {
  const std::string wanted = call.in.modified_utf8();
  list_classes(call, false, [&](Writer& out, jclass type, jint status) {
    if (call.jvmti.signature(type) != wanted) return;
    call.mirrors.write_type(call.jni, out, type);
    out.int32(status);
  });
}

template <bool WithGeneric>
void send_all_classes(Call& call) {
  list_classes(call, true, [&](Writer& out, jclass type, jint status) {
    const TypeMirror& mirror = call.mirrors.mirror_of(call.jni, type);
    out.byte(mirror.tag).id(mirror.id).text(mirror.signature);
    if (WithGeneric) out.text(mirror.generic_signature);
    out.int32(status);
  });
}

void send_ids(Call& call, const std::vector<jobject>& objects) {
  call.jni.expect_references(static_cast<jint>(objects.size()));
  call.out.int32(objects.size());
  for (jobject each : objects) call.write_id(each);
}

void send_top_groups(Call& call) {
  jvm::JvmtiArray<jthreadGroup> groups(call.jvmti.get());
  check(call.jvmti->GetTopThreadGroups(&groups.count, &groups.elements));
  send_ids(call, groups.copy());
}

void send_modules(Call& call) {
  require(call.facts.release > 8, Error::not_implemented);
  jvm::JvmtiArray<jobject> modules(call.jvmti.get());
  check(call.jvmti->GetAllModules(&modules.count, &modules.elements));
  send_ids(call, modules.copy());
}

template <std::size_t Count>
void send_capabilities(Call& call) {
  // By their places in CapabilitiesNew: watching writes and reads, bytecodes, synthetic, redefining, instance filters,
  // source name filters, the constant pool, and forcing a return.
  constexpr std::array<std::size_t, 9> kHad{0, 1, 2, 3, 7, 11, 18, 19, 20};
  for (std::size_t index = 0; index < Count; ++index) call.out.byte(std::ranges::count(kHad, index));
}

void send_class_paths(Call& call) {
  call.out.text(call.facts.directory);
  for (const auto* paths : {&call.facts.class_path, &call.facts.boot_class_path}) {
    call.out.int32(paths->size());
    for (const std::string& path : *paths) call.out.text(path);
  }
}

void dispose_objects(Call& call) {
  for (std::size_t left = call.in.count(); left > 0; --left) {
    const auto id = call.in.id<ObjectId>();
    call.mirrors.dispose(call.jni, id, call.in.int32());
  }
}

void redefine_classes(Call& call) {
  std::vector<std::pair<ObjectId, std::string_view>> classes;
  for (std::size_t left = call.in.count(); left > 0; --left) {
    const auto id = call.in.id<ObjectId>();
    require(std::ranges::count(classes, id, &decltype(classes)::value_type::first) == 0, Error::illegal_argument);
    call.mirrors.type(call.jni, id);
    call.jni.expect_references(0);
    classes.emplace_back(id, call.in.bytes());
  }
  call.preparer.redefine(classes);
}

void send_visible_classes(Call& call) {
  jvm::JvmtiArray<jclass> classes(call.jvmti.get());
  check(call.jvmti->GetClassLoaderClasses(call.object('l', Error::invalid_class_loader), &classes.count,
                                          &classes.elements));
  call.jni.expect_references(classes.count);
  call.out.int32(classes.count);
  for (jclass type : classes.copy()) call.mirrors.write_type(call.jni, call.out, type);
}

template <bool IsName>
void send_of_module(Call& call) {
  jobject module = call.object();
  jvm::ObjectReader objects(call.jni, call.jvmti);
  require(objects.is(module, "java.lang.Module"), Error::invalid_module);
  IsName ? static_cast<void>(call.out.text(objects.text(objects.object(module, "name"))))
         : call.write_id(objects.object(module, "loader"));
}

constexpr auto kMachineCommands = std::to_array<CommandEntry>({
    {1, 1, send_version},
    {1, 2, send_classes_by_signature},
    {1, 3, send_all_classes<false>},
    {1, 4, [](Call& call) { send_ids(call, call.debugger.threads.all(call.jni)); }},
    {1, 5, send_top_groups},
    {1, 6, [](Call& call) { call.then = Call::Then::disconnect; }},
    {1, 7, [](Call& call) { call.out.int32(8).int32(8).int32(8).int32(8).int32(8); }},
    {1, 8, [](Call& call) { call.debugger.threads.suspend_all(call.jni); }},
    {1, 9, [](Call& call) { call.debugger.threads.resume_all(); }},
    {1, 10,
     [](Call&) {
       throw Refusal(Error::not_implemented, "the debugger asked to end the JVM, which this tool never does");
     }},
    {1, 11, [](Call& call) { call.write_id(call.jni.new_string(call.in.modified_utf8())); }},
    {1, 12, send_capabilities<7>},
    {1, 13, send_class_paths},
    {1, 14, dispose_objects},
    {1, 15, [](Call& call) { call.then = Call::Then::hold_events; }},
    {1, 16, [](Call& call) { call.then = Call::Then::release_events; }},
    {1, 17, send_capabilities<32>},
    {1, 18, redefine_classes},
    {1, 19, [](Call& call) { call.in.bytes(); }},  // steps go by Java's lines in any stratum
    {1, 20, send_all_classes<true>},
    {1, 22, send_modules},
    {14, 1, send_visible_classes},
    {18, 1, send_of_module<true>},
    {18, 2, send_of_module<false>},
});

}  // namespace

std::span<const CommandEntry> machine_commands() { return kMachineCommands; }

MachineFacts MachineFacts::read(const Jni& jni) {
  const auto property = [&](const char* key) { return jni.system_property(key).value_or(""); };
  const auto paths = [&](const char* key) {
    const std::string whole = property(key);
    const auto parts = split(whole, property("path.separator"));
    return std::vector<std::string>(parts.begin(), parts.end());
  };
  return {parse_number<int>(property("java.specification.version")).value_or(8),
          property("java.version"),
          property("java.vm.name"),
          property("user.dir"),
          paths("java.class.path"),
          paths("sun.boot.class.path")};
}

}  // namespace inject::debug
