#include "classfile/code.hpp"

#include <algorithm>

namespace inject::classfile {
namespace {

// What follows each opcode: a count of plain bytes; c, C a constant's index of 1, 2 bytes; D, E one of 2 bytes and
// then 1, 2 plain ones; j, J a jump of 2, 4 bytes; s a switch; w the wide prefix.
constexpr std::string_view kOperands =
    "0000000000000000"  //   0 nop to dconst_1
    "12cCC11111000000"  //  16 bipush to lload_1
    "0000000000000000"  //  32
    "0000001111100000"  //  48 to the stores
    "0000000000000000"  //  64
    "0000000000000000"  //  80
    "0000000000000000"  //  96 arithmetic
    "0000000000000000"  // 112
    "0000200000000000"  // 128 to iinc and conversions
    "000000000jjjjjjj"  // 144 to the conditions
    "jjjjjjjjj1ss0000"  // 160 to goto, jsr, ret, switches and returns
    "00CCCCCCCEEC1C00"  // 176 to fields, calls, new and athrow
    "CC00wDjjJJ";       // 192 checkcast to jsr_w

void read_switch(ByteReader& reader, Instruction& instruction) {
  const auto jump = [&] { instruction.targets.push_back(instruction.pc + reader.u4()); };
  reader.take((4 - reader.position() % 4) % 4);
  jump();
  if (instruction.opcode == kTableSwitch) {
    const std::size_t start = reader.position();
    const std::uint32_t low = reader.u4();
    std::uint64_t cases = std::uint64_t{reader.u4() - low} + 1;
    instruction.operands = reader.since(start);
    for (; cases > 0; --cases) jump();
    return;
  }
  for (std::uint32_t cases = reader.u4(); cases > 0; --cases) {
    instruction.operands += reader.take(4);
    jump();
  }
}

Instruction read_instruction(ByteReader& reader) {
  Instruction instruction{static_cast<Pc>(reader.position()), reader.u1()};
  if (instruction.opcode >= kOperands.size()) reader.fail("there is no opcode " + std::to_string(instruction.opcode));
  switch (const char form = kOperands[instruction.opcode]) {
    case 'c':
      instruction.constant = Index{reader.u1()};
      break;
    case 'C':
    case 'D':
    case 'E':
      instruction.constant = read_index(reader);
      instruction.operands = reader.take(static_cast<std::size_t>(form - 'C'));
      if (instruction.opcode == kLdcWide) instruction.opcode = kLdc;
      break;
    case 'j':
      instruction.targets.push_back(instruction.pc + static_cast<Pc>(static_cast<std::int16_t>(reader.u2())));
      break;
    case 'J':
      instruction.targets.push_back(instruction.pc + reader.u4());
      instruction.opcode = instruction.opcode == kGotoWide ? kGoto : kJsr;
      break;
    case 's':
      read_switch(reader, instruction);
      break;
    case 'w':
      instruction.opcode = reader.u1();
      instruction.operands = reader.take(instruction.opcode == kIinc ? 4 : 2);
      break;
    default:
      instruction.operands = reader.take(static_cast<std::size_t>(form - '0'));
  }
  return instruction;
}

}  // namespace

std::optional<Code> Code::of(const ClassFile& file, const Member& method) {
  const Attribute* attribute = file.find(method.attributes, "Code");
  if (attribute == nullptr) return std::nullopt;
  ByteReader reader = attribute->reader();
  Code code;
  code.max_stack = reader.u2();
  code.max_locals = reader.u2();
  const std::size_t size = reader.u4();
  code.offset = reader.offset();
  code.bytecode = reader.take(size);
  for (std::size_t left = reader.u2(); left > 0; --left)
    code.handlers.push_back({reader.u2(), reader.u2(), reader.u2(), read_index(reader)});
  code.attributes = read_attributes(reader, file.pool);
  reader.expect_end();
  return code;
}

std::string Code::write() const {
  ByteWriter writer;
  writer.u2(max_stack).u2(max_locals).u4(bytecode.size()).raw(bytecode).u2(handlers.size());
  for (const Handler& handler : handlers)
    writer.u2(handler.start).u2(handler.end).u2(handler.target).u2(number(handler.type));
  write_attributes(writer, attributes);
  return writer.finish();
}

std::vector<Instruction> decode(const Code& code) {
  std::vector<Instruction> instructions;
  for (ByteReader reader(code.bytecode, kClassFile, code.offset); !reader.at_end();)
    instructions.push_back(read_instruction(reader));
  for (const Instruction& instruction : instructions) {
    for (const Pc target : instruction.targets) {
      if (!std::ranges::binary_search(instructions, target, {}, &Instruction::pc)) {
        ByteReader({}, kClassFile, code.offset + instruction.pc).fail("a jump lands on no instruction");
      }
    }
  }
  return instructions;
}

std::vector<Line> lines_of(const ClassFile& file, const Code& code) {
  std::vector<Line> lines;
  for (const Attribute& attribute : code.attributes) {
    if (!file.pool.is(attribute.name, "LineNumberTable")) continue;
    ByteReader reader = attribute.reader();
    for (std::size_t left = reader.u2(); left > 0; --left) lines.push_back({reader.u2(), reader.u2()});
  }
  std::ranges::stable_sort(lines, {}, &Line::start);
  return lines;
}

int line_at(const std::vector<Line>& lines, Pc pc) {
  const auto after = std::ranges::upper_bound(lines, pc, {}, &Line::start);
  return after == lines.begin() ? 0 : std::prev(after)->number;
}

}  // namespace inject::classfile
