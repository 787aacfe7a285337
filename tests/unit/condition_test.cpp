#include <gmock/gmock.h>

#include <random>

#include "probes/condition_parser.hpp"

namespace inject::tool {
namespace {

using testing::HasSubstr;

std::string as_lisp(const wire::Expression& expression) {
  using Kind = wire::Expression::Kind;
  const Kind kind = expression.kind;
  std::string text = kind == Kind::all        ? "and"
                     : kind == Kind::any      ? "or"
                     : kind == Kind::negation ? "not"
                     : kind == Kind::element  ? "at"
                                              : expression.text;
  for (const wire::Expression& operand : expression.operands) text += " " + as_lisp(operand);
  return expression.operands.empty() ? text : "(" + text + ")";
}

std::string parsed_or_refusal(std::string_view typed) {
  try {
    return as_lisp(wire::Condition::decode(parse_condition(typed).encode()).root);
  } catch (const Failure& failure) {
    return failure.code() == Exit::usage ? failure.what() : "the wrong code";
  }
}

}  // namespace

TEST(ConditionParser, BindsAsJavaDoes) {
  EXPECT_EQ(parsed_or_refusal("a || b && !c || (d || e) && f"), "(or a (and b (not c)) (and (or d e) f))");
  EXPECT_EQ(parsed_or_refusal("\uFEFF größe.b[i.c]\r\n>=-16L "), "(>= (at (b größe) (c i)) -16)");
  EXPECT_EQ(parsed_or_refusal("this$0.b[i.c].length()!=0xFFFFFFFF"), "(!= (length (at (b this$0) (c i))) -1)");
  EXPECT_EQ(parsed_or_refusal(R"(s contains 'a"\'' && s.startsWith("\u00e9\t"))"),
            "(and (contains s a\"') (startsWith s é\t))");
  EXPECT_EQ(parsed_or_refusal("elapsed > 1.5ms && elapsed < 20µs"), "(and (> elapsed 1500000) (< elapsed 20000))");
}

TEST(ConditionParser, PutsACaretUnderTheMistake) {
  EXPECT_THAT(parsed_or_refusal("größe = 1"), HasSubstr("\n  größe = 1\n        ^"));
  EXPECT_THAT(parsed_or_refusal("a > "), HasSubstr("a value is missing"));
  EXPECT_THAT(parsed_or_refusal(""), HasSubstr("a value is missing"));
  EXPECT_THAT(parsed_or_refusal("(a > 1"), HasSubstr("a ) is missing"));
  EXPECT_THAT(parsed_or_refusal("a == \"b"), HasSubstr("no closing quote"));
  EXPECT_THAT(parsed_or_refusal("a > 9223372036854775808"), HasSubstr("does not fit in a long"));
  EXPECT_THAT(parsed_or_refusal("a > 5 ms"), HasSubstr("an operator is missing"));
  EXPECT_THAT(parsed_or_refusal("a > 1e999"), HasSubstr("is not a number"));
}

TEST(ConditionParser, RefusesWhatIsPastItsLimits) {
  EXPECT_THAT(parsed_or_refusal(std::string(900, '(') + "a" + std::string(900, ')')), HasSubstr("limit of 32 levels"));
  EXPECT_THAT(parsed_or_refusal(std::string(1900, '!') + "a"), HasSubstr("limit of 32 levels"));
  EXPECT_THAT(parsed_or_refusal(std::string(2001, 'a')), HasSubstr("limit of 2000 bytes"));
}

TEST(Condition, OneThatArrivesWithoutItsOperandsIsRefused) {
  using Kind = wire::Expression::Kind;
  for (const Kind kind :
       {Kind::field, Kind::element, Kind::call, Kind::comparison, Kind::negation, Kind::any, Kind{99}})
    EXPECT_THROW(wire::Expression::decode(wire::Expression{kind}.encode()), Failure);
}

TEST(ConditionParser, AnyTextIsParsedOrRefused) {
  const std::vector<std::string> pieces{"a",  ".", "(",  ")", "[",  "]",  "1", "-",        "e",    "\"", "'",
                                        "\\", "!", "==", "<", "&&", "||", " ", "contains", "\xFF", "ms"};
  std::mt19937 random(6);  // NOLINT(cert-msc51-cpp): the same cases each time
  for (int round = 0; round < 3000; ++round) {
    std::string text;
    for (auto left = random() % 9; left > 0; --left) text += pieces[random() % pieces.size()];
    EXPECT_NE(parsed_or_refusal(text), "the wrong code") << text;
  }
}

}  // namespace inject::tool
