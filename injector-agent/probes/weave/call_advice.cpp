#include "probes/weave/call_advice.hpp"

#include <algorithm>

#include "classfile/java_types.hpp"

namespace inject::weave {
namespace {

using namespace classfile;
using wire::Expression;

bool any_part(const Expression& expression, const std::function<bool(const Expression&)>& fits) {
  return fits(expression) ||
         std::ranges::any_of(expression.operands, [&](const Expression& operand) { return any_part(operand, fits); });
}

// The parts of a condition that are tested when the call starts, and when it ends.
struct TimedCondition {
  TimedCondition() = default;
  TimedCondition(const Weaver& weaver, const wire::Condition& condition) : source(condition.source) {
    const Scope on_entry = Scope::of_parameters(weaver, weaver.parameters);
    const auto is_no_parameter = [&](const Expression& part) {
      return part.kind == Expression::Kind::name &&
             std::ranges::find(on_entry.names, part.text, &Named::name) == on_entry.names.end();
    };
    const auto needs_exit = [&](const Expression& part) {
      return (part.kind == Expression::Kind::name &&
              (part.text == "result" || part.text == "thrown" || part.text == "elapsed")) ||
             (weaver.is_constructor() && is_no_parameter(part));
    };
    // What may change during the call is read at the same moment as what is shown.
    const auto may_change = [&](const Expression& part) {
      return needs_exit(part) || is_no_parameter(part) || part.kind == Expression::Kind::field ||
             part.kind == Expression::Kind::element;
    };
    const Expression& root = condition.root;
    const bool is_late = any_part(root, needs_exit);
    for (const Expression& part : root.kind == Expression::Kind::all ? root.operands : std::vector{root})
      (is_late && any_part(part, may_change) ? late : early).push_back(part);
  }

  std::string source;
  std::vector<Expression> early;
  std::vector<Expression> late;
};

std::vector<Named> without_this(const Weaver& weaver, const std::vector<Named>& parameters) {
  return {parameters.begin() + (weaver.method.is(kStatic) ? 0 : 1), parameters.end()};
}

void push_time(Assembler& code) { code.use_member(kInvokeStatic, {"java/lang/System", "nanoTime", "()J"}); }

class CalleeAdvice : public Advice {
 public:
  explicit CalleeAdvice(Host& host) : host_(host) {}

  void prepare(Weaver& weaver) override {
    SiteShape shape = weaver.shape(Role::traced);
    numbers_.clear();
    for (const Instruction& instruction : weaver.flow.instructions) {
      if (!classfile::names_its_callee(instruction.opcode)) continue;
      // Calls of one method on one line are folded.
      const CallSite call{weaver.file.pool.reference(instruction.constant), weaver.flow.line_at(instruction.pc)};
      if (call.callee.owner == "java/lang/Object" && call.callee.name == "<init>") continue;
      const auto same = std::ranges::find(shape.calls, call);
      numbers_[instruction.pc] = static_cast<std::int16_t>(same - shape.calls.begin());
      if (same == shape.calls.end()) shape.calls.push_back(call);
    }
    for (const Handler& handler : weaver.flow.code.handlers) catches_.insert(handler.target);
    call_sites_ = static_cast<std::int16_t>(shape.calls.size());
    site_ = host_.site(std::move(shape));
    node_ = weaver.keep(Type::of(kObject));
    weaver.want_exits();
  }

  void enter(Weaver& weaver) override {
    weaver.guarded([&](Label, auto) { nest(weaver); });
  }

  void before(Weaver& weaver, const Instruction& instruction) override {
    if (catches_.contains(instruction.pc)) tell(weaver, "called", "(Ljava/lang/Object;Z)V", 1);
    if (const auto found = numbers_.find(instruction.pc); found != numbers_.end())
      tell(weaver, "calling", "(Ljava/lang/Object;I)V", found->second);
  }

  void after(Weaver& weaver, const Instruction& instruction) override {
    if (numbers_.contains(instruction.pc)) tell(weaver, "called", "(Ljava/lang/Object;Z)V", 0);
  }

  void leave(Weaver& weaver, const Outcome& /*outcome*/) override {
    tell(weaver, "leave", "(Ljava/lang/Object;)V", {});
  }

  // The node is null afterwards unless the thread is inside a traced call.
  void nest(Weaver& weaver) {
    weaver.push_site(site_);
    weaver.code.push_short(call_sites_);
    weaver.call_bridge(host_, "Call", "nest", "(III)Ljava/lang/Object;");
    weaver.code.store(node_);
  }

  void begin(Weaver& weaver, int depth) {
    weaver.push_site(site_);
    weaver.code.push_short(call_sites_);
    weaver.code.push_short(static_cast<std::int16_t>(depth));
    weaver.call_bridge(host_, "Call", "begin", "(IIII)Ljava/lang/Object;");
    weaver.code.store(node_);
  }

  Named flatten(Weaver& weaver) {
    weaver.push_site(site_);
    weaver.code.load(node_);
    weaver.call_bridge(host_, "Call", "flatten", "(IILjava/lang/Object;)Ljava/lang/Object;");
    return {std::string(kTree), std::string(kObject), weaver.code.store_new()};
  }

  [[nodiscard]] const Local& node() const { return node_; }

 private:
  void tell(Weaver& weaver, const char* what, const char* descriptor, std::optional<std::int16_t> number) {
    weaver.guarded([&](Label, auto) {
      weaver.code.load(node_);
      if (number) weaver.code.push_short(*number);
      weaver.call_bridge(host_, "Call", what, descriptor);
    });
  }

  Host& host_;
  SiteId site_;
  std::int16_t call_sites_ = 0;
  std::map<Pc, std::int16_t> numbers_;
  std::set<Pc> catches_;
  Local node_;
};

// Arguments are captured on entry, unless only the exit can tell whether the call is wanted.
class WatchAdvice : public Advice {
 public:
  WatchAdvice(Host& host, const OptionalCondition& condition, int trace_depth)
      : host_(host), condition_(condition), trace_depth_(trace_depth) {
    if (trace_depth > 0) tracing_.emplace(host);
  }

  void prepare(Weaver& weaver) override {
    parts_ = condition_ ? TimedCondition(weaver, *condition_) : TimedCondition();
    weaver.want_exits();
    start_ = weaver.keep({Type::int64});
    if (is_late()) {
      on_entry_ = weaver.keep_parameters();
    } else {
      carried_ = weaver.keep(Type::of(kObject));
    }
    if (tracing_) tracing_->prepare(weaver);
  }

  void enter(Weaver& weaver) override {
    Assembler& code = weaver.code;
    weaver.guarded([&](Label skip, auto) {
      if (tracing_) {
        tracing_->nest(weaver);
        code.load(tracing_->node());
        code.jump(kIfNonNull, skip);
      }
      Scope scope = Scope::of_parameters(weaver, weaver.parameters);
      scope.absent = {{"result", ""}, {"thrown", ""}, {"elapsed", ""}};  // only so that a mistake lists them
      write_condition(weaver, host_, parts_.source, parts_.early, scope, skip);
      if (!is_late()) capture_arguments(weaver, skip);
      if (tracing_ && !code.frame().has_unbuilt_this()) tracing_->begin(weaver, trace_depth_);
      push_time(code);
      code.store(start_);
    });
  }

  void before(Weaver& weaver, const Instruction& instruction) override {
    was_unbuilt_ = weaver.is_constructor() && weaver.code.frame().has_unbuilt_this();
    if (tracing_) tracing_->before(weaver, instruction);
  }

  void after(Weaver& weaver, const Instruction& instruction) override {
    if (!tracing_) return;
    tracing_->after(weaver, instruction);
    // A constructor's tree begins only after super(…), since an exception from there could not end it.
    if (!was_unbuilt_ || instruction.opcode != kInvokeSpecial || weaver.code.frame().has_unbuilt_this()) return;
    weaver.guarded([&](Label skip, auto) {
      skip_unless_wanted(weaver.code, skip);
      tracing_->begin(weaver, trace_depth_);
    });
  }

  void leave(Weaver& weaver, const Outcome& outcome) override {
    if (tracing_) tracing_->leave(weaver, outcome);
    Assembler& code = weaver.code;
    weaver.guarded([&](Label skip, auto) {
      skip_unless_wanted(code, skip);
      push_time(code);
      code.load(start_);
      code.op(kLsub);
      std::vector<Named> values{{std::string(kNanos), "J", code.store_new()}};
      if (is_late())
        write_condition(weaver, host_, parts_.source, parts_.late, exit_scope(weaver, outcome, values[0].local), skip);
      if (const auto& value = outcome.thrown ? outcome.thrown : outcome.result) values.push_back(*value);
      if (tracing_) {
        values.push_back(tracing_->flatten(weaver));
        code.load(values.back().local);
        code.jump(kIfNull, skip);
      }
      const auto arguments = is_late() ? without_this(weaver, on_entry_)
                                       : std::vector{Named{std::string(kCarried), std::string(kObject), carried_}};
      values.insert(values.end(), arguments.begin(), arguments.end());
      const SiteId site = host_.site(weaver.shape(outcome.thrown ? Role::threw : Role::returned, values));
      if (is_late() && !tracing_) weaver.admit(host_, site, skip);
      weaver.hit(host_, site, values);
      code.op(kPop);
    });
  }

 private:
  [[nodiscard]] bool is_late() const { return !parts_.late.empty(); }

  void skip_unless_wanted(Assembler& code, Label skip) const {
    code.load(start_);
    code.op(kLconst0);
    code.op(kLcmp);
    code.jump(kIfEq, skip);
  }

  void capture_arguments(Weaver& weaver, Label skip) {
    const std::vector<Named> arguments = without_this(weaver, weaver.parameters);
    const SiteId site = host_.site(weaver.shape(Role::entered, arguments));
    weaver.admit(host_, site, skip);
    weaver.hit(host_, site, arguments);
    weaver.code.op(kDup);
    weaver.code.store(carried_);
    weaver.code.jump(kIfNull, skip);
  }

  Scope exit_scope(Weaver& weaver, const Outcome& outcome, const Local& nanos) const {
    Scope scope = Scope::of_parameters(weaver, on_entry_);
    if (!outcome.thrown) weaver.code.op(kAconstNull);
    const Local thrown = outcome.thrown ? outcome.thrown->local : weaver.code.store_new();
    scope.names.insert(scope.names.begin(),
                       {{"elapsed", std::string(kDuration), nanos}, {"thrown", "Ljava/lang/Throwable;", thrown}});
    if (outcome.result)
      scope.names.insert(scope.names.begin(), {"result", outcome.result->descriptor, outcome.result->local});
    if (outcome.thrown && result_descriptor(weaver.file.descriptor_of(weaver.method)) != "V")
      scope.absent.push_back({"result", ""});
    return scope;
  }

  Host& host_;
  const OptionalCondition& condition_;
  int trace_depth_;
  std::optional<CalleeAdvice> tracing_;
  TimedCondition parts_;
  Local start_;  // 0 for a call that is not wanted
  Local carried_;
  bool was_unbuilt_ = false;
  std::vector<Named> on_entry_;
};

class TimeAdvice : public Advice {
 public:
  TimeAdvice(Host& host, const OptionalCondition& condition) : host_(host), condition_(condition) {}

  void prepare(Weaver& weaver) override {
    site_ = host_.site(weaver.shape(Role::timed));
    start_ = weaver.keep({Type::int64});
    weaver.want_exits();
  }

  void enter(Weaver& weaver) override {
    weaver.guarded([&](Label skip, auto) {
      write_condition(weaver, host_, condition_, Scope::of_parameters(weaver, weaver.parameters), skip);
      weaver.push_site(site_);
      weaver.call_bridge(host_, "", "startTiming", "(II)J");
      weaver.code.store(start_);
    });
  }

  void leave(Weaver& weaver, const Outcome& outcome) override {
    weaver.guarded([&](Label, auto) {
      weaver.push_site(site_);
      weaver.code.load(start_);
      weaver.code.push_short(outcome.thrown ? 1 : 0);
      weaver.call_bridge(host_, "", "endTiming", "(IIJZ)V");
    });
  }

 private:
  Host& host_;
  const OptionalCondition& condition_;
  SiteId site_;
  Local start_;
};

}  // namespace

std::unique_ptr<Advice> watch_advice(Host& host, const OptionalCondition& condition, int trace_depth) {
  return std::make_unique<WatchAdvice>(host, condition, trace_depth);
}

std::unique_ptr<Advice> callee_advice(Host& host) { return std::make_unique<CalleeAdvice>(host); }

std::unique_ptr<Advice> time_advice(Host& host, const OptionalCondition& condition) {
  return std::make_unique<TimeAdvice>(host, condition);
}

}  // namespace inject::weave
