#include "debug/gates.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "classfile/opcodes.hpp"

namespace inject::debug {
namespace {

using weave::Place;

// The filters that Java can apply by itself: a thread, then a count.
jlong word_for(const Request& breakpoint) {
  jlong word = FrameClass::stop;
  auto filter = breakpoint.filters.begin();
  if (filter != breakpoint.filters.end() && filter->kind == Filter::Kind::thread)
    word |= filter++->number << FrameClass::thread_shift;
  if (filter != breakpoint.filters.end()) word |= jlong{filter->counter} << FrameClass::counter_shift;
  return word;
}

// A call may reach any method of its name and descriptor, but for a constructor.
std::string call_key(const classfile::Reference& method) {
  return (method.name == "<init>" ? method.owner : "") + method.name + method.descriptor;
}

using Words = std::map<PreparedMethod*, std::vector<jlong>>;

// A caller's variables can be shown only if it recorded them as it called. So the calls that can lead to a stop do.
void track_calls(Words& words, std::vector<const PreparedMethod*> leading) {
  std::unordered_multimap<std::string, std::pair<PreparedMethod*, std::size_t>> calls;
  for (auto& [method, own] : words) {
    for (std::size_t index = 0; index < method->places.all.size(); ++index) {
      const Place& place = method->places.all[index];
      if (place.is(Place::call) && method->tracks_all_calls) own[index + 1] |= FrameClass::track;
      if (!place.is(Place::call) || leading.empty()) continue;
      calls.emplace(call_key(place.member), std::pair{method, index});
      calls.emplace(method->member.owner + " " + method->member.name, std::pair{method, index});
    }
  }
  const auto follow = [&](const std::string& key) {
    for (auto [each, end] = calls.equal_range(key); each != end; ++each) {
      words[each->second.first][each->second.second + 1] |= FrameClass::track;
      leading.push_back(each->second.first);
    }
    calls.erase(key);
  };
  while (!leading.empty()) {
    const classfile::Reference& callee = leading.back()->member;
    leading.pop_back();
    follow(call_key(callee));
    // Any call of the method that holds a lambda may run it: lambda$total$0.
    if (const auto parts = split(callee.name, "$"); parts.size() == 3 && parts[0] == "lambda")
      follow(callee.owner + " " + std::string(parts[1] == "new" ? "<init>" : parts[1]));
  }
}

}  // namespace

std::shared_ptr<PreparedMethod> Gates::find(jint generation, jint slot) const {
  const auto found = methods.find(static_cast<std::int16_t>(slot));
  return found != methods.end() && found->second->site.generation == generation ? found->second : nullptr;
}

bool Gates::wants(const Jni& jni, const Request& request, const PreparedMethod& method, const Place& place) const {
  if (request.kind == EventKind::breakpoint)
    return place.is(Place::stop) && request.location == method.location(place.pc);
  if (request.kind == EventKind::exception) return place.is(Place::thrown);
  if (request.kind == EventKind::method_entry) return place.is(Place::entry);
  if (request.is_about_exits()) return place.is(Place::exit);
  const bool writes = place.opcode == classfile::kPutField || place.opcode == classfile::kPutStatic;
  if (!request.field || !place.is(Place::field) || writes != (request.kind == EventKind::field_modification))
    return false;
  const jvm::LocalFrame frame(jni, 4);
  return mirrors_.find(jni, Mirrors::declarer(*request.field)) != nullptr &&
         mirrors_.field(jni, *request.field).facts.name == place.member.name;
}

std::vector<jlong> Gates::stopping_words(const Jni& jni, const PreparedMethod& method) const {
  const jvm::LocalFrame frame(jni, 4);
  std::vector<jlong> words{jlong{method.site.generation} << 32 | static_cast<jlong>(method.places.most_values)};
  for (const Place& place : method.places.all) words.push_back(place.is_unbuilt ? FrameClass::unbuilt : jlong{0});
  auto* type = static_cast<jclass>(mirrors_.find(jni, Mirrors::declarer(method.id)));
  if (type == nullptr) return words;
  const std::string name = mirrors_.mirror_of(jni, type).name();
  for (const auto& [id, request] : requests_.all) {
    if ((request.location && request.location->method != method.id) ||
        !requests_.allows_class(jni, request, type, name))
      continue;
    for (std::size_t index = 0; index < method.places.all.size(); ++index) {
      if (!wants(jni, request, method, method.places.all[index])) continue;
      jlong& word = words[index + 1];
      const bool is_alone = (word & FrameClass::stop) == 0 && request.kind == EventKind::breakpoint;
      word = (word & FrameClass::unbuilt) | (is_alone ? word_for(request) : FrameClass::stop);
    }
  }
  return words;
}

std::set<ObjectId> Gates::refresh(const Jni& jni) {
  requests_.have_changed = false;
  // jdb always asks for uncaught exceptions, and that must not slow every method that throws.
  const bool stops_at_throws = std::ranges::any_of(
      requests_.all, [](const auto& each) { return std::ranges::any_of(each.second.filters, &Filter::caught); });
  Words words;
  std::vector<const PreparedMethod*> leading;
  const std::set<std::int16_t> were_open = std::exchange(open_, {});
  for (const auto& [slot, method] : methods) {
    const std::vector<jlong>& own = words[method.get()] = stopping_words(jni, *method);
    for (std::size_t index = 0; index < method->places.all.size(); ++index) {
      if ((own[index + 1] & FrameClass::stop) == 0) continue;
      const bool is_behind_gate = !method->places.all[index].is(Place::thrown);
      if (is_behind_gate) open_.insert(slot);
      if (is_behind_gate || (stops_at_throws && contains(method->bytecode, "\xBF"))) leading.push_back(method.get());
    }
  }
  track_calls(words, std::move(leading));
  std::set<ObjectId> stale;
  for (auto& [method, own] : words) {
    const std::int16_t slot = method->site.slot;
    method->has_kept_frames |=
        std::any_of(own.begin() + 1, own.end(), [](jlong word) { return (word & FrameClass::track) != 0; });
    if (method->has_kept_frames) open_.insert(slot);
    if (!method->words.empty() && open_.contains(slot) && !were_open.contains(slot))
      stale.insert(Mirrors::declarer(method->id));
    if (own != method->words) frames_.publish(jni, slot, method->words = std::move(own));
  }
  write_gates(jni);
  return stale;
}

// Slots are given out in turn, so those of one debugger lie close together.
void Gates::write_gates(const Jni& jni) {
  if (methods.empty()) return;
  const std::int16_t first = methods.begin()->first;
  std::vector<jshort> gates(static_cast<std::size_t>(methods.rbegin()->first - first + 1), stepper_ != 0 ? 1 : 0);
  for (const std::int16_t slot : open_) gates[static_cast<std::size_t>(slot - first)] = 1;
  frames_.set_gates(jni, first, gates);
}

void Gates::refresh_steps(const Jni& jni) {
  jlong stepper = 0;
  for (const auto& [id, request] : requests_.all) {
    if (request.step && request.step->may_end_anywhere()) stepper = stepper == 0 ? request.step->thread_number : -1;
  }
  if (stepper == std::exchange(stepper_, stepper)) return;
  frames_.set_stepper(jni, stepper);
  write_gates(jni);
}

void Gates::keep_open(const Jni& jni, PreparedMethod& method) {
  method.has_kept_frames = true;
  if (open_.insert(method.site.slot).second) write_gates(jni);
}

void Gates::close(const Jni& jni) {
  open_.clear();
  stepper_ = 0;
  write_gates(jni);
  frames_.end(jni);
}

}  // namespace inject::debug
