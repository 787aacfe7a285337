#include "probes/weave/weaver.hpp"

#include <algorithm>
#include <array>

#include "base/unicode.hpp"
#include "classfile/java_types.hpp"
#include "classfile/variables.hpp"

namespace inject::weave {

using namespace classfile;

namespace {

Type throwable() { return Type::of_class("java/lang/Throwable"); }

bool is_reference(const Named& value) { return value.descriptor.size() > 1; }

void widen_to_bits(Assembler& code, const Type& type) {
  if (type.kind == Type::float32) code.use_member(kInvokeStatic, {"java/lang/Float", "floatToRawIntBits", "(F)I"});
  if (type.kind == Type::float64) code.use_member(kInvokeStatic, {"java/lang/Double", "doubleToRawLongBits", "(D)J"});
  if (type.slots() == 1) code.op(kI2l);
}

// An Object[] of the references, or a long[] of the primitives; null if there are none.
void push_array(Assembler& code, const std::vector<Named>& values, bool references) {
  const auto count = std::ranges::count(values, references, is_reference);
  if (count == 0) return code.op(kAconstNull);
  code.push_short(static_cast<std::int16_t>(count));
  references ? code.use_class(kANewArray, "java/lang/Object") : code.emit({0, kNewArray, Index::none, {}, "\x0B"});
  std::int16_t index = 0;
  for (const Named& value : values) {
    if (is_reference(value) != references) continue;
    code.op(kDup);
    code.push_short(index++);
    code.load(value.local);
    if (!references) widen_to_bits(code, value.local.type);
    code.op(references ? kAastore : kLastore);
  }
}

}  // namespace

Code weave_method(ClassFile& file, const Member& method, std::span<Advice* const> advice) try {
  const Flow flow(file, method);
  try {
    return Weaver(file, method, flow, Jumps::near).weave(advice);
  } catch (const JumpTooFar&) {
    return Weaver(file, method, flow, Jumps::far).weave(advice);
  }
} catch (const std::logic_error&) {  // a class is woven before the JVM has verified it
  throw Failure(Exit::failed, "its bytecode is not well-formed");
}

const Local& SavedStack::top(std::size_t below) const {
  require_on_stack(below + 1, values.size());
  return values[values.size() - 1 - below];
}

Weaver::Weaver(ClassFile& woven_file, const Member& woven_method, const Flow& original, Jumps jumps)
    : file(woven_file), method(woven_method), flow(original), code(file, Frame::on_entry(file, method), jumps) {
  for (const Variable& parameter : parameters_of(file, method)) {
    const std::size_t position = parameters.size() - (method.is(kStatic) ? 0 : 1);
    parameters.push_back({parameter.name ? valid_utf8(*parameter.name) : "arg" + std::to_string(position),
                          parameter.descriptor,
                          {parameter.slot, Type::of(parameter.descriptor)}});
  }
  code.keep_slots(flow.code.max_locals);
}

Local Weaver::keep(const Type& type) {
  constexpr std::array kZeros{3, 9, 11, 14, 1};  // iconst_0, lconst_0, fconst_0, dconst_0, aconst_null
  code.op(kZeros.at(static_cast<std::size_t>(type.opcode_offset())));
  return code.store_new(type);
}

const std::vector<Named>& Weaver::keep_parameters() {
  if (kept_parameters_) return *kept_parameters_;
  kept_parameters_ = parameters;
  for (Named& parameter : *kept_parameters_) {
    const bool is_unbuilt = code.frame().local(parameter.local.slot).kind == Type::unbuilt_this;
    is_unbuilt ? code.op(kAconstNull) : code.load(parameter.local);
    parameter.local = code.store_new(parameter.local.type);
  }
  return *kept_parameters_;
}

void Weaver::want_exits() {
  const std::string result = result_descriptor(file.descriptor_of(method));
  if (!std::exchange(wants_exits_, true) && result != "V") result_ = keep(Type::of(result));
}

void Weaver::guarded(const std::function<void(Label, const SavedStack&)>& body) {
  if (!code.reachable()) return;
  const std::size_t slots = code.frame().locals.size();
  SavedStack stack;
  while (!code.frame().stack.empty()) stack.values.insert(stack.values.begin(), code.store_new());
  const Label skip = code.label();
  const Label failed = code.label({code.frame().locals, {throwable()}});
  const Pc start = code.here();
  body(skip, stack);
  if (const Pc end = code.here(); end > start) {
    code.jump(kGoto, skip);
    code.use(failed);
    code.bind(failed);
    // It names no class, as finding one would need the very stack or memory that has run out.
    guards_.push_back({start, end, code.here(), Index::none});
    code.op(kPop);
  }
  code.bind(skip);
  for (const Local& value : stack.values) code.load(value);
  code.keep_slots(slots);
}

void Weaver::return_now() {
  const std::string result = result_descriptor(file.descriptor_of(method));
  if (!wants_exits_) return code.op(result == "V" ? int{kReturn} : kIreturn + Type::of(result).opcode_offset());
  if (result_) code.store(*result_);
  code.drop_stack();
  code.jump(kGoto, exit_);
}

void Weaver::push_site(SiteId site) {
  code.push_short(site.generation);
  code.push_short(site.slot);
}

void Weaver::call_bridge(const Host& host, std::string_view suffix, const char* name, const char* descriptor) {
  code.use_member(kInvokeStatic, {host.bridge() + std::string(suffix), name, descriptor});
}

void Weaver::admit(const Host& host, SiteId site, Label skip) {
  push_site(site);
  call_bridge(host, "", "admit", "(II)Z");
  code.jump(kIfEq, skip);
}

void Weaver::hit(const Host& host, SiteId site, const std::vector<Named>& values) {
  push_site(site);
  push_array(code, values, true);
  push_array(code, values, false);
  call_bridge(host, "", "hit", "(II[Ljava/lang/Object;[J)Ljava/lang/Object;");
}

SiteShape Weaver::shape(Role role, const std::vector<Named>& values, int line) const {
  SiteShape shape{role,
                  {file.name(), file.name_of(method), file.descriptor_of(method)},
                  file.text_in(file.attributes, "SourceFile").value_or(""),
                  line};
  for (const Named& value : values) shape.values.push_back({value.name, value.descriptor});
  return shape;
}

Frame Weaver::extended(Frame frame) const {
  frame.locals.resize(flow.code.max_locals);
  frame.locals.insert(frame.locals.end(), kept_.begin(), kept_.end());
  return frame;
}

// The verifier lets no handler cover the call of super(…), so a constructor is covered only from there on.
void Weaver::cover(bool covered) {
  if (covered == covering_ || !wants_exits_) return;
  covering_ = covered;
  if (covered) covered_.push_back({code.here()});
  covered_.back().end = code.here();
}

void Weaver::copy_instructions(std::span<Advice* const> advice, const std::map<Pc, Label>& labels) {
  const std::size_t slots = flow.code.max_locals + kept_.size();
  for (const Instruction& instruction : flow.instructions) {
    moved_[instruction.pc] = code.here();
    if (const auto label = labels.find(instruction.pc); label != labels.end()) code.bind(label->second);
    if (!code.reachable()) continue;
    const bool was_unbuilt = is_constructor() && code.frame().has_unbuilt_this();
    cover(!was_unbuilt);
    for (Advice* each : advice) each->before(*this, instruction);
    std::vector<Label> targets;
    for (const Pc target : instruction.targets) targets.push_back(labels.at(target));
    const Pc start = code.here();
    is_return(instruction.opcode) ? return_now() : code.emit(instruction, targets);
    if (const auto catcher = std::exchange(next_catcher_, {}))
      guards_.push_back({start, code.here(), code.pc_of(*catcher)});
    if (was_unbuilt && kept_parameters_ && code.frame().local(0) == parameters.at(0).local.type) {
      code.load(parameters[0].local);
      code.store((*kept_parameters_)[0].local);
    }
    std::for_each(advice.rbegin(), advice.rend(), [&](Advice* each) { each->after(*this, instruction); });
    code.keep_slots(slots);
  }
  moved_[UINT32_MAX] = code.here();
  cover(false);
}

void Weaver::write_exits(std::span<Advice* const> advice) {
  const auto tell_all = [&](const Outcome& outcome) {
    std::for_each(advice.rbegin(), advice.rend(), [&](Advice* each) { each->leave(*this, outcome); });
  };
  const std::string name(kOutcome);
  code.bind(exit_);
  tell_all(
      {result_ ? std::optional(Named{name, result_descriptor(file.descriptor_of(method)), *result_}) : std::nullopt,
       std::nullopt});
  if (result_) code.load(*result_);
  code.op(result_ ? kIreturn + result_->type.opcode_offset() : int{kReturn});

  std::erase_if(covered_, [](const Handler& range) { return range.start == range.end; });
  if (covered_.empty()) return;
  const Label passing = code.label(extended({{}, {throwable()}}));
  code.use(passing);
  code.bind(passing);
  for (Handler& range : covered_) range.target = code.here();
  const Local thrown = code.store_new();
  tell_all({std::nullopt, Named{name, *thrown.type.descriptor(), thrown}});
  code.load(thrown);
  code.op(kAthrow);
}

// Other attributes, such as type annotations, hold offsets too. HotSpot keeps none of them, so they are left out.
void Weaver::relocate_tables(Code& woven) const {
  woven.handlers = guards_;
  for (const auto& [start, end, target, type] : flow.code.handlers) {
    if (moved(start) < moved(end)) woven.handlers.push_back({moved(start), moved(end), moved(target), type});
  }
  woven.handlers.insert(woven.handlers.end(), covered_.begin(), covered_.end());

  const auto from = [&](Pc pc) { return pc == 0 ? 0 : moved(pc); };
  for (const Attribute& table : flow.code.attributes) {
    const bool has_lines = file.pool.is(table.name, "LineNumberTable");
    if (!has_lines && !file.pool.utf8(table.name).starts_with("LocalVariable")) continue;
    ByteReader reader = table.reader();
    ByteWriter rows;
    std::size_t count = 0;
    for (std::size_t left = reader.u2(); left > 0; --left) {
      const Pc start = reader.u2();
      const Pc end = has_lines ? UINT32_MAX : start + reader.u2();
      const std::string_view rest = reader.take(has_lines ? 2 : 6);
      if (from(start) >= moved(end)) continue;
      rows.u2(from(start));
      if (!has_lines) rows.u2(moved(end) - from(start));
      rows.raw(rest);
      ++count;
    }
    // All returns share one exit, which a stack shows at the method's first line.
    if (has_lines && moved(UINT32_MAX) < woven.bytecode.size() && !flow.lines.empty()) {
      rows.u2(moved(UINT32_MAX)).u2(static_cast<std::size_t>(flow.lines[0].number));
      ++count;
    }
    woven.attributes.push_back({table.name, ByteWriter().u2(count).raw(rows.finish()).finish()});
  }
}

Code Weaver::weave(std::span<Advice* const> advice) {
  for (Advice* each : advice) each->prepare(*this);
  kept_.assign(code.frame().locals.begin() + flow.code.max_locals, code.frame().locals.end());
  exit_ = code.label(extended({}));
  for (Advice* each : advice) each->enter(*this);
  cover(!code.frame().has_unbuilt_this());
  for (Advice* each : advice) each->intervene(*this);

  const Flow::Joins joins = flow.joins();
  std::map<Pc, Label> labels;
  for (const auto& [pc, frame] : joins.frames) code.use(labels[pc] = code.label(extended(frame)));
  copy_instructions(advice, labels);
  if (wants_exits_) write_exits(advice);
  Code woven = code.finish(!joins.inferred);
  relocate_tables(woven);
  return woven;
}

}  // namespace inject::weave
