#include "classfile/assembler.hpp"

#include <algorithm>
#include <bit>

namespace inject::classfile {

Assembler::Assembler(ClassFile& file, Frame on_entry, Jumps jumps)
    : file_(file), frame_(std::move(on_entry)), jumps_(jumps) {
  note_sizes();
}

void Assembler::note_sizes() {
  max_stack_ = std::max(max_stack_, frame_.stack.size());
  max_locals_ = std::max(max_locals_, frame_.locals.size());
}

void Assembler::require_within_limits() const {
  if (bytes_.size() > UINT16_MAX || max_locals_ > UINT16_MAX || max_stack_ > UINT16_MAX)
    throw Failure(Exit::failed, "it would pass the JVM's limit of 64 KB for a method");
}

Label Assembler::label(Frame frame) {
  require_within_limits();
  budget_.spend(frame);
  labels_.push_back({std::move(frame)});
  return Label{labels_.size() - 1};
}

Pc Assembler::pc_of(Label label) const {
  const std::optional<Pc> pc = labels_[static_cast<std::size_t>(label)].pc;
  if (!pc) throw Failure(Exit::failed, "its bytecode jumps to where no instruction starts");
  return *pc;
}

void Assembler::bind(Label label) {
  Place& place = labels_[static_cast<std::size_t>(label)];
  place.pc = here();
  frame_ = place.frame;
  reachable_ = reachable_ || place.used;
  bound_.push_back(label);
  note_sizes();
}

void Assembler::write(std::size_t value, std::size_t width) {
  while (width-- > 0) bytes_ += static_cast<char>(value >> (8 * width));
}

void Assembler::write_offset(Pc from, Label target, std::size_t width) {
  use(target);
  fixups_.push_back({from, bytes_.size(), width, target});
  write(0, width);
}

void Assembler::write_jump(std::uint8_t opcode, Label target) {
  const bool is_far = jumps_ == Jumps::far;
  // A condition has no wide form, so its opposite jumps over a wide goto.
  const bool jumps_over = is_far && opcode != kGoto && opcode != kJsr;
  const std::optional<Label> past = jumps_over ? std::optional(label()) : std::nullopt;
  if (past) {
    write(opposite(opcode));
    write_offset(here() - 1, *past, 2);
  }
  write(!is_far ? opcode : std::uint8_t{opcode == kJsr ? kJsrWide : kGotoWide});
  write_offset(here() - 1, target, is_far ? 4 : 2);
  if (past) bind(*past);
}

void Assembler::write_switch(const Instruction& instruction, const std::vector<Label>& targets) {
  const Pc start = here();
  write(instruction.opcode);
  bytes_.append((4 - bytes_.size() % 4) % 4, '\0');
  write_offset(start, targets.at(0), 4);
  const bool is_table = instruction.opcode == kTableSwitch;
  if (is_table) bytes_ += instruction.operands;
  if (!is_table) write(targets.size() - 1, 4);
  for (std::size_t index = 1; index < targets.size(); ++index) {
    if (!is_table) bytes_ += instruction.operands.substr(4 * (index - 1), 4);
    write_offset(start, targets[index], 4);
  }
}

void Assembler::emit(const Instruction& instruction, const std::vector<Label>& targets) {
  if (!reachable_) return;
  const std::uint8_t opcode = instruction.opcode;
  frame_.apply(file_, instruction);
  note_sizes();
  if (opcode == kNew) moved_news_[instruction.pc] = here();
  if (opcode == kTableSwitch || opcode == kLookupSwitch) {
    write_switch(instruction, targets);
  } else if (!targets.empty()) {
    write_jump(opcode, targets[0]);
  } else {
    const bool names_slot = (opcode >= kIload && opcode <= kAload) || (opcode >= kIstore && opcode <= kAstore) ||
                            opcode == kRet || opcode == kIinc;
    const bool is_short_ldc = opcode == kLdc && number(instruction.constant) <= UINT8_MAX;
    if (names_slot && instruction.operands.size() == (opcode == kIinc ? 4 : 2)) write(kWide);
    write(opcode == kLdc && !is_short_ldc ? std::uint8_t{kLdcWide} : opcode);
    if (instruction.constant != Index::none) write(number(instruction.constant), is_short_ldc ? 1 : 2);
    bytes_ += instruction.operands;
  }
  reachable_ = falls_through(opcode);
}

void Assembler::push_short(std::int16_t value) {
  if (value >= -1 && value <= 5) return op(kIconst0 + value);
  emit({0, kSipush, Index::none, {}, ByteWriter().u2(static_cast<std::uint16_t>(value)).finish()});
}

void Assembler::push_long(std::int64_t value) {
  if (value == 0 || value == 1) return op(kLconst0 + static_cast<int>(value));
  const auto bits = static_cast<std::uint64_t>(value);
  emit({0, kLdc2, file_.pool.add(Tag::int64, ByteWriter().u8(bits).finish())});
}

void Assembler::push_double(double value) {
  const auto bits = std::bit_cast<std::uint64_t>(value);
  emit({0, kLdc2, file_.pool.add(Tag::float64, ByteWriter().u8(bits).finish())});
}

void Assembler::push_string(std::string_view modified_utf8) {
  emit({0, kLdc, file_.pool.add(Tag::string, ByteWriter().u2(number(file_.pool.add_utf8(modified_utf8))).finish())});
}

void Assembler::use_member(Opcode opcode, const Reference& member) {
  emit({0, opcode, file_.pool.add_reference(opcode <= kPutField ? Tag::field : Tag::method, member)});
}

void Assembler::use_class(Opcode opcode, std::string_view name) { emit({0, opcode, file_.pool.add_class(name)}); }

void Assembler::use_slot(Opcode with_operand, Opcode without, const Local& local) {
  const int family = local.type.opcode_offset();
  if (local.slot < 4) return op(without + 4 * family + static_cast<int>(local.slot));
  ByteWriter slot;
  local.slot > UINT8_MAX ? slot.u2(local.slot) : slot.u1(local.slot);
  emit({0, static_cast<std::uint8_t>(with_operand + family), Index::none, {}, slot.finish()});
}

void Assembler::load(const Local& local) { use_slot(kIload, kIload0, local); }

void Assembler::store(const Local& local) {
  use_slot(kIstore, kIstore0, local);
  frame_.set_local(local.slot, local.type);
}

Local Assembler::store_new(const std::optional<Type>& type) {
  Local local{frame_.locals.size(), type ? *type : reachable_ ? frame_.top_value() : Type{}};
  store(local);
  return local;
}

void Assembler::drop_stack() {
  while (reachable_ && !frame_.stack.empty()) op(frame_.top_value().slots() == 2 ? kPop2 : kPop);
}

Code Assembler::finish(bool with_stack_maps) {
  for (const auto& [from, at, width, target] : fixups_) {
    const std::int64_t offset = std::int64_t{pc_of(target)} - from;
    if (width == 2 && (offset < INT16_MIN || offset > INT16_MAX)) throw JumpTooFar();
    for (std::size_t byte = 0; byte < width; ++byte)
      bytes_[at + byte] = static_cast<char>(offset >> (8 * (width - 1 - byte)));
  }
  require_within_limits();

  // Of two labels at one place, the code goes on with the later one's frame, which the earlier one's must fit.
  Frames frames;
  for (const Label each : bound_) {
    Place& place = labels_[static_cast<std::size_t>(each)];
    if (!with_stack_maps || !(place.used || frames.contains(*place.pc))) continue;
    for (auto* types : {&place.frame.locals, &place.frame.stack}) {
      for (Type& type : *types) type.made_at = type.kind == Type::unbuilt ? moved_news_.at(type.made_at) : 0;
    }
    frames[*place.pc] = std::move(place.frame);
  }
  Code code;
  code.max_stack = static_cast<std::uint16_t>(max_stack_);
  code.max_locals = static_cast<std::uint16_t>(max_locals_);
  code.bytecode = std::move(bytes_);
  if (!frames.empty()) code.attributes.push_back(write_stack_maps(file_.pool, frames));
  return code;
}

}  // namespace inject::classfile
