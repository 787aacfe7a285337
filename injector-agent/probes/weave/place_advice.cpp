#include "probes/weave/place_advice.hpp"

#include <algorithm>

#include "base/unicode.hpp"
#include "classfile/variables.hpp"

namespace inject::weave {
namespace {

using namespace classfile;

class SnapshotAdvice : public Advice {
 public:
  SnapshotAdvice(Host& host, const OptionalCondition& condition, int line)
      : host_(host), condition_(condition), line_(line) {}

  void prepare(Weaver& weaver) override { starts_ = weaver.flow.starts_of_line(line_); }

  void before(Weaver& weaver, const Instruction& instruction) override {
    // A subroutine's return address cannot be put aside, so the probe waits until the code has stored it.
    const auto& stack = weaver.code.frame().stack;
    due_ = due_ || starts_.contains(instruction.pc);
    if (!due_ || std::ranges::find(stack, Type::return_address, &Type::kind) != stack.end()) return;
    due_ = false;
    const std::vector<Named> variables = variables_at(weaver, instruction.pc);
    const SiteId site = host_.site(weaver.shape(Role::line, variables, line_));
    weaver.guarded([&](Label skip, auto) {
      write_condition(weaver, host_, condition_, scope_of(weaver, variables), skip);
      weaver.admit(host_, site, skip);
      weaver.hit(host_, site, variables);
      weaver.code.op(kPop);
    });
  }

 private:
  static Scope scope_of(const Weaver& weaver, const std::vector<Named>& variables) {
    Scope scope{variables};
    for (const Named& alias : Scope::of_parameters(weaver, weaver.parameters).names) {
      const auto same =
          std::ranges::find_if(variables, [&](const Named& each) { return each.local.slot == alias.local.slot; });
      if (same != variables.end() && same->name != alias.name)
        scope.names.push_back({alias.name, same->descriptor, same->local});
    }
    return scope;
  }

  Host& host_;
  const OptionalCondition& condition_;
  int line_;
  std::set<Pc> starts_;
  bool due_ = false;
};

class FieldAdvice : public Advice {
 public:
  FieldAdvice(Host& host, const OptionalCondition& condition, FieldTest is_it, bool reads)
      : host_(host), condition_(condition), is_it_(std::move(is_it)), reads_(reads) {}

  void before(Weaver& weaver, const Instruction& instruction) override {
    if (!touches_field(weaver.file, instruction, is_it_, reads_)) return;
    Assembler& code = weaver.code;
    // Reading a static field may initialise its class, and a failure of that is the application's to see.
    if (instruction.opcode == kPutStatic) code.emit({0, kGetStatic, instruction.constant});
    if (instruction.opcode == kGetField) code.op(kDup);
    if (instruction.opcode == kPutStatic || instruction.opcode == kGetField) aside_ = code.store_new();
    if (instruction.opcode == kGetStatic || instruction.opcode == kGetField) return;
    weaver.guarded([&](Label skip, const SavedStack& stack) {
      if (instruction.opcode == kPutStatic) return report(weaver, instruction, {{}, aside_, stack.top()}, skip);
      const Local& holder = stack.top(1);
      // Before super(…) the object cannot be read, and its fields are all zero.
      if (holder.type.kind == Type::unbuilt_this)
        return report(weaver, instruction, {{}, weaver.keep(stack.top().type), stack.top()}, skip);
      code.load(holder);
      code.jump(kIfNull, skip);
      code.load(holder);
      code.emit({0, kGetField, instruction.constant});
      report(weaver, instruction, {holder, code.store_new(), stack.top()}, skip);
    });
  }

  void after(Weaver& weaver, const Instruction& instruction) override {
    const bool is_read = instruction.opcode == kGetStatic || instruction.opcode == kGetField;
    if (!is_read || !touches_field(weaver.file, instruction, is_it_, reads_)) return;
    weaver.guarded([&](Label skip, const SavedStack& stack) {
      report(weaver, instruction,
             {instruction.opcode == kGetField ? std::optional(aside_) : std::nullopt, {}, stack.top()}, skip);
    });
  }

 private:
  struct Access {
    std::optional<Local> holder;
    std::optional<Local> old;  // of a write
    Local value;
  };

  void report(Weaver& weaver, const Instruction& instruction, const Access& access, Label skip) {
    const Reference field = weaver.file.pool.reference(instruction.constant);
    std::vector<Named> values{{std::string(kOutcome), field.descriptor, access.value}};
    // A read leaves the value as it was.
    Scope scope{{{"new", field.descriptor, access.value},
                 {"old", field.descriptor, access.old.value_or(access.value)},
                 {"value", field.descriptor, access.value}}};
    if (access.old) values.push_back({std::string(kOld), field.descriptor, *access.old});
    if (access.holder) {
      values.push_back({std::string(kHolder), std::string(kObject), *access.holder});
      scope.names.push_back({"this", *Type::of_class(field.owner).descriptor(), *access.holder});
    } else if (instruction.opcode == kPutField) {
      scope.absent.push_back({"this", ""});
    }
    SiteShape shape = weaver.shape(access.old ? Role::written : Role::read, values);
    shape.calls = {{field}};
    const SiteId site = host_.site(std::move(shape));
    write_condition(weaver, host_, condition_, scope, skip);
    weaver.admit(host_, site, skip);
    weaver.hit(host_, site, values);
    weaver.code.op(kPop);
  }

  Host& host_;
  const OptionalCondition& condition_;
  FieldTest is_it_;
  bool reads_;
  Local aside_;
};

}  // namespace

std::vector<Named> variables_at(const Weaver& weaver, Pc pc) {
  const auto listed = listed_variables(weaver.file, weaver.method, weaver.flow.code);
  std::vector<Named> variables;
  for (std::size_t slot = 0; slot < weaver.flow.code.max_locals; ++slot) {
    const Type held = weaver.code.frame().local(slot);
    if (!held.descriptor()) continue;
    const auto fits = [&](const std::string& descriptor) {
      return Type::of(descriptor).opcode_offset() == held.opcode_offset();
    };
    const auto variable = std::ranges::find_if(listed, [&](const Variable& each) {
      return each.slot == slot && each.start <= pc && pc < each.start + each.length && fits(each.descriptor);
    });
    const auto parameter = std::ranges::find_if(
        weaver.parameters, [&](const Named& each) { return each.local.slot == slot && fits(each.descriptor); });
    if (variable != listed.end()) {
      variables.push_back({valid_utf8(variable->name.value_or("")), variable->descriptor, {slot, held}});
    } else if (listed.empty() && parameter != weaver.parameters.end()) {
      variables.push_back({parameter->name, parameter->descriptor, {slot, held}});
    } else if (listed.empty()) {
      variables.push_back({"slot" + std::to_string(slot), *held.descriptor(), {slot, held}});
    }
  }
  return variables;
}

std::unique_ptr<Advice> snapshot_advice(Host& host, const OptionalCondition& condition, int line) {
  return std::make_unique<SnapshotAdvice>(host, condition, line);
}

bool touches_field(const ClassFile& file, const Instruction& instruction, const FieldTest& is_it, bool reads) {
  const std::uint8_t opcode = instruction.opcode;
  return (opcode == kPutField || opcode == kPutStatic || (reads && (opcode == kGetField || opcode == kGetStatic))) &&
         is_it(file.pool.reference(instruction.constant));
}

std::unique_ptr<Advice> field_advice(Host& host, const OptionalCondition& condition, FieldTest is_it, bool reads) {
  return std::make_unique<FieldAdvice>(host, condition, std::move(is_it), reads);
}

}  // namespace inject::weave
