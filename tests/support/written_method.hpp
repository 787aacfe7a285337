#pragma once

#include "classfile/code.hpp"

namespace inject::test {

// Adds `static void f()`. In its bytecode, ## stands for the constant's index, and % for that in one byte.
inline void add_method(classfile::ClassFile& file, const std::string& bytecode, classfile::Index constant,
                       std::uint16_t max_locals = 0) {
  classfile::Code code;
  code.bytecode = bytecode;
  code.max_locals = max_locals;
  if (const std::size_t at = bytecode.find("##"); at != std::string::npos)
    code.bytecode.replace(at, 2, ByteWriter().u2(number(constant)).finish());
  if (const std::size_t at = bytecode.find('%'); at != std::string::npos)
    code.bytecode[at] = static_cast<char>(number(constant));
  file.methods.push_back({classfile::kStatic,
                          file.pool.add_utf8("f"),
                          file.pool.add_utf8("()V"),
                          {{file.pool.add_utf8("Code"), code.write()}}});
}

}  // namespace inject::test
