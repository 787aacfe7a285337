#include "probes/weave/operands.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "classfile/java_types.hpp"

namespace inject::weave {

using namespace classfile;
using Kind = wire::Expression::Kind;

namespace {

constexpr std::string_view kString = "Ljava/lang/String;";
constexpr std::string_view kLength = "#";  // as InjectAgentField has it

std::string choices_for(const std::string& typed, const std::string& what, std::vector<std::string> names) {
  constexpr std::size_t kMostListed = 40;
  const auto meant = nearest(typed, names);
  const bool is_cut = names.size() > kMostListed;
  names.resize(std::min(names.size(), kMostListed));
  return (meant ? fmt::format("Did you mean {}? ", *meant) : "") +
         (names.empty() ? "" : fmt::format("{}: {}{}", what, join(names, ", "), is_cut ? ", …" : "."));
}

}  // namespace

const Named* Operands::variable(std::string_view name) const {
  const auto found = std::ranges::find(scope_.names, name, &Named::name);
  return found == scope_.names.end() ? nullptr : &*found;
}

const Member* Operands::own_field(std::string_view name) const {
  const auto& fields = weaver_.file.fields;
  const auto found =
      std::ranges::find_if(fields, [&](const Member& each) { return weaver_.file.pool.is(each.name, name); });
  return found == fields.end() ? nullptr : &*found;
}

bool Operands::may_be_enum_constant(const wire::Expression& expression) const {
  const wire::Expression* root = &expression;
  while (root->kind == Kind::field) root = root->operands.data();
  return root->kind == Kind::name && variable(root->text) == nullptr && own_field(root->text) == nullptr &&
         std::ranges::find(scope_.absent, root->text, &Shown::name) == scope_.absent.end();
}

std::string Operands::type_text(const Operand& operand) {
  if (operand.descriptor == kDuration) return "a duration";
  if (operand.source->kind == Kind::null) return "null";
  return operand.descriptor.empty() ? "Object" : java_type(operand.descriptor);
}

Operand::Sort Operands::sort_of(const Operand& operand) {
  constexpr auto kNumberBoxes =
      std::to_array<std::string_view>({"Integer", "Long", "Short", "Byte", "Character", "Double", "Float"});
  const std::string& descriptor = operand.descriptor;
  if (operand.source->kind == Kind::null) return Sort::null;
  if (descriptor.empty()) return Sort::unknown;
  if (descriptor == kDuration) return Sort::duration;
  if (descriptor == "Z" || descriptor == "Ljava/lang/Boolean;") return Sort::truth;
  const auto is_box = [&](std::string_view box) { return descriptor == fmt::format("Ljava/lang/{};", box); };
  if (descriptor.size() == 1 || std::ranges::any_of(kNumberBoxes, is_box)) return Sort::number;
  if (descriptor == kString) return Sort::text;
  if (descriptor.starts_with('[')) return Sort::object;
  const auto known = host_.known_class(Type::of(descriptor).name);
  return !known || known->is_general ? Sort::unknown : known->constants ? Sort::constant : Sort::object;
}

Operand Operands::evaluate(const wire::Expression& expression) {
  switch (expression.kind) {
    case Kind::whole:
      return {&expression, "J"};
    case Kind::real:
      return {&expression, "D"};
    case Kind::duration:
      return {&expression, std::string(kDuration)};
    case Kind::text:
      return {&expression, std::string(kString)};
    case Kind::truth:
      return {&expression, "Z"};
    case Kind::null:
      return {&expression, std::string(kObject)};
    case Kind::name:
      return named(expression);
    case Kind::field:
      return field_of(evaluate(expression.operands.at(0)), expression);
    case Kind::element:
      return element_of(evaluate(expression.operands.at(0)), expression);
    default:
      throw mistake(expression, "a value is needed here, not a test", "Join tests with && and ||.");
  }
}

Operand Operands::named(const wire::Expression& expression) {
  const std::string& name = expression.text;
  if (std::ranges::find(scope_.absent, name, &Shown::name) != scope_.absent.end()) throw AbsentOperand();
  if (const Named* found = variable(name)) return {&expression, found->descriptor, found->local};
  const ClassFile& file = weaver_.file;
  const Member* field = own_field(name);
  if (field != nullptr && field->is(kStatic)) {
    code_.use_member(kGetStatic, {file.name(), name, file.descriptor_of(*field)});
    return {&expression, file.descriptor_of(*field), code_.store_new()};
  }
  std::vector<std::string> names;
  for (const Named& each : scope_.names) names.push_back(each.name);
  for (const Shown& each : scope_.absent) names.push_back(each.name);
  const Named* self = variable("this");
  if (self != nullptr) {
    const std::string owner = Type::of(self->descriptor).name;
    const auto known = host_.known_field(owner, name);
    if ((known && known->exists) || (field != nullptr && owner == file.name()))
      return field_of({&expression, self->descriptor, self->local}, expression);
  }
  for (const Member& each : file.fields) {
    if (!each.is(kSynthetic) && (self != nullptr || each.is(kStatic))) names.push_back(file.name_of(each));
  }
  throw mistake(expression, fmt::format("there is no '{}' here", name), choices_for(name, "These are", names));
}

Operand Operands::field_of(const Operand& holder, const wire::Expression& step) {
  const std::string& type = holder.descriptor;
  const bool has_length = type.starts_with('[') || type == kString;
  if (!holder.held || type.size() == 1 || (type.starts_with('[') && step.text != "length"))
    throw mistake(step, fmt::format("{} has no field '{}'", type_text(holder), step.text));
  if (has_length && step.text == "length") return read_field(holder, step, std::string(kLength));
  if (type == "Ljava/lang/Throwable;" && step.text == "message") {
    Operand message = read_field(holder, {Kind::field, "detailMessage"}, std::string(kString));
    message.source = &step;
    return message;
  }
  const std::string owner = type.empty() ? "java/lang/Object" : Type::of(type).name;
  const auto known = host_.known_field(owner, step.text);
  if (known && !known->exists && step.text != "length") {
    throw mistake(step, fmt::format("{} has no field '{}', and no loaded subclass has", type_text(holder), step.text),
                  choices_for(step.text, "Its fields are", known->others));
  }
  if (known && !known->exists && sort_of(holder) != Operand::Sort::unknown)
    throw mistake(step, type_text(holder) + " has no length", choices_for(step.text, "Its fields are", known->others));
  return read_field(holder, step, known ? known->descriptor : "");
}

Operand Operands::keep_if_something(const wire::Expression& step, std::string descriptor) {
  const Local value = code_.store_new(Type::of(kObject));
  code_.load(value);
  weaver_.call_bridge(host_, "Values", "isSomething", "(Ljava/lang/Object;)Z");
  code_.jump(kIfEq, unreachable_);
  return {&step, std::move(descriptor), value};
}

Operand Operands::read_field(const Operand& holder, const wire::Expression& step, const std::string& descriptor) {
  const SiteId site = host_.site(
      {Role::field, {Type::of(holder.descriptor.empty() ? kObject : holder.descriptor).name, step.text, ""}});
  code_.load(*holder.held);
  weaver_.push_site(site);
  if (descriptor.empty()) {
    weaver_.call_bridge(host_, "Field", "any", "(Ljava/lang/Object;II)Ljava/lang/Object;");
    return keep_if_something(step, "");
  }
  const char kind = descriptor.size() > 1 ? 'L' : descriptor[0];
  code_.push_short(kind);
  weaver_.call_bridge(host_, "Field", "has", "(Ljava/lang/Object;III)Z");
  code_.jump(kIfEq, unreachable_);
  code_.load(*holder.held);
  weaver_.push_site(site);
  code_.push_short(kind);
  if (kind == 'L') {
    weaver_.call_bridge(host_, "Field", "object", "(Ljava/lang/Object;III)Ljava/lang/Object;");
  } else if (kind == 'F' || kind == 'D') {
    weaver_.call_bridge(host_, "Field", "real", "(Ljava/lang/Object;III)D");
  } else {
    weaver_.call_bridge(host_, "Field", "whole", "(Ljava/lang/Object;III)J");
  }
  return {&step, descriptor == kLength ? "I" : descriptor, code_.store_new()};
}

Operand Operands::element_of(const Operand& array, const wire::Expression& step) {
  const bool is_array = array.descriptor.starts_with('[');
  if (!array.held || (!is_array && !array.descriptor.empty() && array.descriptor != kObject)) {
    throw mistake(step, type_text(array) + " is not an array",
                  "A collection is reached through its fields, as in list.elementData[0] or list.size.");
  }
  const Operand index = evaluate(step.operands.at(1));
  const Operand::Sort sort = sort_of(index);
  if ((sort != Operand::Sort::number && sort != Operand::Sort::unknown) || index.descriptor == "F" ||
      index.descriptor == "D")
    throw mistake(*index.source, "an index must be a whole number, not " + type_text(index));
  code_.load(*array.held);
  index.held ? code_.load(*index.held) : code_.push_long(parse_number<std::int64_t>(index.source->text).value());
  if (index.is_object()) weaver_.call_bridge(host_, "Values", "index", "(Ljava/lang/Object;)J");
  if (index.held && index.held->type.kind == Type::int32) code_.op(kI2l);
  weaver_.call_bridge(host_, "Values", "element", "(Ljava/lang/Object;J)Ljava/lang/Object;");
  return keep_if_something(step, is_array ? array.descriptor.substr(1) : "");
}

}  // namespace inject::weave
