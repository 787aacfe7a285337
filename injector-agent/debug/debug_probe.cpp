#include "debug/debug_probe.hpp"

#include <fmt/ranges.h>

#include "classfile/differences.hpp"
#include "probes/class_weaving.hpp"

namespace inject::debug {

using classfile::ClassFile;
using classfile::Member;

bool DebugProbe::may_include(const jvm::ClassBytes& passing, const std::string& /*name*/) const {
  return passing.redefined != nullptr && !debugger_.is_closed &&
         wishes.contains(debugger_.mirrors.known_id(passing.redefined));
}

void DebugProbe::on_weaving(const jvm::ClassBytes& passing) {
  weaving_ = &debugger_.mirrors.mirror_of(Jni(passing.jni), passing.redefined);
  weavings_ = static_cast<std::int16_t>(weavings_ % 30'000 + 1);
}

std::set<const Member*> DebugProbe::methods(const ClassFile& file, bool /*is_new*/) {
  scratch_ = file;
  std::set<const Member*> all;
  for (const Member& method : file.methods) {
    if (file.find(method.attributes, "Code") != nullptr) all.insert(&method);
  }
  return all;
}

bool DebugProbe::insists_on(const ClassFile& file, const Member& method) const {
  return wishes.at(weaving_->id)
      .detailed.contains(Mirrors::method_id(*weaving_, file.name_of(method), file.descriptor_of(method)));
}

// The most that leaves the method small enough to be compiled or, if it is asked for by name, to be loaded.
weave::Detail DebugProbe::fitting_detail(const ClassFile& file, const Member& method, MemberId id) {
  const Wishes& wished = wishes.at(weaving_->id);
  const auto asked = wished.detailed.find(id);
  const bool is_asked_for = asked != wished.detailed.end();
  weave::Detail detail{true, wished.changes_objects, is_asked_for, false, weavings_};
  if (is_asked_for) detail.breakpoints = asked->second;
  const bool was_compiled = classfile::Code::of(file, method).value().bytecode.size() <= agent::kLargestCompiled;
  const auto fits = [&] {
    weave::Places places;
    const auto advice = weave::debug_advice(*this, {INT16_MAX, INT16_MAX}, detail, places);
    try {
      const std::size_t size = weave::weave_method(scratch_.value(), method, std::array{advice.get()}).bytecode.size();
      return is_asked_for || !was_compiled || size <= agent::kLargestCompiled;
    } catch (const Failure&) {
      return false;
    }
  };
  if (fits()) return detail;
  detail.changes = false;
  if (!is_asked_for || fits()) return detail;
  detail = {true, wished.changes_objects, false, true, weavings_, asked->second};
  for (const auto& [number, request] : debugger_.requests.all) {
    if (request.location && request.location->method == id)
      detail.breakpoints.insert(static_cast<classfile::Pc>(request.location->index));
  }
  return detail;
}

std::unique_ptr<weave::Advice> DebugProbe::advise(const ClassFile& file, const Member& method) {
  const classfile::Reference member{file.name(), file.name_of(method), file.descriptor_of(method)};
  const MemberId id = Mirrors::method_id(*weaving_, member.name, member.descriptor);
  const classfile::Code code = classfile::Code::of(file, method).value();
  const weave::Detail detail = fitting_detail(file, method, id);
  // Equal code with equal detail has equal places, and so is one site.
  const std::size_t behaviour = behaviour_of(file, method);
  std::string tables = std::to_string(behaviour);
  for (const classfile::Attribute& each : code.attributes) tables += each.bytes;
  const std::string form = fmt::format(
      "{} {} {} {} {} {} {}", static_cast<std::uint64_t>(id), std::hash<std::string>()(code.bytecode + tables),
      detail.changes, detail.changes_objects, detail.fields_and_exits, detail.only_breakpoints, detail.breakpoints);
  const weave::SiteId own = site({weave::Role::line, member, form});
  std::shared_ptr<PreparedMethod>& prepared = debugger_.gates.methods[own.slot];
  if (!prepared) {
    prepared = std::make_shared<PreparedMethod>(PreparedMethod{id, member, method.is(classfile::kStatic), own,
                                                               code.bytecode, behaviour, lines_of(file, code), detail});
    debugger_.requests.have_changed = true;
  }
  prepared->tracks_all_calls = wishes.at(weaving_->id).tracks_all_calls;
  return weave::debug_advice(*this, own, detail, prepared->places);
}

}  // namespace inject::debug
