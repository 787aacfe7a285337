#include "debug/visit.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "classfile/java_types.hpp"
#include "classfile/opcodes.hpp"
#include "debug/frames.hpp"
#include "debug/preparer.hpp"
#include "debug/values.hpp"
#include "jvm/stacks.hpp"
#include "wire/java_names.hpp"

namespace inject::debug {
namespace {

using weave::Place;

// Between a prepared method and this code: InjectAgentFrame.reach or leave, and InjectAgent.stop.
constexpr jint kBridgeFrames = 2;

jthread current_thread(const jvm::Jvmti& jvmti) {
  jthread thread = nullptr;
  check(jvmti->GetCurrentThread(&thread));
  return thread;
}

// One thread at one place. It may stop there twice: for a breakpoint or a step, and for what the instruction does.
class Visit {
 public:
  Visit(Debugger& debugger, const Jni& jni, jobject frame, std::shared_ptr<PreparedMethod> method, std::size_t place)
      : debugger_(debugger),
        jni_(jni),
        jvmti_(debugger.jvmti),
        fields_(debugger.frame_class),
        frame_(frame),
        method_(std::move(method)),
        index_(place),
        place_(method_->places.all.at(place)),
        thread_(debugger.threads.of(jni, current_thread(jvmti_))),
        class_(debugger.mirrors.type(jni, Mirrors::declarer(method_->id))),
        pc_(place_.is(Place::thrown) ? static_cast<std::uint16_t>(value(place_.value).raw.i) : place_.pc) {}

  // True if the thread is to wait in Java, and come again.
  bool run() {
    jint phase = jni_->GetIntField(frame_, fields_.phase);
    if (thread_->is_waiting()) {
      if (jni_->IsSameObject(thread_->stops.back().frame.get(), frame_) == JNI_FALSE)
        return false;  // the wait's own code is prepared
      if (debugger_.await(jni_, thread_)) return true;
    }
    if (phase == 0) apply_pending_changes();
    while (phase < 2 && !is_returning()) {
      Report report;
      phase == 0 ? arrive(report) : act(report);
      thread_ =
          debugger_.threads.of(jni_, thread_->object.get());  // it may have been suspended while the lock was free
      jni_->SetIntField(frame_, fields_.phase, ++phase);
      if (report.policy != Suspend::none) debugger_.watch(jni_, frame_, *method_);
      if (debugger_.deliver(jni_, report, thread_, {{jni_.env(), frame_}, method_, index_, pc_}) &&
          debugger_.await(jni_, thread_))
        return true;
    }
    const Request* request = active_step();
    if (request != nullptr && request->step->depth == Step::Depth::into && place_.is(Place::call) && !is_returning())
      prepare_callee();
    const jlong id = jni_->GetLongField(frame_, fields_.id);
    if (debugger_.requests.step_of(thread_->number) == nullptr && !debugger_.pending_changes.contains(id))
      jni_->SetBooleanField(frame_, fields_.watched, JNI_FALSE);
    return false;
  }

 private:
  [[nodiscard]] Value value(const std::optional<weave::Held>& held) const {
    return held ? fields_.get(jni_, frame_, *held) : Value{};
  }
  [[nodiscard]] bool is_returning() const { return jni_->GetBooleanField(frame_, fields_.returning) == JNI_TRUE; }

  [[nodiscard]] bool is_at_a_call() const {
    return classfile::is_call(static_cast<std::uint8_t>(method_->bytecode.at(pc_)));
  }

  // An invocation is no part of a step that was asked for before it.
  [[nodiscard]] Request* active_step() const {
    Request* request = debugger_.requests.step_of(thread_->number);
    return request != nullptr && thread_->stops.size() <= request->step->invocations ? request : nullptr;
  }

  [[nodiscard]] Occurrence occurrence(EventKind kind) const {
    Occurrence happened{kind,        thread_->number,      thread_->is_virtual,
                        class_.type, class_.mirror.name(), method_->location(pc_)};
    if (method_->is_static) return happened;
    happened.is_instance_unknown = place_.variables.empty() || place_.variables[0].slot != 0;
    if (!happened.is_instance_unknown) happened.instance = value(place_.variables[0]).raw.l;
    return happened;
  }

  void add(Report& report, const Occurrence& happened, const std::function<void(Writer&)>& write_rest = {}) const {
    debugger_.requests.report(jni_, happened, report, [&](Writer& out) {
      debugger_.mirrors.write_location(out.id(debugger_.mirrors.id_of(jni_, thread_->object.get())), happened.location);
      if (write_rest) write_rest(out);
    });
  }

  void write(Writer& out, const Value& shown) const { write_value(jni_, debugger_.mirrors, out, shown); }

  void apply_pending_changes() const {
    const auto changes = debugger_.pending_changes.find(jni_->GetLongField(frame_, fields_.id));
    if (changes == debugger_.pending_changes.end() || place_.kinds == Place::call) return;
    for (const weave::Held& variable : place_.variables) {
      const auto change = changes->second.find(variable.slot);
      if (change != changes->second.end() && variable.is_settable &&
          change->second.value.kind == jvm::kind_of(variable.descriptor))
        fields_.set(jni_, frame_, variable.index, change->second.value);
    }
    jni_->SetBooleanField(frame_, fields_.changed, JNI_TRUE);
    debugger_.pending_changes.erase(changes);
  }

  void arrive(Report& report) {
    const bool is_armed = jni_->GetBooleanField(frame_, fields_.armed) == JNI_TRUE;
    if (place_.is(Place::thrown) && is_armed) report_exception(report);
    if (place_.is(Place::entry) && is_armed) add(report, occurrence(EventKind::method_entry));
    if (Request* request = place_.is(Place::thrown) ? active_step() : nullptr)
      request->step->has_thrown = !is_at_a_call();
    if (!place_.is(Place::stop)) return;
    if (Request* request = active_step(); request != nullptr && ends_here(*request)) {
      begin_here(*request->step);
      add(report, occurrence(EventKind::step));
      debugger_.gates.refresh_steps(jni_);
    }
    if (is_armed) add(report, occurrence(EventKind::breakpoint));
  }

  void act(Report& report) const {
    if (place_.is(Place::exit)) {
      add(report, occurrence(EventKind::method_exit));
      add(report, occurrence(EventKind::method_exit_with_value),
          [&](Writer& out) { write(out, place_.value ? value(place_.value) : Value{'V'}); });
    }
    if (place_.is(Place::field)) report_field(report);
  }

  [[nodiscard]] jint height() const {
    jint count = 0;
    check(jvmti_->GetFrameCount(nullptr, &count));
    return count - kBridgeFrames;
  }

  // A constructor's frame is not told of an exception from super(…), so until then it is known by its height.
  void begin_here(Step& step) const {
    const jlong id = debugger_.watch(jni_, frame_, *method_);
    step.origin = place_.is_unbuilt ? 0 : id;
    step.origin_height = place_.is_unbuilt ? height() : 0;
    step.origin_method = method_->id;
    step.line = line_at(method_->lines, pc_);
    step.has_left = step.has_thrown = false;
  }

  // The JVM's own steps go into a static initialiser only from `new`, or from a call that asks for it.
  [[nodiscard]] bool is_implicit_initialiser() const {
    if (method_->member.name != "<clinit>") return false;
    const auto caller = jvm::frames_of(jvmti_, nullptr, kBridgeFrames + 1, 1);
    jvm::JvmtiArray<unsigned char> code(jvmti_.get());
    return !caller.empty() && jvmti_->GetBytecodes(caller[0].method, &code.count, &code.elements) == JVMTI_ERROR_NONE &&
           caller[0].location < code.count && code.elements[caller[0].location] != classfile::kNew;
  }

  bool ends_here(Request& request) const {
    Step& step = *request.step;
    const int line = line_at(method_->lines, pc_);
    bool is_origin = step.origin != 0 && step.origin == jni_->GetLongField(frame_, fields_.id);
    if (step.origin == 0 && !step.has_left) {
      const jint here = height();
      is_origin = here == step.origin_height && method_->id == step.origin_method;
      step.has_left = here <= step.origin_height && !is_origin;
      if (is_origin && !place_.is_unbuilt) step.origin = debugger_.watch(jni_, frame_, *method_);
      debugger_.gates.refresh_steps(jni_);
    }
    if (step.hidden_frame == 0 && !is_origin && !step.has_left && is_implicit_initialiser())
      step.hidden_frame = debugger_.watch(jni_, frame_, *method_);
    // As with the JDK's agent, a step over a call that throws ends once the exception is in its variable.
    if (step.hidden_frame != 0 || (is_origin && step.depth == Step::Depth::over && place_.catches && !step.has_thrown))
      return false;
    const bool has_moved = step.has_left || (is_origin ? step.depth != Step::Depth::out && line != step.line
                                                       : step.depth == Step::Depth::into);
    return has_moved && line > 0 && debugger_.requests.allows_class(jni_, request, class_.type, class_.mirror.name());
  }

  // As the instruction is about to find it. Null if it will fail.
  [[nodiscard]] jclass named_class() const {
    jobject loader = jvmti_.loader(class_.type);
    std::string name = place_.member.owner;
    std::ranges::replace(name, '/', '.');
    jclass found = nullptr;
    try {
      const Unlocked unlocked;
      const jvm::OwnWork own_work;
      found = jni_.load_class(name, loader);
    } catch (const jvm::JavaException&) {  // the application is about to get the same
    }
    debugger_.require_connected();
    return found;
  }

  void report_field(Report& report) const {
    const bool writes = place_.opcode == classfile::kPutField || place_.opcode == classfile::kPutStatic;
    const EventKind kind = writes ? EventKind::field_modification : EventKind::field_access;
    Occurrence happened = occurrence(kind);
    happened.instance = value(place_.object).raw.l;
    const bool is_static = place_.opcode == classfile::kGetStatic || place_.opcode == classfile::kPutStatic;
    if (!debugger_.requests.has(kind) || (!is_static && happened.instance == nullptr)) return;
    jclass declarer = nearest_supertype(jni_, jvmti_, named_class(), [&](jclass each) {
      if (!jvmti_.is_linked(each)) return false;
      const HeldType held{each, debugger_.mirrors.mirror_of(jni_, each)};
      const auto& all = debugger_.mirrors.fields(held);
      const auto found = std::ranges::find_if(all, [&](const auto& field) {
        return field.name == place_.member.name && field.descriptor == place_.member.descriptor;
      });
      happened.field = Mirrors::field_id(held.mirror, static_cast<std::size_t>(found - all.begin()));
      return found != all.end();
    });
    if (declarer == nullptr) return;
    add(report, happened, [&](Writer& out) {
      debugger_.mirrors.write_type(jni_, out, declarer);
      write(out.id(happened.field), Value::of(happened.instance));
      if (writes) write(out, value(place_.value));
    });
  }

  [[nodiscard]] bool is_passing(jobject exception) const {
    const Debugger::Thrown& last = debugger_.last_thrown;
    return last.thread == thread_->number && height() < last.height &&
           jni_->IsSameObject(last.exception.get(), exception) == JNI_TRUE;
  }

  // All that a call itself throws is a NullPointerException, for its receiver. The rest comes from the callee.
  [[nodiscard]] bool is_thrown_here(jobject exception) const {
    if (!is_at_a_call()) return true;
    if (jvmti_.name(jni_->GetObjectClass(exception)) != "java.lang.NullPointerException") return false;
    jvm::ObjectReader objects(jni_, jvmti_);
    jobject trace = nullptr;
    {
      const Unlocked unlocked;
      const jvm::OwnWork own_work;
      trace = jni_.call_virtual(exception, "java/lang/Throwable", "getStackTrace", "()[Ljava/lang/StackTraceElement;");
    }
    debugger_.require_connected();
    // Compiled code throws one and the same, with no stack.
    if (objects.length(trace) == 0) return !is_passing(exception);
    jobject top = objects.element(trace, 0).raw.l;
    return !is_passing(exception) && objects.text(objects.object(top, "declaringClass")) == class_.mirror.name() &&
           objects.text(objects.object(top, "methodName")) == method_->member.name;
  }

  void report_exception(Report& report) const {
    jobject exception = value(place_.object).raw.l;
    if (exception == nullptr || !debugger_.requests.has(EventKind::exception) || !is_thrown_here(exception)) return;
    debugger_.last_thrown = {{jni_.env(), exception, jvm::KeptRef::weak}, thread_->number, height()};
    struct Search {
      std::vector<Frame> frames;
      std::set<std::string> signatures{};
      std::optional<Location> handler{};
    };
    const auto search = std::make_shared<Search>(Search{capture_frames(debugger_, jni_, *thread_)});
    search->frames.at(0) = {method_->location(pc_)};
    for (jclass each = jni_->GetObjectClass(exception); each != nullptr; each = jni_->GetSuperclass(each))
      search->signatures.insert(jvmti_.signature(each));
    const auto look = [search](Preparer& preparer) {
      locate_frames(preparer, search->frames);
      search->handler = find_handler(preparer, search->frames, search->signatures);
    };
    if (!debugger_.ask(look))
      return debugger_.note("an exception was not reported, as the agent was too busy to find its handler");
    Occurrence happened = occurrence(EventKind::exception);
    happened.exception = exception;
    happened.is_caught = search->handler.has_value();
    add(report, happened, [&](Writer& out) {
      write(out, Value::of(exception));
      debugger_.mirrors.write_location(out, search->handler.value_or(Location{}));
    });
  }

  // One that is not linked yet is prepared when it is.
  void prepare_callee() const {
    if (place_.opcode == classfile::kInvokeDynamic) return;
    jobject receiver = place_.opcode == classfile::kInvokeSpecial ? nullptr : value(place_.object).raw.l;
    jclass callee = nearest_supertype(
        jni_, jvmti_, receiver != nullptr ? jni_->GetObjectClass(receiver) : named_class(), [&](jclass each) {
          return jvmti_.is_linked(each) &&
                 std::ranges::any_of(jvmti_.methods(each), [&](const jvm::MethodFacts& method) {
                   return method.name == place_.member.name && method.descriptor == place_.member.descriptor &&
                          (method.access & classfile::kAbstract) == 0;
                 });
        });
    const Request* request = active_step();
    if (callee == nullptr || request == nullptr) return;
    TypeMirror& mirror = debugger_.mirrors.mirror_of(jni_, callee);
    if (!debugger_.requests.allows_class(jni_, *request, callee, mirror.name())) return;
    const MemberId id = Mirrors::method_id(mirror, place_.member.name, place_.member.descriptor);
    const auto is_ready = [&](const auto& each) {
      return each.second->id == id && each.second->detail.changes && !each.second->is_outdated;
    };
    if (std::ranges::none_of(debugger_.gates.methods, is_ready))
      debugger_.ask([id](Preparer& preparer) { preparer.prepare_callee(id); });
  }

  Debugger& debugger_;
  const Jni& jni_;
  const jvm::Jvmti& jvmti_;
  const FrameClass& fields_;
  jobject frame_;
  std::shared_ptr<PreparedMethod> method_;
  std::size_t index_;
  Place place_;  // a copy, as another weaving makes them anew
  std::shared_ptr<Thread> thread_;
  HeldType class_;
  classfile::Pc pc_;
};

// Woven code is longer than the original.
bool is_prepared_frame(Debugger& debugger, const Jni& jni, jmethodID method) {
  jclass type = nullptr;
  jvm::JvmtiArray<char> name(debugger.jvmti.get());
  jvm::JvmtiArray<char> descriptor(debugger.jvmti.get());
  jlocation first = 0;
  jlocation last = 0;
  check(debugger.jvmti->GetMethodDeclaringClass(method, &type));
  check(debugger.jvmti->GetMethodName(method, &name.elements, &descriptor.elements, nullptr));
  debugger.jvmti->GetMethodLocation(method, &first, &last);
  const MemberId id = Mirrors::method_id(debugger.mirrors.mirror_of(jni, type), name.text(), descriptor.text());
  return std::ranges::any_of(debugger.gates.methods, [&](const auto& each) {
    return each.second->id == id && last >= std::ssize(each.second->bytecode);
  });
}

void leave_frame(Debugger& debugger, const Jni& jni, jobject frame) {
  const jlong id = jni->GetLongField(frame, debugger.frame_class.id);
  debugger.pending_changes.erase(id);
  Request* request = debugger.requests.step_of(debugger.threads.number_of(jni, current_thread(debugger.jvmti)));
  if (request != nullptr && request->step->hidden_frame == id) request->step->hidden_frame = 0;
  if (request == nullptr || request->step->origin != id) return;
  request->step->has_left = true;
  debugger.gates.refresh_steps(jni);
  for (const jvmtiFrameInfo& caller : jvm::frames_of(debugger.jvmti, nullptr, kBridgeFrames + 1, 2)) {
    const std::string name = jvm::method_text(jni, debugger.jvmti, caller.method);
    if (wire::is_hidden_class(name)) continue;  // a lambda's class, which only passes the call on
    if (!is_prepared_frame(debugger, jni, caller.method))
      debugger.note("a step has returned into " + name +
                    ", whose running code is not prepared; it will stop at the next prepared place");
    return;
  }
}

}  // namespace

bool on_place(JNIEnv* env, jobject frame) noexcept {
  bool must_wait = false;
  on_application_thread(env, [&](Debugger& debugger, const Jni& jni) {
    const FrameClass& fields = debugger.frame_class;
    auto method = debugger.gates.find(jni->GetIntField(frame, fields.generation), jni->GetIntField(frame, fields.slot));
    const jint place = jni->GetIntField(frame, fields.place);
    if (method && place < 0) leave_frame(debugger, jni, frame);
    if (method && place >= 0)
      must_wait = Visit(debugger, jni, frame, std::move(method), static_cast<std::size_t>(place)).run();
  });
  return must_wait;
}

}  // namespace inject::debug
