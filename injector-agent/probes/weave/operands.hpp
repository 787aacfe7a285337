#pragma once

#include "probes/weave/condition.hpp"

namespace inject::weave {

// One side of a comparison: a literal, or a value that has been put in a slot.
struct Operand {
  enum class Sort { truth, number, duration, text, constant, object, null, unknown };

  const wire::Expression* source = nullptr;
  std::string descriptor;  // empty if it is known only at run time
  std::optional<Local> held{};

  [[nodiscard]] bool is_object() const { return held ? held->type.opcode_offset() == 4 : descriptor.size() != 1; }
};

using Sort = Operand::Sort;

// Thrown for a name in Scope::absent.
class AbsentOperand : public std::exception {};

// Checks and compiles names, fields, elements and lengths. A null on the way jumps to `unreachable`.
class Operands {
 public:
  Operands(Weaver& weaver, Host& host, const std::string& source, const Scope& scope, Label unreachable)
      : weaver_(weaver), code_(weaver.code), host_(host), source_(source), scope_(scope), unreachable_(unreachable) {}

  Operand evaluate(const wire::Expression& expression);

  // Whether it reads as PAID or State.PAID does, and names no variable.
  [[nodiscard]] bool may_be_enum_constant(const wire::Expression& expression) const;

  Operand::Sort sort_of(const Operand& operand);

  // As a message names its type.
  static std::string type_text(const Operand& operand);

  [[nodiscard]] Failure mistake(const wire::Expression& where, const std::string& why,
                                const std::string& hint = {}) const {
    return wire::mistake_in(source_, where.at, why, hint);
  }

 private:
  [[nodiscard]] const Named* variable(std::string_view name) const;
  [[nodiscard]] const classfile::Member* own_field(std::string_view name) const;
  Operand named(const wire::Expression& expression);
  Operand field_of(const Operand& holder, const wire::Expression& step);
  Operand read_field(const Operand& holder, const wire::Expression& step, const std::string& descriptor);
  Operand element_of(const Operand& array, const wire::Expression& step);
  Operand keep_if_something(const wire::Expression& step, std::string descriptor);

  Weaver& weaver_;
  classfile::Assembler& code_;
  Host& host_;
  const std::string& source_;
  const Scope& scope_;
  Label unreachable_;
};

}  // namespace inject::weave
