#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "classfile/code.hpp"

// What the verifier knows at a place in a method: JVMS 4.7.4 and 4.10.1. No class hierarchy is ever needed here.
namespace inject::classfile {

struct Type {
  // Up to `unbuilt`, the numbers are the StackMapTable's.
  enum Kind : std::uint8_t { top, int32, float32, float64, int64, null, unbuilt_this, object, unbuilt, return_address };

  static Type of(std::string_view descriptor);
  static Type of_class(std::string name) { return {object, std::move(name)}; }

  [[nodiscard]] std::size_t slots() const { return kind == int64 || kind == float64 ? 2 : 1; }

  // Of a value that may be passed to a method; nothing for any other.
  [[nodiscard]] std::optional<std::string> descriptor() const;

  // What is added to iload, istore or ireturn.
  [[nodiscard]] int opcode_offset() const;

  bool operator==(const Type&) const = default;

  Kind kind = top;
  std::string name{};  // of an object, as a class constant has it
  Pc made_at = 0;      // of an unbuilt object, its `new`
};

// Throws Failure if code takes `wanted` from a stack that has less.
void require_on_stack(std::size_t wanted, std::size_t present);

// Both are by slot: a long or a double is followed by a top.
struct Frame {
  static Frame on_entry(const ClassFile& file, const Member& method);

  // Changes the frame as the instruction does. Throws Failure if the stack has too little.
  void apply(const ClassFile& file, const Instruction& instruction);

  void push(const Type& type);
  void set_local(std::size_t slot, const Type& type);
  [[nodiscard]] Type local(std::size_t slot) const { return slot < locals.size() ? locals[slot] : Type{}; }
  [[nodiscard]] Type top_value() const;

  // In a constructor, until it has called super(…) or this(…).
  [[nodiscard]] bool has_unbuilt_this() const;

  std::vector<Type> locals;
  std::vector<Type> stack;
};

// A method's frames take memory as its slots times its branches: gigabytes, at the most that the format allows.
class FrameBudget {
 public:
  // Throws Failure once the frames together have too many slots.
  void spend(const Frame& frame);

 private:
  std::size_t slots_ = 0;
};

using Frames = std::map<Pc, Frame>;

// The slot that a store instruction writes.
std::optional<std::size_t> stored_slot(const Instruction& instruction);

// The method's StackMapTable; empty if it has none.
Frames read_stack_maps(const ClassFile& file, const Member& method, const Code& code);
Attribute write_stack_maps(ConstantPool& pool, const Frames& frames);

}  // namespace inject::classfile
