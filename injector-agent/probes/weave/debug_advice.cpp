#include "probes/weave/debug_advice.hpp"

#include <algorithm>
#include <bit>

#include "classfile/java_types.hpp"
#include "classfile/variables.hpp"
#include "probes/weave/place_advice.hpp"

namespace inject::weave {
namespace {

using namespace classfile;

// Text, numbers and their builders call nothing of the application's, and are a large share of all calls.
bool may_call_back(const Reference& callee) {
  constexpr auto kPlain = std::to_array<std::string_view>(
      {"", "java/lang/String", "java/lang/StringBuilder", "java/lang/Math", "java/lang/Integer", "java/lang/Long",
       "java/lang/Double", "java/lang/Boolean", "java/lang/Character"});
  const auto is_plain = [](const std::string& parameter) {
    return parameter.size() == 1 || parameter == "Ljava/lang/String;";
  };
  if (callee.owner == "java/lang/Object" && callee.name == "<init>") return false;
  return std::ranges::find(kPlain, callee.owner) == kPlain.end() ||
         !std::ranges::all_of(parameter_signatures(callee.descriptor), is_plain);
}

bool may_throw(std::uint8_t opcode) {
  return (opcode >= kIaload && opcode <= kSaload) || (opcode >= kIastore && opcode <= kSastore) || opcode == kIdiv ||
         opcode == kLdiv || opcode == kIrem || opcode == kLrem || (opcode >= kGetField && opcode <= kInvokeVirtual) ||
         opcode == kInvokeInterface || (opcode >= kNewArray && opcode <= kCheckCast) || opcode == kMonitorEnter ||
         opcode == kMultiANewArray;
}

bool begins_a_handler(const Flow& flow, Pc pc) {
  return std::ranges::count(flow.code.handlers, pc, &Handler::target) > 0;
}

bool is_object(const Type& type) { return type.opcode_offset() == 4; }

class DebugAdvice : public Advice {
 public:
  DebugAdvice(const Host& host, SiteId site, Detail detail, Places& places)
      : site_(site),
        detail_(std::move(detail)),
        places_(places),
        frame_class_(host.bridge() + "Frame"),
        frame_type_("L" + frame_class_ + ";") {}

  void prepare(Weaver& weaver) override {
    places_ = {};
    catchers_.clear();
    frame_ = weaver.keep(Type::of_class(frame_class_));
    weaver.code.push_short(detail_.version);
    pc_ = weaver.code.store_new();
    weaver.want_exits();
    has_names_ = !listed_variables(weaver.file, weaver.method, weaver.flow.code).empty();
    inside_monitors_ = weaver.flow.inside_monitors();
    find_stops(weaver);
  }

  void enter(Weaver& weaver) override {
    if (starts_with_a_loop_) write_gated(weaver, {Place::entry}, false);
  }

  void before(Weaver& weaver, const Instruction& instruction) override {
    const Frame& frame = weaver.code.frame();
    if (std::ranges::count(frame.stack, Type::return_address, &Type::kind) > 0) return;  // it cannot be put aside
    const auto index = static_cast<std::size_t>(&instruction - weaver.flow.instructions.data());
    const std::uint8_t opcode = instruction.opcode;
    Place place{stops_.contains(instruction.pc) ? Place::stop : 0U, instruction.pc, opcode};
    place.catches = begins_a_handler(weaver.flow, instruction.pc);
    if (instruction.pc == 0 && !starts_with_a_loop_) place.kinds |= Place::entry;
    if (opcode >= kGetStatic && opcode <= kInvokeDynamic)
      place.member = weaver.file.pool.reference(instruction.constant);
    if (!detail_.only_breakpoints && is_call(opcode) && may_call_back(place.member)) place.kinds |= Place::call;
    if (detail_.fields_and_exits && opcode >= kGetStatic && opcode <= kPutField) place.kinds |= Place::field;
    if (detail_.fields_and_exits && is_return(opcode)) place.kinds |= Place::exit;
    if (place.kinds != 0) write_gated(weaver, std::move(place), inside_monitors_[index]);

    const bool reads_own_field = opcode == kGetField && !weaver.method.is(kStatic) && index > 0 &&
                                 weaver.flow.instructions[index - 1].opcode == kAload0;
    if (!detail_.only_breakpoints && may_throw(opcode) && !reads_own_field && !weaver.code.frame().has_unbuilt_this())
      catch_failure(weaver, instruction, inside_monitors_[index]);
  }

  void leave(Weaver& weaver, const Outcome& /*outcome*/) override {
    weaver.guarded([&](Label skip, auto) {
      weaver.code.load(frame_);
      weaver.code.jump(kIfNull, skip);
      weaver.code.load(frame_);
      call(weaver, "leave", "", "V");
    });
  }

 private:
  // A value on its way into the frame.
  struct Item {
    Local local;
    Held* held;
  };

  // Wherever a step may end: where the line may have changed, and where a call has returned or an exception is stored.
  void find_stops(const Weaver& weaver) {
    const Flow& flow = weaver.flow;
    stops_ = detail_.breakpoints;
    starts_with_a_loop_ = false;
    std::set<Pc> others{0};
    for (const Line& line : flow.lines) others.insert(line.start);
    for (const Handler& handler : flow.code.handlers) others.insert(handler.target);
    for (bool follows = false; const Instruction& each : flow.instructions) {
      if (follows) others.insert(each.pc);
      follows = is_call(each.opcode) ? may_call_back(weaver.file.pool.reference(each.constant))
                                     : begins_a_handler(flow, each.pc);
      for (const Pc target : each.targets) {
        starts_with_a_loop_ = starts_with_a_loop_ || target == 0;
        if (flow.line_at(target) != flow.line_at(each.pc)) others.insert(target);
      }
    }
    if (!detail_.only_breakpoints) stops_.merge(others);
  }

  void call(Weaver& weaver, const char* name, const std::string& more_parameters, const std::string& result) const {
    weaver.code.use_member(kInvokeStatic, {frame_class_, name, "(" + frame_type_ + more_parameters + ")" + result});
  }

  std::vector<Named> variables(const Weaver& weaver, Pc pc) const {
    std::vector<Named> found = variables_at(weaver, pc);
    if (!has_names_) std::erase_if(found, [](const Named& each) { return each.name.starts_with("slot"); });
    return found;
  }

  [[nodiscard]] bool is_settable(const Weaver& weaver, const Named& variable) const {
    const bool is_this = variable.local.slot == 0 && !weaver.method.is(kStatic);
    return detail_.changes && !is_this && (detail_.changes_objects || !is_object(variable.local.type));
  }

  // A variable that holds null or a subclass may be given anything of its declared type.
  [[nodiscard]] Frame widened(const Weaver& weaver, const std::vector<Named>& named) const {
    Frame frame = weaver.code.frame();
    for (const Named& each : named) {
      if (is_settable(weaver, each)) frame.set_local(each.local.slot, Type::of(each.descriptor));
    }
    return frame;
  }

  // The common way through a place is one test, of a gate that the whole method shares.
  void write_gated(Weaver& weaver, Place place, bool is_inside_monitor) {
    Assembler& code = weaver.code;
    const std::vector<Named> named = variables(weaver, place.pc);
    const Label past = code.label(widened(weaver, named));
    code.use_member(kGetStatic, {frame_class_, "GATES", "[S"});
    code.push_short(site_.slot);
    code.op(kSaload);
    code.jump(kIfEq, past);
    write_place(weaver, std::move(place), named, is_inside_monitor);
    code.bind(past);
  }

  // Instructions with the same variables and the same handlers share one catcher, which throws again from among them.
  void catch_failure(Weaver& weaver, const Instruction& instruction, bool is_inside_monitor) {
    Assembler& code = weaver.code;
    const std::vector<Named> named = variables(weaver, instruction.pc);
    const Frame wide = widened(weaver, named);
    if (std::ranges::count(wide.locals, Type::unbuilt, &Type::kind) > 0) return;
    std::string scope;
    for (const Named& each : named) scope += each.name + " ";
    for (const Handler& handler : weaver.flow.code.handlers) scope += handler.covers(instruction.pc) ? '+' : '-';
    auto known = std::ranges::find_if(
        catchers_, [&](const Catcher& each) { return each.scope == scope && each.locals == wide.locals; });
    if (known == catchers_.end()) {
      const Label past = code.label();
      known = catchers_.insert(
          known, {scope, wide.locals, code.label({wide.locals, {Type::of_class("java/lang/Throwable")}})});
      code.jump(kGoto, past);
      code.use(known->label);
      code.bind(known->label);
      write_place(weaver, {Place::thrown, instruction.pc}, named, is_inside_monitor);
      code.op(kAthrow);
      code.bind(past);
    }
    code.push_short(static_cast<std::int16_t>(instruction.pc));
    code.store(pc_);
    weaver.catch_next(known->label);
  }

  // What the place shows besides the variables.
  void add_operands(const Weaver& weaver, Place& place, const SavedStack& stack, std::vector<Item>& items) const {
    const auto add = [&](std::optional<Held>& held, const Local& local, std::string_view descriptor) {
      if (local.type.descriptor()) items.push_back({local, &held.emplace(Held{std::string(descriptor)})});
    };
    if (place.is(Place::thrown)) {
      add(place.object, stack.top(), kObject);
      add(place.value, pc_, "I");
    } else if (place.is(Place::exit) && place.opcode != kReturn) {
      add(place.value, stack.top(), result_descriptor(weaver.file.descriptor_of(weaver.method)));
    } else if (place.is(Place::call) && place.opcode != kInvokeStatic && place.opcode != kInvokeDynamic) {
      const std::size_t arguments = parameter_signatures(place.member.descriptor).size();
      if (arguments < stack.values.size()) add(place.object, stack.top(arguments), kObject);
    } else if (place.is(Place::field) && !stack.values.empty()) {
      if (place.opcode == kPutField || place.opcode == kPutStatic)
        add(place.value, stack.top(), place.member.descriptor);
      if (place.opcode == kGetField) add(place.object, stack.top(), kObject);
      if (place.opcode == kPutField && stack.values.size() > 1) add(place.object, stack.top(1), kObject);
    }
  }

  void put_all(Weaver& weaver, std::span<const Item> items) {
    constexpr std::array<std::string_view, 5> kParameters{"I", "J", "F", "D", kObject};
    std::array<std::size_t, 2> counts{};
    while (!items.empty()) {
      const auto family = static_cast<std::size_t>(items[0].local.type.opcode_offset());
      const auto same = static_cast<std::size_t>(
          std::ranges::find_if(
              items, [&](const Item& each) { return each.local.type.opcode_offset() != static_cast<int>(family); }) -
          items.begin());
      const std::size_t count = family % 4 != 0 ? 1 : std::min<std::size_t>(std::bit_floor(same), 4);
      std::string parameters;
      for (const Item& each : items.first(count)) {
        weaver.code.load(each.local);
        each.held->index = counts.at(family / 4)++;
        parameters += kParameters.at(family);
      }
      call(weaver, "put", parameters, frame_type_);
      items = items.subspan(count);
    }
    places_.most_values = std::max(places_.most_values, std::max(counts[0], counts[1]) + 1);
  }

  void take_next(Weaver& weaver, const std::string& descriptor) const {
    constexpr std::array<std::pair<const char*, std::string_view>, 5> kGetters{
        {{"nextInt", "I"}, {"nextLong", "J"}, {"nextFloat", "F"}, {"nextDouble", "D"}, {"nextObject", kObject}}};
    const Type type = Type::of(descriptor);
    const auto& [name, result] = kGetters.at(static_cast<std::size_t>(type.opcode_offset()));
    weaver.code.load(frame_);
    call(weaver, name, "", std::string(result));
    if (is_object(type) && descriptor != kObject) weaver.code.use_class(kCheckCast, type.name);
  }

  void take_changes(Weaver& weaver, const Place& place, std::span<const Item> items, Label skip) const {
    Assembler& code = weaver.code;
    const auto unless = [&](const char* question) {
      code.load(frame_);
      call(weaver, question, "", "Z");
      code.jump(kIfEq, skip);
    };
    unless("isChanged");
    for (const Item& each : items) {
      if (!each.held->is_settable) continue;
      take_next(weaver, each.held->descriptor);
      code.store({each.local.slot, Type::of(each.held->descriptor)});
    }
    if (!place.may_return) return;
    unless("isReturning");
    const std::string result = result_descriptor(weaver.file.descriptor_of(weaver.method));
    if (result != "V") take_next(weaver, result);
    weaver.return_now();
  }

  void write_place(Weaver& weaver, Place place, const std::vector<Named>& named, bool is_inside_monitor) {
    Assembler& code = weaver.code;
    if (places_.all.size() >= INT16_MAX)
      throw Failure(Exit::failed, "it would pass the JVM's limit of 64 KB for a method");
    const bool can_stop = place.kinds != Place::call;
    place.is_unbuilt = code.frame().has_unbuilt_this();
    place.may_return = detail_.changes && can_stop && !is_inside_monitor && !place.is_unbuilt;
    std::vector<Item> items;
    place.variables.reserve(named.size());
    for (const Named& each : named)
      items.push_back({each.local, &place.variables.emplace_back(
                                       Held{each.descriptor, 0, each.local.slot, is_settable(weaver, each)})});
    if (can_stop) code.bind(code.label(widened(weaver, named)));
    weaver.guarded([&](Label skip, const SavedStack& stack) {
      add_operands(weaver, place, stack, items);
      std::ranges::stable_sort(items, {}, [](const Item& each) {
        return std::tuple(is_object(each.local.type), !each.held->is_settable, each.local.type.opcode_offset());
      });
      code.load(frame_);
      weaver.push_site(site_);
      code.push_short(static_cast<std::int16_t>(places_.all.size()));
      call(weaver, "open", "III", frame_type_);
      put_all(weaver, items);
      call(weaver, "reach", "", frame_type_);
      code.store(frame_);
      if (detail_.changes && can_stop) take_changes(weaver, place, items, skip);
    });
    places_.all.push_back(std::move(place));
  }

  struct Catcher {
    std::string scope;
    std::vector<Type> locals;
    Label label;
  };

  SiteId site_;
  Detail detail_;
  Places& places_;
  std::string frame_class_;
  std::string frame_type_;
  Local frame_;
  Local pc_;
  bool has_names_ = false;
  bool starts_with_a_loop_ = false;
  std::set<Pc> stops_;
  std::vector<bool> inside_monitors_;
  std::vector<Catcher> catchers_;
};

}  // namespace

std::unique_ptr<Advice> debug_advice(const Host& host, SiteId site, Detail detail, Places& places) {
  return std::make_unique<DebugAdvice>(host, site, std::move(detail), places);
}

}  // namespace inject::weave
