#include "probes/weave/condition.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/json/parse.hpp>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "probes/weave/operands.hpp"

namespace inject::weave {
namespace {

using namespace classfile;
using wire::Expression;

// The answers of InjectAgentValues.compare and matches.
enum Answer : std::int16_t { kLess = 1, kEqual = 2, kGreater = 4, kDifferent = 8, kAnyAnswer = 15 };

struct Relation {
  std::string_view symbol;
  std::int16_t answers;
  Opcode holds;  // after lcmp or dcmp
};

constexpr auto kRelations = std::to_array<Relation>({{"==", kEqual, kIfEq},
                                                     {"!=", kAnyAnswer - kEqual, kIfNe},
                                                     {"<", kLess, kIfLt},
                                                     {"<=", kLess + kEqual, kIfLe},
                                                     {">", kGreater, kIfGt},
                                                     {">=", kGreater + kEqual, kIfGe}});

bool is_real(const Operand& operand) { return operand.descriptor == "F" || operand.descriptor == "D"; }

double real_value(const Expression& literal) { return json::parse(literal.text).to_number<double>(); }

// Negations are pushed down to the tests, so that each test knows what counts as its failure.
class ConditionWriter {
 public:
  ConditionWriter(Weaver& weaver, Host& host, const std::string& source, const Scope& scope, Label otherwise)
      : weaver_(weaver),
        code_(weaver.code),
        host_(host),
        operands_(weaver, host, source, scope, otherwise),
        base_(weaver.code.frame()),
        otherwise_(otherwise) {}

  // Goes on if the expression is `wanted`.
  void require(const Expression& expression, bool wanted, Label failed) {
    if (expression.kind == Expression::Kind::negation) return require(expression.operands.at(0), !wanted, failed);
    if (expression.kind != Expression::Kind::all && expression.kind != Expression::Kind::any) {
      try {
        test(expression, wanted, failed);
      } catch (const AbsentOperand&) {
        code_.jump(kGoto, failed);
      }
      return code_.keep_slots(base_.locals.size());
    }
    if ((expression.kind == Expression::Kind::all) == wanted) {
      for (const Expression& operand : expression.operands) require(operand, wanted, failed);
      return;
    }
    const Label passed = code_.label(base_);
    for (const Expression& operand : expression.operands) {
      const Label next = &operand == &expression.operands.back() ? failed : code_.label(base_);
      require(operand, wanted, next);
      if (next == failed) break;
      code_.jump(kGoto, passed);
      code_.bind(next);
    }
    code_.bind(passed);
  }

 private:
  void test(const Expression& expression, bool wanted, Label failed) {
    if (expression.kind == Expression::Kind::comparison)
      return compare(expression, expression.text, expression.operands.at(0), expression.operands.at(1), wanted, failed);
    if (expression.kind == Expression::Kind::call) return call(expression, wanted, failed);
    const Operand value = operands_.evaluate(expression);
    if (const Sort sort = operands_.sort_of(value); sort != Sort::truth && sort != Sort::unknown)
      throw operands_.mistake(expression, "this is " + Operands::type_text(value) + ", not a test",
                              "Compare it with something.");
    // Compared with its opposite, so that a null is neither true nor false.
    const Expression literal{Expression::Kind::truth, wanted ? "true" : "false"};
    write_comparison(kRelations[0], value, operands_.evaluate(literal), true, failed);
  }

  void call(const Expression& expression, bool wanted, Label failed) {
    const std::string& name = expression.text;
    const Expression& receiver = expression.operands.at(0);
    if (name == "equals") return compare(expression, "==", receiver, expression.operands.at(1), wanted, failed);
    const Operand text = operands_.evaluate(receiver);
    const Operand part = operands_.evaluate(expression.operands.at(1));
    for (const Operand* operand : {&text, &part}) {
      const Sort sort = operands_.sort_of(*operand);
      const bool is_collection = operand->descriptor.starts_with("Ljava/util/");
      if (sort != Sort::text && sort != Sort::constant && (sort != Sort::unknown || is_collection))
        throw operands_.mistake(*operand->source,
                                fmt::format("{} needs text, not {}", name, Operands::type_text(*operand)));
    }
    push_as_object(text);
    push_as_object(part);
    code_.push_short(name[0]);
    weaver_.call_bridge(host_, "Values", "matches", "(Ljava/lang/Object;Ljava/lang/Object;I)I");
    const Local answer = code_.store_new();
    code_.load(answer);
    code_.jump(kIfEq, otherwise_);
    require_answer(answer, wanted ? kEqual : kDifferent, failed);
  }

  // Beside an enum, PAID means "PAID"; beside a char, "x" means a number; beside a duration, a number means seconds.
  Operand evaluate_beside(const Expression& expression, const Operand& other, Expression& literal) {
    const Sort sort = operands_.sort_of(other);
    const bool looks_constant =
        std::ranges::none_of(expression.text, [](char letter) { return letter >= 'a' && letter <= 'z'; });
    literal = expression;
    if (operands_.may_be_enum_constant(expression) &&
        (sort == Sort::constant || (sort == Sort::unknown && looks_constant))) {
      literal = {Expression::Kind::text, expression.text, expression.at};
    } else if (expression.kind == Expression::Kind::text && sort == Sort::number &&
               to_utf16(expression.text).size() == 1) {
      literal = {Expression::Kind::whole, std::to_string(int{to_utf16(expression.text)[0]}), expression.at};
    } else if (sort == Sort::duration && expression.kind < Expression::Kind::duration) {
      const double nanos = std::clamp(real_value(expression) * 1e9, -9e18, 9e18);
      literal = {Expression::Kind::duration, std::to_string(static_cast<std::int64_t>(nanos)), expression.at};
    }
    if (sort == Sort::constant && literal.kind == Expression::Kind::text) {
      const std::string type = Operands::type_text(other);
      if (expression.kind == Expression::Kind::field && !("." + type).ends_with("." + expression.operands[0].text))
        throw operands_.mistake(expression.operands[0], fmt::format("that is not {}", type));
      const auto constants = host_.known_class(Type::of(other.descriptor).name).value().constants.value();
      if (std::ranges::find(constants, literal.text) == constants.end()) {
        throw operands_.mistake(expression,
                                fmt::format("{} has no constant {}", Operands::type_text(other), literal.text),
                                "It has: " + join(constants, ", ") + ".");
      }
    }
    return operands_.evaluate(literal);
  }

  void compare(const Expression& whole, std::string_view symbol, const Expression& left, const Expression& right,
               bool wanted, Label failed) {
    const std::span<const Relation> relations = kRelations;
    const auto found = std::ranges::find(relations, symbol, &Relation::symbol);
    if (found == relations.end()) throw operands_.mistake(whole, "there is no such operator");
    const Relation& relation = *found;
    const auto is_plain = [&](const Expression& side) {
      return side.is_literal() || operands_.may_be_enum_constant(side);
    };
    const bool right_first = is_plain(left) && !is_plain(right);
    Expression literal;
    Operand first = operands_.evaluate(right_first ? right : left);
    Operand second = evaluate_beside(right_first ? left : right, first, literal);
    if (right_first) std::swap(first, second);
    check_comparable(whole, relation, first, second);
    write_comparison(relation, first, second, wanted, failed);
  }

  void check_comparable(const Expression& whole, const Relation& relation, const Operand& left, const Operand& right) {
    const auto fits = [&](const Operand& one, const Operand& other) {
      const Sort sort = operands_.sort_of(one);
      const Sort others = operands_.sort_of(other);
      if (sort == Sort::null) return other.descriptor.size() != 1;
      return sort == others || (sort == Sort::unknown && others != Sort::duration) ||
             (sort == Sort::constant && others == Sort::text);
    };
    if (!fits(left, right) && !fits(right, left)) {
      throw operands_.mistake(
          whole, fmt::format("{} cannot be compared with {}", Operands::type_text(left), Operands::type_text(right)),
          "Text needs quotes. An object is compared by one of its fields.");
    }
    for (const Operand* operand : {&left, &right}) {
      const Sort sort = operands_.sort_of(*operand);
      if (relation.holds > kIfNe && sort != Sort::number && sort != Sort::duration && sort != Sort::unknown)
        throw operands_.mistake(
            whole, fmt::format("{} needs numbers, not {}", relation.symbol, Operands::type_text(*operand)));
    }
  }

  void write_comparison(const Relation& relation, const Operand& left, const Operand& right, bool wanted,
                        Label failed) {
    const auto is_null = [](const Operand& operand) { return operand.source->kind == Expression::Kind::null; };
    if (is_null(left) || is_null(right)) {
      push_as_object(is_null(left) ? right : left);
      return code_.jump((relation.holds == kIfEq) == wanted ? kIfNonNull : kIfNull, failed);
    }
    if (left.is_object() || right.is_object()) {
      // As in Java, a box is opened for < or >, so a null there is a null on the way.
      for (const Operand* operand : {&left, &right}) {
        if (relation.holds <= kIfNe || !operand->is_object()) continue;
        push_as_object(*operand);
        code_.jump(kIfNull, otherwise_);
      }
      push_as_object(left);
      push_as_object(right);
      weaver_.call_bridge(host_, "Values", "compare", "(Ljava/lang/Object;Ljava/lang/Object;)I");
      return require_answer(code_.store_new(), wanted ? relation.answers : kAnyAnswer - relation.answers, failed);
    }
    const bool as_real = is_real(left) || is_real(right);
    // So that a float which is shown as 0.1 equals 0.1.
    const bool as_float = left.descriptor == "F" || right.descriptor == "F";
    push_number(left, as_real, as_float);
    push_number(right, as_real, as_float);
    // Of the two forms, the one under which a NaN fails the test.
    code_.op(!as_real ? kLcmp : relation.holds == kIfLt || relation.holds == kIfLe ? kDcmpg : kDcmpl);
    code_.jump(wanted ? opposite(relation.holds) : relation.holds, failed);
  }

  void require_answer(const Local& answer, int answers, Label failed) {
    code_.load(answer);
    code_.push_short(static_cast<std::int16_t>(answers));
    code_.op(kIand);
    code_.jump(kIfEq, failed);
  }

  // As a long, or as a double.
  void push_number(const Operand& operand, bool as_real, bool as_float) {
    const Expression& literal = *operand.source;
    if (!operand.held && as_real) {
      const double value = real_value(literal);
      return code_.push_double(as_float ? double{static_cast<float>(value)} : value);
    }
    if (!operand.held)
      return code_.push_long(parse_number<std::int64_t>(literal.text).value_or(literal.text == "true" ? 1 : 0));
    const Type::Kind kind = operand.held->type.kind;
    code_.load(*operand.held);
    if (kind == Type::int32) code_.op(kI2l);
    if (kind == Type::float32) code_.op(kF2d);
    if (as_real && !is_real(operand)) code_.op(kL2d);
  }

  void push_as_object(const Operand& operand) {
    if (!operand.is_object()) {
      push_number(operand, is_real(operand), false);
      code_.push_short(operand.descriptor[0]);
      return is_real(operand) ? weaver_.call_bridge(host_, "Values", "real", "(DI)Ljava/lang/Object;")
                              : weaver_.call_bridge(host_, "Values", "whole", "(JI)Ljava/lang/Object;");
    }
    if (operand.held) return code_.load(*operand.held);
    operand.source->kind == Expression::Kind::null ? code_.op(kAconstNull)
                                                   : code_.push_string(modified_utf8(operand.source->text));
  }

  Weaver& weaver_;
  Assembler& code_;
  Host& host_;
  Operands operands_;
  Frame base_;
  Label otherwise_;
};

}  // namespace

Scope Scope::of_parameters(const Weaver& weaver, const std::vector<Named>& parameters) {
  Scope scope{parameters};
  const std::size_t first = weaver.method.is(kStatic) ? 0 : 1;
  for (std::size_t index = first; index < parameters.size(); ++index) {
    const std::string alias = "arg" + std::to_string(index - first);
    if (alias != parameters[index].name)
      scope.names.push_back({alias, parameters[index].descriptor, parameters[index].local});
  }
  std::erase_if(scope.names, [&](const Named& each) {
    return weaver.code.frame().local(each.local.slot).kind == Type::unbuilt_this;
  });
  return scope;
}

void write_condition(Weaver& weaver, Host& host, const std::string& source, std::span<const Expression> parts,
                     const Scope& scope, Label otherwise) {
  ConditionWriter writer(weaver, host, source, scope, otherwise);
  for (const Expression& part : parts) writer.require(part, true, otherwise);
}

}  // namespace inject::weave
