#include "probes/condition_parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/json/parse.hpp>
#include <cmath>
#include <tao/pegtl.hpp>
#include <tao/pegtl/contrib/parse_tree.hpp>

#include "base/text.hpp"
#include "base/unicode.hpp"

namespace inject::tool {
namespace {

constexpr std::size_t kLongestCondition = 2000;
constexpr std::size_t kDeepestCondition = 32;

struct Slip {
  std::size_t at;
  std::string why;
  std::string hint{};
};

namespace grammar {

using namespace tao::pegtl;

enum Want { kValue, kName, kRound, kSquare, kQuote, kOperator };

template <Want What>
struct Missing : success {
  template <class Input>
  static bool match(Input& input) {
    constexpr std::array kWhy{"a value is missing here",       "a field's name is missing here",
                              "a ) is missing here",           "a ] is missing here",
                              "the text has no closing quote", "an operator is missing here, or is not one of these"};
    const bool is_about_operators = What == kOperator || What == kRound;
    throw Slip{input.byte(), kWhy[What],
               is_about_operators ? "The operators are == != < <= > >= && || ! contains startsWith endsWith." : ""};
  }
};

template <class Rule, Want What>
using Needed = sor<Rule, Missing<What>>;

struct Gap : star<space> {};
template <class Rule>
using Token = seq<Rule, Gap>;

struct Letter : sor<identifier_other, one<'$'>, utf8::ranges<0xC0, 0x1FFF, 0x2070, 0x10FFFF>> {};
struct Word : seq<not_at<digit>, plus<Letter>> {};
struct Name : Word {};
struct Number
    : seq<opt<one<'-'>>, digit, star<sor<seq<one<'e', 'E'>, one<'+', '-'>>, Letter, one<'.'>, utf8::one<0xB5>>>> {};
template <char Quote>
using Quoted = seq<one<Quote>, star<sor<seq<one<'\\'>, any>, not_one<Quote>>>, Needed<one<Quote>, kQuote>>;
struct Text : sor<Quoted<'"'>, Quoted<'\''>> {};

struct Operand;
struct Arguments : seq<Token<one<'('>>, opt<Operand>, Needed<Token<one<')'>>, kRound>> {};
struct Member : seq<Needed<Token<Name>, kName>, opt<Arguments>> {};
struct Element : seq<Token<one<'['>>, Needed<Operand, kValue>, Needed<Token<one<']'>>, kSquare>> {};
struct Operand : seq<Token<sor<Number, Text, Name>>, star<sor<seq<Token<one<'.'>>, Member>, Element>>> {};

struct Operator
    : sor<two<'='>, string<'!', '='>, string<'<', '='>, string<'>', '='>, one<'<', '>'>,
          seq<sor<TAO_PEGTL_STRING("contains"), TAO_PEGTL_STRING("startsWith"), TAO_PEGTL_STRING("endsWith")>,
              not_at<Letter>>> {};
struct Test : seq<Operand, opt<Token<Operator>, Needed<Operand, kValue>>> {};

struct Any;
struct Unary;
struct Negation : seq<Token<one<'!'>>, Unary> {};
struct Unary : sor<Negation, seq<Token<one<'('>>, Any, Needed<Token<one<')'>>, kRound>>, Test, Missing<kValue>> {};
struct All : list<Unary, Token<two<'&'>>> {};
struct Any : list<All, Token<two<'|'>>> {};
struct Whole : seq<Gap, Any, Needed<tao::pegtl::eof, kOperator>> {};

template <class Rule>
using Kept = parse_tree::selector<Rule, parse_tree::store_content::on<Name, Number, Text, Arguments, Member, Element,
                                                                      Operand, Operator, Test, Negation, All, Any>>;

}  // namespace grammar

using Node = tao::pegtl::parse_tree::node;
using wire::Expression;
using Kind = Expression::Kind;

std::optional<double> finite_number(const std::string& digits) {
  double value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return error == std::errc{} && end == digits.data() + digits.size() && std::isfinite(value) ? std::optional(value)
                                                                                              : std::nullopt;
}

Expression number_literal(std::string_view typed, std::size_t at) {
  constexpr auto kUnits = std::to_array<std::pair<std::string_view, double>>(
      {{"ns", 1}, {"us", 1e3}, {"µs", 1e3}, {"ms", 1e6}, {"s", 1e9}, {"min", 6e10}, {"m", 6e10}, {"h", 3.6e12}});
  std::string digits = lower_case(typed);
  std::erase(digits, '_');
  const std::string whole = digits.substr(0, digits.size() - (digits.ends_with('l') ? 1 : 0));
  if (const auto bits = whole.starts_with("0x") ? parse_number<std::uint64_t>(whole.substr(2), 16) : std::nullopt) {
    const bool is_int = whole == digits && *bits <= UINT32_MAX;
    return {Kind::whole, std::to_string(is_int ? static_cast<std::int32_t>(*bits) : static_cast<std::int64_t>(*bits)),
            at};
  }
  if (const auto value = parse_number<std::int64_t>(whole)) return {Kind::whole, std::to_string(*value), at};
  if (whole.find_first_not_of("-0123456789") == std::string::npos) throw Slip{at, "that number does not fit in a long"};
  for (const auto& [unit, scale] : kUnits) {
    const auto amount =
        digits.ends_with(unit) ? finite_number(digits.substr(0, digits.size() - unit.size())) : std::nullopt;
    if (amount && std::abs(*amount * scale) < 9e18)
      return {Kind::duration, std::to_string(std::llround(*amount * scale)), at};
  }
  if (digits.ends_with('f') || digits.ends_with('d')) digits.pop_back();
  if (const auto value = finite_number(digits)) return {Kind::real, fmt::format("{:.17e}", *value), at};
  throw Slip{at, fmt::format("{} is not a number", typed), "Write 42, -1.5, 0xFF, or a duration such as 20ms."};
}

// Java's escapes are JSON's, but for \' and for a bare " between single quotes.
Expression text_literal(std::string_view quoted, std::size_t at) {
  std::string as_json = "\"";
  for (std::size_t index = 1; index + 1 < quoted.size(); ++index) {
    const bool is_escape = quoted[index] == '\\';
    const char letter = quoted[is_escape ? ++index : index];
    if (letter == '"' || (is_escape && letter != '\'')) as_json += '\\';
    as_json += letter;
  }
  json::error_code malformed;
  const json::value text = json::parse(as_json + '"', malformed);
  if (malformed) throw Slip{at, "that text has an escape that is not known", R"(Write a backslash as \\.)"};
  return {Kind::text, std::string(text.as_string()), at};
}

Expression expression_of(const Node& node);

Expression member_of(Expression holder, const Node& member) {
  const std::string name = member.children[0]->string();
  const std::size_t at = member.begin().byte;
  if (member.children.size() == 1) return {Kind::field, name, at, {std::move(holder)}};
  const auto& arguments = member.children[1]->children;
  if (!arguments.empty() && (name == "contains" || name == "startsWith" || name == "endsWith" || name == "equals"))
    return {Kind::call, name, at, {std::move(holder), expression_of(*arguments[0])}};
  Expression length{Kind::field, "length", at, {std::move(holder)}};
  if (arguments.empty() && name == "length") return length;
  throw Slip{at, fmt::format("a condition cannot call {}, as it never runs the application's code", name),
             "Name the field itself, even a private one: order.total, list.size, thrown.message."};
}

Expression expression_of(const Node& node) {
  const std::size_t at = node.begin().byte;
  if (node.is_type<grammar::Number>()) return number_literal(node.string_view(), at);
  if (node.is_type<grammar::Text>()) return text_literal(node.string_view(), at);
  if (node.is_type<grammar::Name>()) {
    const std::string name = node.string();
    return {name == "null" ? Kind::null : name == "true" || name == "false" ? Kind::truth : Kind::name, name, at};
  }
  Expression first = expression_of(*node.children[0]);
  const auto rest = std::span(node.children).subspan(1);
  if (node.is_type<grammar::Negation>()) return {Kind::negation, "", at, {std::move(first)}};
  if (rest.empty()) return first;
  if (node.is_type<grammar::Test>()) {
    const std::string symbol = rest[0]->string();
    return {symbol.size() > 2 ? Kind::call : Kind::comparison,
            symbol,
            rest[0]->begin().byte,
            {std::move(first), expression_of(*rest[1])}};
  }
  if (node.is_type<grammar::Operand>()) {
    if (rest.size() > kDeepestCondition)
      throw Slip{at, fmt::format("that path is past the limit of {} steps", kDeepestCondition)};
    for (const auto& step : rest) {
      first = step->is_type<grammar::Member>()
                  ? member_of(std::move(first), *step)
                  : Expression{
                        Kind::element, "", step->begin().byte, {std::move(first), expression_of(*step->children[0])}};
    }
    return first;
  }
  Expression joined{node.is_type<grammar::All>() ? Kind::all : Kind::any, "", at, {std::move(first)}};
  for (const auto& operand : rest) joined.operands.push_back(expression_of(*operand));
  return joined;
}

Slip too_deep(std::size_t at) {
  return {at, fmt::format("the condition is nested past the limit of {} levels", kDeepestCondition)};
}

void check_depth(const Expression& expression, std::size_t depth) {
  if (depth > kDeepestCondition) throw too_deep(expression.at);
  for (const Expression& operand : expression.operands) check_depth(operand, depth + 1);
}

// Before parsing, which recurses at each of these.
void check_brackets(std::string_view source) {
  std::size_t open = 0;
  std::size_t negations = 0;
  for (std::size_t at = 0; at < source.size(); ++at) {
    const char letter = source[at];
    if (letter == '(' || letter == '[') ++open;
    if ((letter == ')' || letter == ']') && open > 0) --open;
    negations = letter == '!' ? negations + 1 : letter == ' ' ? negations : 0;
    if (std::max(open, negations) > kDeepestCondition) throw too_deep(at);
  }
}

}  // namespace

wire::Condition parse_condition(std::string_view typed) {
  if (typed.size() > kLongestCondition)
    throw Failure(Exit::usage, fmt::format("the condition is past the limit of {} bytes", kLongestCondition));
  std::string source = valid_utf8(trim(typed.substr(typed.starts_with("\uFEFF") ? 3 : 0)));
  // On one line, so that the caret is under its place.
  std::ranges::replace_if(
      source, [](char letter) { return letter == '\n' || letter == '\r' || letter == '\t'; }, ' ');
  try {
    check_brackets(source);
    tao::pegtl::memory_input<> input(source, "");
    Expression root =
        expression_of(*tao::pegtl::parse_tree::parse<grammar::Whole, grammar::Kept>(input)->children.at(0));
    check_depth(root, 1);
    return {source, std::move(root)};
  } catch (const Slip& slip) {
    throw wire::mistake_in(source, slip.at, slip.why, slip.hint);
  }
}

std::optional<Expression> parse_literal(std::string_view typed) {
  try {
    Expression root = parse_condition(typed).root;
    return root.is_literal() && root.kind != Kind::duration ? std::optional(std::move(root)) : std::nullopt;
  } catch (const Failure&) {
    return std::nullopt;
  }
}

}  // namespace inject::tool
