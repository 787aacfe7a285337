#include "classfile/frames.hpp"

#include <algorithm>
#include <array>

#include "classfile/java_types.hpp"

namespace inject::classfile {
namespace {

// For each opcode, the slots that it pops and what it pushes: a descriptor's letter, or '-' for nothing.
// ".." is one that Frame::apply works out.
constexpr std::string_view kEffects =
    "0-..0I0I0I0I0I0I0I0J0J0F0F0F0D0D"  //   0 constants
    "0I0I............................"  //  16 pushes and loads
    "............................2I2J"  //  32 loads, and from arrays
    "2F2D..2I2I2I...................."  //  48 stores
    "..............................3-"  //  64 and into arrays
    "4-3-4-3-3-3-3-1-2-.............."  //  80 pop, dup and swap
    "2I4J2F4D2I4J2F4D2I4J2F4D2I4J2F4D"  //  96 add to div
    "2I4J2F4D1I2J1F2D2I3J2I3J2I3J2I4J"  // 112 rem, neg, shifts, and
    "2I4J2I4J0-1J1F1D2I2F2D1I1J1D2I2J"  // 128 or, xor, iinc, conversions
    "2F1I1I1I4I2I2I4I4I1-1-1-1-1-1-2-"  // 144 comparisons and conditions
    "2-2-2-2-2-2-2-0-..0-1-1-1-2-1-2-"  // 160 goto, jsr, ret, switches, returns
    "1-0-........................1I1-"  // 176 fields, calls, new, arraylength, athrow
    "..1I1-1-....1-1-";                 // 192 checkcast to ifnonnull

constexpr std::string_view kTypedFamily = "IJFD";

struct SlotUse {
  std::size_t slot;
  std::size_t family;  // in kTypedFamily, or 4 for a reference
};

std::optional<SlotUse> slot_use(const Instruction& instruction, std::size_t with_operand, std::size_t without) {
  const std::size_t opcode = instruction.opcode;
  if (opcode >= without && opcode < without + 20) return SlotUse{(opcode - without) % 4, (opcode - without) / 4};
  if (opcode < with_operand || opcode >= with_operand + 5) return std::nullopt;
  ByteReader reader(instruction.operands, kClassFile);
  return SlotUse{instruction.operands.size() == 1 ? std::size_t{reader.u1()} : reader.u2(), opcode - with_operand};
}

Type any_object() { return Type::of_class("java/lang/Object"); }

Type constant_type(const ConstantPool& pool, Index index) {
  switch (pool.tag(index)) {
    case Tag::int32:
      return {Type::int32};
    case Tag::float32:
      return {Type::float32};
    case Tag::int64:
      return {Type::int64};
    case Tag::float64:
      return {Type::float64};
    case Tag::string:
      return Type::of_class("java/lang/String");
    case Tag::class_name:
      return Type::of_class("java/lang/Class");
    case Tag::method_type:
      return Type::of_class("java/lang/invoke/MethodType");
    case Tag::method_handle:
      return Type::of_class("java/lang/invoke/MethodHandle");
    default:
      return Type::of(pool.reference(index).descriptor);
  }
}

std::vector<Type> pop(Frame& frame, std::size_t slots) {
  require_on_stack(slots, frame.stack.size());
  const auto first = frame.stack.end() - static_cast<std::ptrdiff_t>(slots);
  std::vector<Type> popped(std::make_move_iterator(first), std::make_move_iterator(frame.stack.end()));
  frame.stack.erase(first, frame.stack.end());
  return popped;
}

void apply_member_use(Frame& frame, const ClassFile& file, const Instruction& instruction) {
  const Reference member = file.pool.reference(instruction.constant);
  const std::uint8_t opcode = instruction.opcode;
  if (opcode <= kPutField) {
    const Type type = Type::of(member.descriptor);
    const bool is_put = opcode == kPutStatic || opcode == kPutField;
    pop(frame, (is_put ? type.slots() : 0) + (opcode >= kGetField ? 1 : 0));
    if (!is_put) frame.push(type);
    return;
  }
  for (const std::string& parameter : parameter_signatures(member.descriptor)) pop(frame, Type::of(parameter).slots());
  if (opcode != kInvokeStatic && opcode != kInvokeDynamic) {
    const Type receiver = pop(frame, 1)[0];
    if (member.name == "<init>") {
      const Type built = Type::of_class(receiver.kind == Type::unbuilt_this ? file.name() : member.owner);
      std::ranges::replace(frame.locals, receiver, built);
      std::ranges::replace(frame.stack, receiver, built);
    }
  }
  if (const std::string result = result_descriptor(member.descriptor); result != "V") frame.push(Type::of(result));
}

void apply_shuffle(Frame& frame, std::uint8_t opcode) {
  const bool swaps = opcode == kSwap;
  const auto form = static_cast<std::size_t>(opcode - kDup);
  const auto moved = pop(frame, swaps ? 1 : form / 3 + 1);
  const auto passed = pop(frame, swaps ? 1 : form % 3);
  for (const auto* part : {&moved, &passed}) frame.stack.insert(frame.stack.end(), part->begin(), part->end());
  if (!swaps) frame.stack.insert(frame.stack.end(), moved.begin(), moved.end());
}

Type read_type(ByteReader& reader, const ConstantPool& pool) {
  const auto kind = static_cast<Type::Kind>(reader.u1());
  if (kind > Type::unbuilt) reader.fail("a stack map has an unknown type");
  if (kind == Type::object) return Type::of_class(pool.class_name(read_index(reader)));
  return {kind, {}, kind == Type::unbuilt ? Pc{reader.u2()} : 0};
}

std::vector<Type> as_slots(const std::vector<Type>& values) {
  Frame frame;
  for (const Type& value : values) frame.push(value);
  return frame.stack;
}

std::vector<Type> as_values(const std::vector<Type>& slots) {
  std::vector<Type> values;
  for (std::size_t slot = 0; slot < slots.size(); slot += slots[slot].slots()) values.push_back(slots[slot]);
  return values;
}

void write_types(ByteWriter& writer, ConstantPool& pool, const std::vector<Type>& values) {
  for (const Type& type : values) {
    writer.u1(type.kind);
    if (type.kind == Type::object) writer.u2(number(pool.add_class(type.name)));
    if (type.kind == Type::unbuilt) writer.u2(type.made_at);
  }
}

// The first bytes of a StackMapTable's entries.
constexpr std::size_t kOneOnStack = 64;
constexpr std::size_t kOneOnStackFar = 247;
constexpr std::size_t kSameFar = 251;  // less or more than this drops or adds so many locals
constexpr std::size_t kFullFrame = 255;

}  // namespace

Type Type::of(std::string_view descriptor) {
  if (descriptor.starts_with('[')) return of_class(std::string(descriptor));
  if (descriptor.starts_with('L')) return of_class(std::string(descriptor.substr(1, descriptor.size() - 2)));
  return {descriptor == "J" ? int64 : descriptor == "D" ? float64 : descriptor == "F" ? float32 : int32};
}

std::optional<std::string> Type::descriptor() const {
  if (kind == object) return name.starts_with('[') ? name : "L" + name + ";";
  if (kind == null) return "Ljava/lang/Object;";
  if (kind == top || kind > int64) return std::nullopt;
  return std::string(1, kTypedFamily[static_cast<std::size_t>(opcode_offset())]);
}

int Type::opcode_offset() const {
  constexpr std::array kOffsets{4, 0, 2, 3, 1};
  return kind <= int64 ? kOffsets.at(kind) : 4;
}

std::optional<std::size_t> stored_slot(const Instruction& instruction) {
  const auto use = slot_use(instruction, kIstore, kIstore0);
  return use ? std::optional(use->slot) : std::nullopt;
}

Frame Frame::on_entry(const ClassFile& file, const Member& method) {
  std::vector<Type> values;
  if (!method.is(kStatic)) {
    const bool is_unbuilt = file.pool.is(method.name, "<init>") && file.super_class != Index::none;
    values.push_back(is_unbuilt ? Type{Type::unbuilt_this} : Type::of_class(file.name()));
  }
  for (const std::string& parameter : parameter_signatures(file.descriptor_of(method)))
    values.push_back(Type::of(parameter));
  return {as_slots(values), {}};
}

void Frame::push(const Type& type) {
  stack.push_back(type);
  if (type.slots() == 2) stack.emplace_back();
}

void require_on_stack(std::size_t wanted, std::size_t present) {
  if (wanted > present) throw Failure(Exit::failed, "its bytecode takes more from the stack than is there");
}

void Frame::set_local(std::size_t slot, const Type& type) {
  locals.resize(std::max(locals.size(), slot + type.slots()));
  if (slot > 0 && locals[slot - 1].slots() == 2) locals[slot - 1] = {};
  locals[slot + type.slots() - 1] = {};
  locals[slot] = type;
}

Type Frame::top_value() const {
  require_on_stack(1, stack.size());
  return stack.size() > 1 && stack[stack.size() - 2].slots() == 2 ? stack[stack.size() - 2] : stack.back();
}

bool Frame::has_unbuilt_this() const {
  const auto is_it = [](const Type& type) { return type.kind == Type::unbuilt_this; };
  return std::ranges::any_of(locals, is_it) || std::ranges::any_of(stack, is_it);
}

void Frame::apply(const ClassFile& file, const Instruction& instruction) {
  const std::uint8_t opcode = instruction.opcode;
  if (const std::string_view effect = kEffects.substr(2 * std::size_t{opcode}, 2); effect != "..") {
    pop(*this, static_cast<std::size_t>(effect[0] - '0'));
    if (effect[1] != '-') push(Type::of(effect.substr(1)));
  } else if (const auto load = slot_use(instruction, kIload, kIload0)) {
    // Where frames are inferred, a subroutine hides what a slot holds.
    const Type held = local(load->slot);
    push(load->family < 4         ? Type::of(kTypedFamily.substr(load->family, 1))
         : held.kind == Type::top ? any_object()
                                  : held);
  } else if (const auto slot = stored_slot(instruction)) {
    set_local(*slot, pop(*this, top_value().slots())[0]);
  } else if (opcode >= kGetStatic && opcode <= kInvokeDynamic) {
    apply_member_use(*this, file, instruction);
  } else if (opcode >= kDup && opcode <= kSwap) {
    apply_shuffle(*this, opcode);
  } else if (opcode == kLdc || opcode == kLdc2) {
    push(constant_type(file.pool, instruction.constant));
  } else if (opcode == kAconstNull || opcode == kJsr) {
    push({opcode == kJsr ? Type::return_address : Type::null});
  } else if (opcode == kAaload) {
    const Type array = pop(*this, 2)[0];
    push(array.kind == Type::null      ? array
         : array.name.starts_with('[') ? Type::of(array.name.substr(1))
                                       : any_object());
  } else if (opcode == kNew) {
    push({Type::unbuilt, {}, instruction.pc});
  } else if (opcode == kNewArray) {
    pop(*this, 1);
    push(
        Type::of_class({'[', std::string_view("ZCFDBSIJ")[static_cast<std::size_t>(instruction.operands[0] - 4) % 8]}));
  } else {
    pop(*this, opcode == kMultiANewArray ? static_cast<std::uint8_t>(instruction.operands.at(0)) : 1);
    const Type named = Type::of_class(file.pool.class_name(instruction.constant));
    push(opcode == kANewArray ? Type::of_class("[" + *named.descriptor()) : named);
  }
}

void FrameBudget::spend(const Frame& frame) {
  constexpr std::size_t kMostSlots = 2'000'000;
  slots_ += frame.locals.size() + frame.stack.size();
  if (slots_ > kMostSlots) throw Failure(Exit::failed, "its variables times its branches would pass 2 million");
}

Frames read_stack_maps(const ClassFile& file, const Member& method, const Code& code) {
  Frames frames;
  FrameBudget budget;
  const Attribute* table = file.find(code.attributes, "StackMapTable");
  if (table == nullptr) return frames;
  ByteReader reader = table->reader();
  const auto read_types = [&](std::vector<Type>& values, std::size_t count) {
    for (; count > 0; --count) values.push_back(read_type(reader, file.pool));
  };
  std::vector<Type> locals = as_values(Frame::on_entry(file, method).locals);
  Pc next = 0;
  for (std::size_t left = reader.u2(); left > 0; --left) {
    const std::size_t form = reader.u1();
    if (form >= 2 * kOneOnStack && form < kOneOnStackFar) reader.fail("a stack map has an unknown form");
    const Pc pc = next + static_cast<Pc>(form < kOneOnStackFar ? form % kOneOnStack : reader.u2());
    std::vector<Type> stack;
    if (form == kFullFrame) {
      locals.clear();
      read_types(locals, reader.u2());
      read_types(stack, reader.u2());
    } else if (form > kSameFar) {
      read_types(locals, form - kSameFar);
    } else if (form > kOneOnStackFar) {
      if (kSameFar - form > locals.size()) reader.fail("a stack map drops more locals than there are");
      locals.resize(locals.size() - (kSameFar - form));
    } else if (form >= kOneOnStack) {
      read_types(stack, 1);
    }
    budget.spend(frames[pc] = {as_slots(locals), as_slots(stack)});
    next = pc + 1;
  }
  return frames;
}

Attribute write_stack_maps(ConstantPool& pool, const Frames& frames) {
  ByteWriter writer;
  writer.u2(frames.size());
  std::optional<std::vector<Type>> last_locals;
  Pc next = 0;
  for (const auto& [pc, frame] : frames) {
    std::vector<Type> locals = as_values(frame.locals);
    while (!locals.empty() && locals.back().kind == Type::top) locals.pop_back();
    const std::vector<Type> stack = as_values(frame.stack);
    if (locals == last_locals && stack.size() <= 1) {
      writer.u1(stack.empty() ? kSameFar : kOneOnStackFar).u2(pc - next);
    } else {
      write_types(writer.u1(kFullFrame).u2(pc - next).u2(locals.size()), pool, locals);
      writer.u2(stack.size());
    }
    write_types(writer, pool, stack);
    last_locals = std::move(locals);
    next = pc + 1;
  }
  return {pool.add_utf8("StackMapTable"), writer.finish()};
}

}  // namespace inject::classfile
