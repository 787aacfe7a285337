#include "classfile/flow.hpp"

#include <algorithm>

namespace inject::classfile {
namespace {

Type merged(const Type& left, const Type& right) {
  const auto is_reference = [](const Type& type) { return type.kind == Type::object || type.kind == Type::null; };
  if (left == right) return left;
  if (!is_reference(left) || !is_reference(right)) return {};
  return left.kind == Type::null ? right : right.kind == Type::null ? left : Type::of_class("java/lang/Object");
}

// True if `known` has changed.
bool merge_into(std::vector<Type>& known, const std::vector<Type>& arriving) {
  bool changed = false;
  for (std::size_t slot = 0; slot < known.size(); ++slot) {
    Type both = merged(known[slot], slot < arriving.size() ? arriving[slot] : Type{});
    changed = changed || both != known[slot];
    known[slot] = std::move(both);
  }
  return changed;
}

}  // namespace

Flow::Flow(const ClassFile& file, const Member& method)
    : code(Code::of(file, method).value()),
      instructions(decode(code)),
      lines(lines_of(file, code)),
      file_(file),
      method_(method) {}

std::size_t Flow::index_of(Pc pc) const {
  const auto found = std::ranges::lower_bound(instructions, pc, {}, &Instruction::pc);
  if (found == instructions.end() || found->pc != pc)
    ByteReader({}, kClassFile, code.offset + pc).fail("no instruction starts there");
  return static_cast<std::size_t>(found - instructions.begin());
}

std::set<Pc> Flow::join_places() const {
  std::set<Pc> places;
  for (const Handler& handler : code.handlers) places.insert(handler.target);
  for (std::size_t index = 0; index < instructions.size(); ++index) {
    places.insert(instructions[index].targets.begin(), instructions[index].targets.end());
    if (index > 0 && !falls_through(instructions[index - 1].opcode)) places.insert(instructions[index].pc);
  }
  return places;
}

Flow::Joins Flow::joins() const {
  constexpr int kFirstWithStackMaps = 50;
  const auto is_jsr = [](const Instruction& instruction) { return instruction.opcode == kJsr; };
  if (file_.major_version >= kFirstWithStackMaps && std::ranges::none_of(instructions, is_jsr)) {
    Frames maps = read_stack_maps(file_, method_, code);
    if (std::ranges::all_of(join_places(), [&](Pc pc) { return maps.contains(pc); })) return {std::move(maps), false};
  }
  return {infer_frames(), true};
}

std::vector<bool> Flow::reached_from(Pc start, const std::set<Pc>& walls) const {
  std::vector<bool> reached(instructions.size());
  std::vector<std::size_t> open{index_of(start)};
  const auto reach = [&](std::size_t index) {
    if (index >= reached.size() || reached[index]) return;
    reached[index] = true;
    if (!walls.contains(instructions[index].pc)) open.push_back(index);
  };
  while (!open.empty()) {
    const std::size_t index = open.back();
    const Instruction& instruction = instructions[index];
    open.pop_back();
    if (falls_through(instruction.opcode) || instruction.opcode == kJsr) reach(index + 1);
    for (const Pc target : instruction.targets) reach(index_of(target));
    for (const Handler& handler : code.handlers) {
      if (handler.covers(instruction.pc)) reach(index_of(handler.target));
    }
  }
  return reached;
}

std::set<Pc> Flow::starts_of_line(int line) const {
  std::set<Pc> starts;
  for (const auto& [pc, number] : lines) {
    if (number != line || pc >= code.bytecode.size()) continue;
    const std::size_t index = index_of(pc);
    if (starts.empty() || (!starts.contains(0) && reached_from(0, starts)[index]) || reached_from(pc, starts)[index])
      starts.insert(pc);
  }
  return starts;
}

std::vector<bool> Flow::inside_monitors() const {
  std::vector<std::optional<int>> depths(instructions.size());
  std::set<std::size_t> open;  // in order, so that a handler has the depth of the start of what it covers
  const auto reach = [&](std::size_t index, int depth) {
    if (index >= depths.size() || depths[index]) return;
    depths[index] = depth;
    open.insert(index);
  };
  if (std::ranges::count(instructions, kMonitorEnter, &Instruction::opcode) > 0) reach(0, 0);
  while (!open.empty()) {
    const std::size_t index = open.extract(open.begin()).value();
    const Instruction& instruction = instructions[index];
    const int before = depths[index].value_or(0);
    const int after = before + (instruction.opcode == kMonitorEnter ? 1 : instruction.opcode == kMonitorExit ? -1 : 0);
    if (falls_through(instruction.opcode) || instruction.opcode == kJsr) reach(index + 1, after);
    for (const Pc target : instruction.targets) reach(index_of(target), after);
    for (const Handler& handler : code.handlers) {
      if (handler.covers(instruction.pc)) reach(index_of(handler.target), before);
    }
  }
  std::vector<bool> inside;
  for (const auto& depth : depths) inside.push_back(depth.value_or(0) != 0);
  return inside;
}

// Whatever the subroutine may write is taken for unusable afterwards.
Frame Flow::after_subroutine(Frame before, Pc subroutine) const {
  std::vector<bool> inside = reached_from(subroutine, {});
  inside[index_of(subroutine)] = true;
  for (std::size_t index = 0; index < inside.size(); ++index) {
    const auto slot = inside[index] ? stored_slot(instructions[index]) : std::nullopt;
    if (!slot) continue;
    const std::uint8_t opcode = instructions[index].opcode;
    const int family = opcode < kIstore0 ? opcode - kIstore : (opcode - kIstore0) / 4;
    before.set_local(*slot, {});
    if (family == 1 || family == 3) before.set_local(*slot + 1, {});
  }
  return before;
}

Frames Flow::infer_frames() const {
  const std::set<Pc> places = join_places();
  Frames frames;
  FrameBudget budget;
  std::set<Pc> open;
  const auto arrive = [&](Pc pc, const Frame& frame) {
    const auto [known, is_new] = frames.try_emplace(pc, frame);
    if (is_new) budget.spend(frame);
    const bool locals_changed = merge_into(known->second.locals, frame.locals);
    if (merge_into(known->second.stack, frame.stack) || locals_changed || is_new) open.insert(pc);
  };
  arrive(0, Frame::on_entry(file_, method_));
  while (!open.empty()) {
    const Pc start = open.extract(open.begin()).value();
    Frame frame = frames.at(start);
    for (std::size_t index = index_of(start); index < instructions.size(); ++index) {
      const Instruction& instruction = instructions[index];
      if (instruction.pc != start && places.contains(instruction.pc)) {
        arrive(instruction.pc, frame);
        break;
      }
      for (const Handler& handler : code.handlers) {
        if (handler.covers(instruction.pc))
          arrive(handler.target, {frame.locals, {Type::of_class("java/lang/Throwable")}});
      }
      if (instruction.opcode == kJsr && index + 1 < instructions.size())
        arrive(instructions[index + 1].pc, after_subroutine(frame, instruction.targets[0]));
      frame.apply(file_, instruction);
      for (const Pc target : instruction.targets) arrive(target, frame);
      if (!falls_through(instruction.opcode)) break;
    }
  }
  return frames;
}

}  // namespace inject::classfile
