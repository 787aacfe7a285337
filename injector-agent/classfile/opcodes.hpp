#pragma once

#include <cstdint>

// The opcodes that are read or written by name. Of a family, the first or last marks its range.
namespace inject::classfile {

enum Opcode : std::uint8_t {
  kAconstNull = 1,
  kIconst0 = 3,
  kLconst0 = 9,
  kSipush = 17,
  kLdc = 18,
  kLdcWide = 19,
  kLdc2 = 20,
  kIload = 21,  // then long, float, double and reference, as in every typed family
  kAload = 25,
  kIload0 = 26,
  kAload0 = 42,
  kIaload = 46,
  kAaload = 50,
  kSaload = 53,
  kIstore = 54,
  kAstore = 58,
  kIstore0 = 59,
  kIastore = 79,
  kLastore = 80,
  kAastore = 83,
  kSastore = 86,
  kPop = 87,
  kPop2 = 88,
  kDup = 89,
  kSwap = 95,
  kLsub = 101,
  kIdiv = 108,
  kLdiv = 109,
  kIrem = 112,
  kLrem = 113,
  kIand = 126,
  kIinc = 132,
  kI2l = 133,
  kL2i = 136,
  kL2d = 138,
  kF2d = 141,
  kD2f = 144,
  kLcmp = 148,
  kDcmpl = 151,
  kDcmpg = 152,
  kIfEq = 153,
  kIfNe = 154,
  kIfLt = 155,
  kIfGe = 156,
  kIfGt = 157,
  kIfLe = 158,
  kGoto = 167,
  kJsr = 168,
  kRet = 169,
  kTableSwitch = 170,
  kLookupSwitch = 171,
  kIreturn = 172,
  kReturn = 177,
  kGetStatic = 178,
  kPutStatic = 179,
  kGetField = 180,
  kPutField = 181,
  kInvokeVirtual = 182,
  kInvokeSpecial = 183,
  kInvokeStatic = 184,
  kInvokeInterface = 185,
  kInvokeDynamic = 186,
  kNew = 187,
  kNewArray = 188,
  kANewArray = 189,
  kAthrow = 191,
  kCheckCast = 192,
  kMonitorEnter = 194,
  kMonitorExit = 195,
  kWide = 196,
  kMultiANewArray = 197,
  kIfNull = 198,
  kIfNonNull = 199,
  kGotoWide = 200,
  kJsrWide = 201,
};

constexpr bool is_return(std::uint8_t opcode) { return opcode >= kIreturn && opcode <= kReturn; }

constexpr bool is_call(std::uint8_t opcode) { return opcode >= kInvokeVirtual && opcode <= kInvokeDynamic; }

constexpr bool names_its_callee(std::uint8_t opcode) { return is_call(opcode) && opcode != kInvokeDynamic; }

// Whether the next instruction can follow this one directly. After a jsr it is reached by the subroutine's ret.
constexpr bool falls_through(std::uint8_t opcode) { return (opcode < kGoto || opcode > kReturn) && opcode != kAthrow; }

// Of a conditional jump.
constexpr Opcode opposite(std::uint8_t opcode) {
  return static_cast<Opcode>(opcode >= kIfNull ? opcode ^ 1 : ((opcode + 1) ^ 1) - 1);
}

}  // namespace inject::classfile
