#include "debug/frames.hpp"

#include <algorithm>

#include "debug/preparer.hpp"
#include "jvm/stacks.hpp"
#include "probes/bridge.hpp"
#include "probes/installation.hpp"

namespace inject::debug {
namespace {

using classfile::Instruction;
using classfile::Line;
using classfile::Pc;

Landmark landmark_at(const std::vector<Instruction>& instructions, const std::vector<Line>& lines, Pc pc) {
  const auto after = std::ranges::upper_bound(lines, pc, {}, &Line::start);
  const Line run = after == lines.begin() ? Line{} : *std::prev(after);
  Landmark landmark{run.number, std::ranges::count_if(lines, [&](const Line& each) {
                      return each.number == run.number && each.start < run.start;
                    })};
  const auto found = std::ranges::lower_bound(instructions, pc, {}, &Instruction::pc);
  if (found == instructions.end()) return landmark;
  landmark.opcode = found->opcode;
  landmark.constant = found->constant;
  landmark.earlier_alike = std::count_if(instructions.begin(), found, [&](const Instruction& each) {
    return each.pc >= run.start && each.opcode == found->opcode && each.constant == found->constant;
  });
  return landmark;
}

void mark(const jvm::Jvmti& jvmti, const jvmtiFrameInfo& raw, Frame& frame) {
  jvm::JvmtiArray<unsigned char> bytes(jvmti.get());
  check(jvmti->GetBytecodes(raw.method, &bytes.count, &bytes.elements));
  classfile::Code code;
  code.bytecode.assign(bytes.elements, bytes.elements + bytes.count);
  frame.code_size = code.bytecode.size();
  frame.landmark =
      landmark_at(classfile::decode(code), jvm::lines_of(jvmti, raw.method), static_cast<Pc>(raw.location));
}

// A kept frame is brought up to date at every place, but not every call keeps one. So the records of a method are
// given to its frames only if there is one for each.
void attach_records(Debugger& debugger, const Jni& jni, const Thread& thread, std::vector<Frame>& frames) {
  const FrameClass& fields = debugger.frame_class;
  std::map<MemberId, std::vector<Frame>> records;
  const jvm::LocalFrame references(jni);
  for (jobject each = fields.innermost(jni, thread.object.get()); each != nullptr;) {
    const auto method =
        debugger.gates.find(jni->GetIntField(each, fields.generation), jni->GetIntField(each, fields.slot));
    const auto is_it = [&](const Stop& stop) { return jni->IsSameObject(stop.frame.get(), each) == JNI_TRUE; };
    if (method && std::ranges::none_of(thread.stops, is_it)) {
      records[method->id].push_back({.location = {},
                                     .record = {jni.env(), each},
                                     .method = method,
                                     .place = static_cast<std::size_t>(jni->GetIntField(each, fields.place))});
    }
    jni->DeleteLocalRef(std::exchange(each, jni->GetObjectField(each, fields.parent)));
  }
  for (auto& [id, own] : records) {
    std::vector<Frame*> callers;
    for (Frame& frame : frames) {
      if (frame.location.method == id && frame.landmark && frame.code_size > own[0].method->bytecode.size())
        callers.push_back(&frame);
    }
    for (std::size_t index = 0; callers.size() == own.size() && index < own.size(); ++index) {
      Frame& frame = *callers[index];
      const PreparedMethod& method = *own[index].method;
      if (&frame == frames.data() || own[index].place >= method.places.all.size()) continue;
      const weave::Place& place = method.places.all[own[index].place];
      if (!place.is(weave::Place::call) || place.opcode != frame.landmark->opcode ||
          line_at(method.lines, place.pc) != frame.landmark->line)
        continue;
      own[index].location = method.location(place.pc);
      own[index].height = frame.height;
      frame = std::move(own[index]);
    }
  }
}

void locate(Preparer& preparer, Frame& frame) {
  const Landmark wanted = *std::exchange(frame.landmark, std::nullopt);
  const auto original = preparer.original(frame.location.method);
  if (!original) {
    if (frame.is_obsolete) frame.location.method = MemberId::obsolete;
    return;
  }
  const std::vector<Line> lines = lines_of(original->file, original->code);
  const std::vector<Instruction> instructions = decode(original->code);
  const bool may_be_other_code = frame.is_obsolete && original->was_swapped;
  const auto pc = static_cast<Pc>(frame.location.index);
  if (frame.code_size == original->code.bytecode.size() &&
      (!may_be_other_code || landmark_at(instructions, lines, pc) == wanted))
    return;
  const auto same = std::ranges::find_if(instructions, [&](const Instruction& each) {
    return each.constant != classfile::Index::none && each.constant == wanted.constant &&
           landmark_at(instructions, lines, each.pc) == wanted;
  });
  if (same != instructions.end()) {
    frame.location.index = same->pc;
    return;
  }
  // It is in a probe's code, or at an instruction that probes use too. The start of its line is as near as can be told.
  frame.location.index = 0;
  std::ptrdiff_t runs = 0;
  for (const Line& line : lines) {
    if (line.number == wanted.line && runs++ <= wanted.earlier_runs) frame.location.index = line.start;
  }
  if (may_be_other_code) frame.location.method = MemberId::obsolete;
}

}  // namespace

std::vector<Frame> capture_frames(Debugger& debugger, const Jni& jni, const Thread& thread) {
  constexpr jint kSpare = 64;  // a virtual thread that waits in Java has more frames from one moment to the next
  const jvm::Jvmti& jvmti = debugger.jvmti;
  jint count = 0;
  check(jvmti->GetFrameCount(thread.object.get(), &count));
  const std::vector<jvmtiFrameInfo> raw = jvm::frames_of(jvmti, thread.object.get(), 0, count + kSpare);
  const std::string bridge = "L" + agent::bridge_name();
  std::vector<Frame> frames;
  auto stop = thread.stops.begin();
  for (std::size_t height = 1; height <= raw.size(); ++height) {
    const jvm::LocalFrame references(jni, 8);
    const jvmtiFrameInfo& each = raw[raw.size() - height];
    jclass type = nullptr;
    jvm::JvmtiArray<char> name(jvmti.get());
    jvm::JvmtiArray<char> descriptor(jvmti.get());
    check(jvmti->GetMethodDeclaringClass(each.method, &type));
    check(jvmti->GetMethodName(each.method, &name.elements, &descriptor.elements, nullptr));
    TypeMirror& mirror = debugger.mirrors.mirror_of(jni, type);
    if (mirror.signature.starts_with(bridge)) {
      stop = std::find_if(stop, thread.stops.end(), [](const Stop& one) { return one.method != nullptr; });
      if (name.text() != "reach" || stop == thread.stops.end() || frames.empty()) continue;
      frames.back() = {.location = stop->method->location(stop->pc),
                       .height = frames.back().height,
                       .record = {jni.env(), stop->frame.get()},
                       .method = stop->method,
                       .place = stop->place,
                       .is_at_a_stop = true};
      if (!stop++->is_invoking) break;
      continue;
    }
    Frame& frame = frames.emplace_back(
        Frame{{mirror.id, Mirrors::method_id(mirror, name.text(), descriptor.text()), each.location},
              static_cast<jint>(height)});
    jboolean is_obsolete = JNI_FALSE;
    check(jvmti->IsMethodObsolete(each.method, &is_obsolete));
    frame.is_obsolete = is_obsolete == JNI_TRUE;
    if (each.location >= 0 && (frame.is_obsolete || agent::Installation::is_probed(jni.env(), type)))
      mark(jvmti, each, frame);
  }
  std::ranges::reverse(frames);
  attach_records(debugger, jni, thread, frames);
  return frames;
}

void locate_frames(Preparer& preparer, std::vector<Frame>& frames) {
  for (Frame& frame : frames) {
    if (frame.landmark) locate(preparer, frame);
  }
}

std::optional<Location> find_handler(Preparer& preparer, const std::vector<Frame>& frames,
                                     const std::set<std::string>& signatures) {
  for (const Frame& frame : frames) {
    const auto original = frame.location.index < 0 ? std::nullopt : preparer.original(frame.location.method);
    if (!original) continue;
    for (const classfile::Handler& handler : original->code.handlers) {
      if (handler.covers(static_cast<Pc>(frame.location.index)) &&
          (handler.type == classfile::Index::none ||
           signatures.contains("L" + original->file.pool.class_name(handler.type) + ";")))
        return Location{frame.location.type, frame.location.method, handler.target};
    }
  }
  return std::nullopt;
}

}  // namespace inject::debug
