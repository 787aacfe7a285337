#include "debug/preparer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "classfile/differences.hpp"
#include "classfile/java_types.hpp"
#include "classfile/swap_rules.hpp"
#include "hotswap/swap_batch.hpp"
#include "probes/weave/place_advice.hpp"
#include "wire/conversation.hpp"
#include "wire/java_names.hpp"

namespace inject::debug {
namespace {

using classfile::ClassFile;
using classfile::Code;
using classfile::Member;

constexpr std::size_t kMostClassesAtOnce = 2000;

void refuse_too_many(std::size_t count) {
  if (count > kMostClassesAtOnce)
    throw Failure(Exit::usage,
                  fmt::format("that would prepare {} classes, past the limit of {} at once", count, kMostClassesAtOnce),
                  "Give more of the name.");
}

}  // namespace

Preparer::Preparer(agent::Session& session, Debugger& debugger)
    : session_(session),
      jni_(session.jni()),
      debugger_(debugger),
      mirrors_(debugger.mirrors),
      probe_(session, debugger) {}

jvm::ClassLock Preparer::class_lock() const {
  return jvm::ClassLock([this] { debugger_.require_connected(); });
}

// JDK 8 calls a lambda's class modifiable, but can crash if it is.
bool Preparer::can_change(const HeldType& held) const {
  return held.mirror.signature.starts_with('L') && !wire::is_hidden_class(held.mirror.name()) &&
         debugger_.jvmti.is_linked(held.type) && debugger_.jvmti.is_modifiable(held.type);
}

Preparer::Loaded Preparer::loaded_classes() const {
  const jvm::Jvmti& jvmti = debugger_.jvmti;
  Loaded loaded;
  for (jclass type : jvmti.loaded_classes(jni_)) {
    if (!jvmti.is_linked(type)) continue;
    if (std::string name = jvmti.name(type); !wire::is_hidden_class(name)) loaded.emplace_back(type, std::move(name));
  }
  return loaded;
}

const ClassFile* Preparer::base(ObjectId type) {
  const jvm::LocalFrame frame(jni_);
  const HeldType held = mirrors_.type(jni_, type);
  const jint version = mirrors_.version_of(jni_, held.type);
  if (held.mirror.base_version == version || !can_change(held)) return held.mirror.base.get();
  std::optional<std::string> bytes;
  {
    const Unlocked unlocked;
    const jvm::ClassLock lock = class_lock();
    bytes = agent::Installation::hook(lock, jni_)
                .read(lock, jni_, {&held.type, 1}, {wire::flag_at(session_.request(), "unverified"), false})[0];
  }
  debugger_.require_connected();
  const auto before =
      std::exchange(held.mirror.base, bytes ? std::make_unique<ClassFile>(ClassFile::parse(*bytes)) : nullptr);
  held.mirror.base_version = version;
  if (before && bytes && !classfile::differences(*before, *held.mirror.base).none()) note_swap(held.mirror);
  return held.mirror.base.get();
}

// As JDWP has it, a class that is redefined loses its breakpoints.
void Preparer::note_swap(TypeMirror& mirror) {
  mirror.was_swapped = true;
  debugger_.threads.forget_frames();
  debugger_.requests.have_changed = true;
  const auto lost = std::erase_if(debugger_.requests.all, [&](const auto& each) {
    return each.second.location && each.second.location->type == mirror.id;
  });
  if (lost > 0) debugger_.note(mirror.name() + " has been swapped, so its breakpoints are gone; set them again");
  const auto members = by_key(*mirror.base, mirror.base->methods);
  for (const auto& [slot, method] : debugger_.gates.methods) {
    if (Mirrors::declarer(method->id) != mirror.id) continue;
    const auto found = members.find(method->member.name + ":" + method->member.descriptor);
    method->is_outdated = found == members.end() || behaviour_of(*mirror.base, *found->second) != method->behaviour;
  }
}

std::optional<Preparer::Original> Preparer::original(MemberId method) {
  if (method == MemberId::obsolete) return std::nullopt;
  const classfile::Reference wanted = mirrors_.method(method);
  const ClassFile* file = base(Mirrors::declarer(method));
  if (file == nullptr) return std::nullopt;
  const jvm::LocalFrame frame(jni_, 4);
  for (const Member& each : file->methods) {
    if (!file->pool.is(each.name, wanted.name) || !file->pool.is(each.descriptor, wanted.descriptor)) continue;
    if (auto code = Code::of(*file, each))
      return Original{*file, each, std::move(*code), mirrors_.type(jni_, Mirrors::declarer(method)).mirror.was_swapped};
  }
  return std::nullopt;
}

Wishes& Preparer::wishes_for(ObjectId type, std::set<ObjectId>& changed) {
  const auto [entry, is_new] = probe_.wishes.try_emplace(type);
  if (is_new) changed.insert(type);
  return entry->second;
}

// Returns those that the JVM refused.
std::set<ObjectId> Preparer::retransform(const std::set<ObjectId>& types) {
  const jvm::LocalFrame frame(jni_);
  jni_.expect_references(static_cast<jint>(types.size()));
  std::vector<jclass> classes;
  std::vector<jint> versions;
  for (const ObjectId id : types) {
    if (mirrors_.find(jni_, id) == nullptr || base(id) == nullptr) continue;
    classes.push_back(mirrors_.type(jni_, id).type);
    versions.push_back(mirrors_.version_of(jni_, classes.back()));
  }
  if (classes.empty()) return {};
  {
    const Unlocked unlocked;
    if (!jvm::ClassHook::has_changed_a_class()) session_.send({{"type", "first_change"}});
    const jvm::ClassLock lock = class_lock();
    if (!installation_) installation_.emplace(session_, probe_, lock);
    installation_->apply(lock, classes);
  }
  debugger_.require_connected();
  std::set<ObjectId> refused;
  for (std::size_t index = 0; index < classes.size(); ++index) {
    TypeMirror& mirror = mirrors_.mirror_of(jni_, classes[index]);
    const jint version = mirrors_.version_of(jni_, classes[index]);
    if (version == versions[index]) refused.insert(mirror.id);
    if (version == mirror.base_version + 1) probe_.wishes[mirror.id].version = mirror.base_version = version;
  }
  return refused;
}

void Preparer::apply(const std::set<ObjectId>& changed) {
  refuse_too_many(changed.size());
  // Code that was optimised may rely on more of a variable's type than its table says.
  if (const std::set<ObjectId> refused = retransform(changed); !refused.empty()) {
    probe_.take_notes();
    for (const ObjectId type : refused) probe_.wishes[type].changes_objects = false;
    for (const ObjectId type : retransform(refused)) {
      probe_.wishes.erase(type);
      for (const auto& [slot, method] : debugger_.gates.methods)
        method->is_outdated |= Mirrors::declarer(method->id) == type && method->words.empty();
    }
  }
  std::set<ObjectId> stale = debugger_.gates.refresh(jni_);
  retransform(stale);
  for (const auto& [subject, why] : probe_.take_notes()) debugger_.note(subject + ": " + why);
}

void Preparer::decompile(ObjectId type) {
  if (probe_.wishes.contains(type)) apply({type});
}

std::size_t Preparer::prepare_patterns() {
  const jvm::LocalFrame frame(jni_);
  std::set<ObjectId> changed;
  for (const auto& [type, name] : loaded_classes()) {
    if (debugger_.fits_patterns(name)) wishes_for(mirrors_.mirror_of(jni_, type).id, changed).tracks_all_calls = true;
  }
  apply(changed);
  return changed.size();
}

void Preparer::wish_for_breakpoint(const Location& location, std::set<ObjectId>& changed) {
  require(Mirrors::declarer(location.method) == location.type, Error::invalid_method);
  const auto found = original(location.method);
  if (!found)
    throw Refusal(Error::not_implemented, "there can be no breakpoint in " +
                                              mirrors_.type(jni_, location.type).mirror.name() +
                                              ", as the JVM withholds its code");
  require(std::ranges::any_of(decode(found->code), [&](const auto& each) { return each.pc == location.index; }),
          Error::invalid_location);
  const auto pc = static_cast<classfile::Pc>(location.index);
  const auto [entry, is_new] = wishes_for(location.type, changed).detailed.try_emplace(location.method);
  const auto lacks_it = [&](const auto& each) {
    return each.second->id == location.method && each.second->detail.only_breakpoints;
  };
  const bool is_unusual =
      pc != 0 && std::ranges::count(lines_of(found->file, found->code), pc, &classfile::Line::start) == 0;
  if ((is_unusual && entry->second.insert(pc).second) || is_new ||
      std::ranges::any_of(debugger_.gates.methods, lacks_it))
    changed.insert(location.type);
}

void Preparer::wish_for(const Request& request, ObjectId type, const Loaded& loaded, std::set<ObjectId>& changed) {
  const jvm::LocalFrame frame(jni_);
  if (!request.field) wishes_for(type, changed);
  const ClassFile* file = request.field || request.is_about_exits() ? base(type) : nullptr;
  if (file == nullptr) return;
  // Code may name the field by a subclass, even by one that is not loaded yet.
  const weave::FieldTest is_the_field = [&](const classfile::Reference& named) {
    const HeldField field = mirrors_.field(jni_, request.field.value());
    if (named.name != field.facts.name || named.descriptor != field.facts.descriptor) return false;
    const std::string owner = classfile::binary_name(named.owner);
    return std::ranges::count(loaded, owner, &Loaded::value_type::second) == 0 ||
           std::ranges::any_of(loaded, [&](const auto& each) {
             return each.second == owner && jni_->IsAssignableFrom(each.first, field.type) == JNI_TRUE;
           });
  };
  const auto touches = [&](const classfile::Instruction& each) {
    const jvm::LocalFrame one(jni_, 4);
    return weave::touches_field(*file, each, is_the_field, request.kind == EventKind::field_access);
  };
  TypeMirror& mirror = mirrors_.type(jni_, type).mirror;
  for (const Member& method : file->methods) {
    const auto code = Code::of(*file, method);
    if (!code || (request.field && std::ranges::none_of(decode(*code), touches))) continue;
    if (wishes_for(type, changed)
            .detailed.try_emplace(Mirrors::method_id(mirror, file->name_of(method), file->descriptor_of(method)))
            .second)
      changed.insert(type);
  }
}

void Preparer::prepare_for(const Request& request) {
  const jvm::LocalFrame frame(jni_);
  std::set<ObjectId> changed;
  const bool is_about_calls = request.kind == EventKind::method_entry || request.is_about_exits();
  if (request.kind == EventKind::breakpoint) {
    wish_for_breakpoint(request.location.value(), changed);
  } else if (request.field || ((is_about_calls || request.kind == EventKind::exception) && request.names_classes())) {
    const Loaded loaded = loaded_classes();
    std::vector<ObjectId> needed;
    for (const auto& [type, name] : loaded) {
      if (debugger_.needs_class(jni_, request, type, name)) needed.push_back(mirrors_.mirror_of(jni_, type).id);
    }
    refuse_too_many(needed.size());
    for (const ObjectId type : needed) wish_for(request, type, loaded, changed);
  } else if (is_about_calls) {
    debugger_.note("entries and exits of methods are reported only in prepared classes");
    for (const auto& [type, wished] : std::map(probe_.wishes)) {
      if (mirrors_.find(jni_, type) != nullptr) wish_for(request, type, {}, changed);
    }
  } else if (request.kind != EventKind::exception) {
    return;
  }
  apply(changed);
  if (request.kind != EventKind::breakpoint) return;
  const auto has_it = [&](const auto& each) {
    const PreparedMethod& method = *each.second;
    return std::ranges::any_of(method.places.all, [&](const weave::Place& place) {
      return place.is(weave::Place::stop) && method.location(place.pc) == request.location;
    });
  };
  if (std::ranges::none_of(debugger_.gates.methods, has_it))
    throw Refusal(Error::not_implemented, "a breakpoint could not be set, as its method cannot be prepared");
}

void Preparer::prepare_newcomer(ObjectId type) {
  const jvm::LocalFrame frame(jni_);
  const HeldType held = mirrors_.type(jni_, type);
  const std::string name = held.mirror.name();
  std::set<ObjectId> changed;
  bool is_for_a_request = false;
  for (const auto& [id, request] : std::map(debugger_.requests.all)) {
    if (!debugger_.needs_class(jni_, request, held.type, name)) continue;
    const jvm::LocalFrame one(jni_);
    wish_for(request, type, request.field ? loaded_classes() : Loaded{}, changed);
    is_for_a_request = true;
  }
  if (debugger_.fits_patterns(name)) wishes_for(type, changed).tracks_all_calls = true;
  if (!is_for_a_request || debugger_.requests.has(EventKind::step)) wishes_for(type, changed);
  apply(changed);
}

void Preparer::prepare_callee(MemberId method) {
  const jvm::LocalFrame frame(jni_);
  const HeldType held = mirrors_.type(jni_, Mirrors::declarer(method));
  std::set<ObjectId> changed;
  if (can_change(held) && original(method) && wishes_for(held.mirror.id, changed).detailed.try_emplace(method).second)
    changed.insert(held.mirror.id);
  // A lambda's code is in the class that it is named after.
  const std::string name = held.mirror.name();
  const std::size_t suffix = name.find("$$Lambda");
  for (const auto& [type, other] : suffix == std::string::npos ? Loaded{} : loaded_classes()) {
    if (other == name.substr(0, suffix) &&
        jni_->IsSameObject(debugger_.jvmti.loader(type), debugger_.jvmti.loader(held.type)) == JNI_TRUE)
      wishes_for(mirrors_.mirror_of(jni_, type).id, changed);
  }
  if (!changed.empty()) apply(changed);
}

void Preparer::redefine(const std::vector<std::pair<ObjectId, std::string_view>>& classes) {
  const jvm::LocalFrame frame(jni_, static_cast<jint>(8 * classes.size()) + 32);
  std::vector<std::pair<jclass, ClassFile>> files;
  std::vector<std::string> broken_rules;
  for (const auto& [type, bytes] : classes) {
    const ClassFile* before = base(type);
    if (before == nullptr)
      throw Refusal(Error::not_implemented,
                    "the JVM does not allow " + mirrors_.type(jni_, type).mirror.name() + " to be modified");
    try {
      files.emplace_back(mirrors_.type(jni_, type).type, ClassFile::parse(bytes));
      for (const std::string& why : swap_refusals(*before, files.back().second, {INT_MAX, false}))
        broken_rules.push_back(classfile::binary_name(before->name()) + " " + why);
    } catch (const Failure& damage) {
      throw Refusal(Error::invalid_class_format, damage.what());
    }
  }
  std::optional<jvmtiError> error;
  {
    const Unlocked unlocked;
    const jvm::ClassLock lock = class_lock();
    agent::ClassCatalogue catalogue(session_);
    agent::SwapStore store(lock, jni_);
    agent::SwapBatch batch(lock, catalogue, store, agent::SwapBatch::Direction::swap);
    for (auto& [type, file] : files) batch.add(catalogue.pick(type), std::move(file));
    if (const auto refusal = batch.apply(wire::text_at(session_.request(), "user"))) error = refusal->error;
  }
  debugger_.require_connected();
  if (error) {
    throw Refusal(static_cast<Error>(*error),
                  "the JVM refused a swap, so nothing was changed: " +
                      (broken_rules.empty() ? debugger_.jvmti.error_name(*error) : join(broken_rules, "; ")));
  }
  for (const auto& [type, bytes] : classes) {
    std::erase_if(debugger_.requests.all,
                  [id = type](const auto& each) { return each.second.location && each.second.location->type == id; });
    base(type);
    debugger_.note(mirrors_.type(jni_, type).mirror.name() +
                   " is swapped, and stays so after the debugger has gone. To go back: redefine --undo");
  }
  debugger_.gates.refresh(jni_);
}

void Preparer::keep_up() {
  if (!installation_) return;
  {
    const Unlocked unlocked;
    installation_->catch_up();
  }
  debugger_.require_connected();
  for (auto each = probe_.wishes.begin(); each != probe_.wishes.end();) {
    const jvm::LocalFrame frame(jni_, 4);
    auto* type = static_cast<jclass>(mirrors_.find(jni_, each->first));
    if (type != nullptr &&
        std::exchange(each->second.version, mirrors_.version_of(jni_, type)) != mirrors_.version_of(jni_, type))
      base(each->first);
    each = type == nullptr ? probe_.wishes.erase(each) : std::next(each);
  }
  if (debugger_.requests.have_changed) debugger_.gates.refresh(jni_);
}

}  // namespace inject::debug
