#pragma once

#include <optional>
#include <vector>

#include "classfile/frames.hpp"

namespace inject::classfile {

enum class Label : std::size_t {};

struct Local {
  std::size_t slot = 0;
  Type type;
};

// Thrown if a jump does not fit in 16 bits. Start again with Jumps::far.
class JumpTooFar : public std::exception {};
enum class Jumps { near, far };

// Writes a method's code, and follows the frame as it goes, from which come the stack maps and the maxima.
// What cannot be reached is not written.
class Assembler {
 public:
  Assembler(ClassFile& file, Frame on_entry, Jumps jumps);

  [[nodiscard]] Pc here() const { return static_cast<Pc>(bytes_.size()); }
  [[nodiscard]] bool reachable() const { return reachable_; }
  [[nodiscard]] const Frame& frame() const { return frame_; }

  // A place whose frame is the given one, or the present one. Every jump to it must fit that frame.
  Label label(Frame frame);
  Label label() { return label(frame_); }
  void use(Label label) { labels_[static_cast<std::size_t>(label)].used = true; }
  void bind(Label label);
  [[nodiscard]] Pc pc_of(Label label) const;

  // `targets` stand for the instruction's own.
  void emit(const Instruction& instruction, const std::vector<Label>& targets = {});
  void op(int opcode) { emit({0, static_cast<std::uint8_t>(opcode)}); }
  void jump(Opcode opcode, Label target) { emit({0, opcode}, {target}); }

  // It adds no constant to the pool, which HotSpot would keep for good.
  void push_short(std::int16_t value);
  void push_long(std::int64_t value);
  void push_double(double value);
  void push_string(std::string_view modified_utf8);
  void use_member(Opcode opcode, const Reference& member);
  void use_class(Opcode opcode, std::string_view name);

  void load(const Local& local);
  void store(const Local& local);
  void drop_stack();

  // Pops the top value into a slot above all that are in use, as that type if one is given.
  Local store_new(const std::optional<Type>& type = {});

  // Slots from there on are free again, and none below will be given out.
  void keep_slots(std::size_t count) { frame_.locals.resize(count); }

  // The code, without handlers, and its frames. Throws JumpTooFar.
  Code finish(bool with_stack_maps);

 private:
  struct Place {
    Frame frame;
    std::optional<Pc> pc{};
    bool used = false;
  };

  struct Fixup {
    Pc from;
    std::size_t at;
    std::size_t width;
    Label target;
  };

  void write(std::size_t value, std::size_t width = 1);
  void write_offset(Pc from, Label target, std::size_t width);
  void write_jump(std::uint8_t opcode, Label target);
  void write_switch(const Instruction& instruction, const std::vector<Label>& targets);
  void use_slot(Opcode with_operand, Opcode without, const Local& local);
  void note_sizes();
  void require_within_limits() const;

  ClassFile& file_;
  Frame frame_;
  FrameBudget budget_;
  Jumps jumps_;
  bool reachable_ = true;
  std::string bytes_;
  std::vector<Place> labels_;
  std::vector<Label> bound_;  // in order
  std::vector<Fixup> fixups_;
  std::map<Pc, Pc> moved_news_;
  std::size_t max_stack_ = 0;
  std::size_t max_locals_ = 0;
};

}  // namespace inject::classfile
