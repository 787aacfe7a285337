#pragma once

#include <optional>
#include <vector>

#include "classfile/class_file.hpp"
#include "classfile/opcodes.hpp"

namespace inject::classfile {

// An offset into a method's bytecode.
using Pc = std::uint32_t;

struct Handler {
  Pc start = 0;
  Pc end = 0;
  Pc target = 0;
  Index type = Index::none;  // none catches everything

  [[nodiscard]] bool covers(Pc pc) const { return start <= pc && pc < end; }
};

// A method's Code attribute.
struct Code {
  // Nothing for an abstract or native method.
  static std::optional<Code> of(const ClassFile& file, const Member& method);
  [[nodiscard]] std::string write() const;

  std::uint16_t max_stack = 0;
  std::uint16_t max_locals = 0;
  std::string bytecode;
  std::size_t offset = 0;  // of the bytecode in the file, for errors
  std::vector<Handler> handlers;
  Attributes attributes;
};

// Forms that differ only in the width of an operand are one here: ldc_w is ldc, and goto_w is goto.
struct Instruction {
  Pc pc = 0;
  std::uint8_t opcode = 0;
  Index constant = Index::none;
  std::vector<Pc> targets{};  // of a switch, the default first
  std::string operands{};     // what is neither: slots, immediate values, a switch's keys
};

// Throws Failure for an unknown opcode, or a jump that lands on no instruction.
std::vector<Instruction> decode(const Code& code);

struct Line {
  Pc start = 0;
  int number = 0;
};

// By rising start. Empty if the class was compiled without them.
std::vector<Line> lines_of(const ClassFile& file, const Code& code);
// 0 if it is not known.
int line_at(const std::vector<Line>& lines, Pc pc);

}  // namespace inject::classfile
