// The command sets ThreadReference, ThreadGroupReference and StackFrame.
#include <algorithm>

#include "base/unicode.hpp"
#include "classfile/java_types.hpp"
#include "debug/call.hpp"
#include "debug/frames.hpp"

namespace inject::debug {
namespace {

template <bool IsName>
void send_of_thread(Call& call) {
  jvmtiThreadInfo info{};
  jvm::JvmtiArray<char> name(call.jvmti.get());
  check(call.jvmti->GetThreadInfo(call.object('t', Error::invalid_thread), &info));
  name.elements = info.name;
  IsName ? static_cast<void>(call.out.text(name.text())) : call.write_id(info.thread_group);
}

void send_status(Call& call) {
  enum Status { not_started = -1, zombie, running, sleeping, monitor, waiting };
  const auto thread = call.thread();
  jint state = 0;
  check(call.jvmti->GetThreadState(thread->object.get(), &state));
  const auto has = [&](jint bit) { return (state & bit) != 0; };
  call.out.int32(has(JVMTI_THREAD_STATE_TERMINATED)                 ? zombie
                 : !has(JVMTI_THREAD_STATE_ALIVE)                   ? not_started
                 : thread->is_waiting()                             ? running
                 : has(JVMTI_THREAD_STATE_SLEEPING)                 ? sleeping
                 : has(JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER) ? monitor
                 : has(JVMTI_THREAD_STATE_WAITING)                  ? waiting
                                                                    : running);
  call.out.int32(thread->suspensions > 0);
}

void send_frames(Call& call) {
  const auto thread = call.thread();
  const auto first = static_cast<std::size_t>(call.in.int32());
  const jint asked = call.in.int32();
  const auto frames = frames_of(call, thread);
  require(first <= frames->size(), Error::invalid_index);
  const std::size_t count = asked == -1 ? frames->size() - first : static_cast<std::size_t>(asked);
  require(count <= frames->size() - first, Error::invalid_length);
  call.out.int32(count);
  for (std::size_t index = first; index < first + count; ++index)
    call.mirrors.write_location(call.out.id(std::uint64_t{thread->epoch} << 32 | index), (*frames)[index].location);
}

template <bool IsName>
void send_of_group(Call& call) {
  jvmtiThreadGroupInfo info{};
  jvm::JvmtiArray<char> name(call.jvmti.get());
  check(call.jvmti->GetThreadGroupInfo(call.object('g'), &info));
  name.elements = info.name;
  IsName ? static_cast<void>(call.out.text(name.text())) : call.write_id(info.parent);
}

void send_children(Call& call) {
  jobject group = call.object('g');
  jvm::JvmtiArray<jthread> threads(call.jvmti.get());
  jvm::JvmtiArray<jthreadGroup> groups(call.jvmti.get());
  {
    const Unlocked unlocked;  // it takes the group's own lock
    check(
        call.jvmti->GetThreadGroupChildren(group, &threads.count, &threads.elements, &groups.count, &groups.elements));
  }
  call.debugger.require_connected();
  call.jni.expect_references(threads.count + groups.count);
  std::vector<jthread> shown = threads.copy();
  std::erase_if(shown, [&](jthread each) { return call.debugger.threads.is_ours(call.jni, each); });
  for (const std::vector<jobject>& children : {shown, groups.copy()}) {
    call.out.int32(children.size());
    for (jobject each : children) call.write_id(each);
  }
}

// A frame of the debugger's choice, which stays good while this lives.
class ChosenFrame {
 public:
  explicit ChosenFrame(Call& call) : ChosenFrame(call, call.thread(), true) {}
  ChosenFrame(Call& call, const std::shared_ptr<Thread>& thread, bool reads_id) : call_(call) {
    const std::uint64_t id = reads_id ? call.in.id() : std::uint64_t{thread->epoch} << 32;
    frames_ = frames_of(call, thread);
    require(id >> 32 == thread->epoch && (id & UINT32_MAX) < frames_->size(),
            reads_id ? Error::invalid_frame : Error::no_more_frames);
    frame = &(*frames_)[id & UINT32_MAX];
  }

  // Throws Refusal if the frame's variables are not known.
  [[nodiscard]] const weave::Place& place() const {
    if (frame->method) return frame->method->places.all.at(frame->place);
    throw Refusal(Error::opaque_frame, frame->location.index < 0
                                           ? ""
                                           : "variables are not available in " + name() +
                                                 ", as that call began in code that was not prepared for them. For "
                                                 "later calls, set a breakpoint in it, or start debug with --classes");
  }

  [[nodiscard]] const weave::Held& variable(jint slot) const {
    const auto& variables = place().variables;
    const auto found = std::ranges::find(variables, static_cast<std::size_t>(slot), &weave::Held::slot);
    require(found != variables.end(), Error::invalid_slot);
    return *found;
  }

  [[nodiscard]] Value get(const weave::Held& held) const {
    return call_.debugger.frame_class.get(call_.jni, frame->record.get(), held);
  }

  // Reads a value from the packet, and puts it in the frame's record.
  Value set(const std::string& descriptor, std::size_t index) const {
    const Value value = read_tagged(call_.jni, call_.mirrors, call_.in, descriptor);
    require_assignable(call_.jni, call_.jvmti, value, descriptor,
                       call_.mirrors.type(call_.jni, frame->location.type).type);
    if (value.kind != 'V') call_.debugger.frame_class.set(call_.jni, frame->record.get(), index, value);
    if (frame->is_at_a_stop)
      call_.jni->SetBooleanField(frame->record.get(), call_.debugger.frame_class.changed, JNI_TRUE);
    return value;
  }

  [[nodiscard]] std::string name() const {
    const std::string type = call_.mirrors.type(call_.jni, frame->location.type).mirror.name();
    return frame->location.method == MemberId::obsolete
               ? type
               : type + "." + valid_utf8(call_.mirrors.method(frame->location.method).name);
  }

  const Frame* frame = nullptr;

 private:
  Call& call_;
  std::shared_ptr<std::vector<Frame>> frames_;
};

void get_variables(Call& call) {
  const ChosenFrame chosen(call);
  const std::size_t count = call.in.count();
  call.out.int32(count);
  for (std::size_t index = 0; index < count; ++index) {
    const jvm::LocalFrame frame(call.jni, 8);
    const weave::Held& variable = chosen.variable(call.in.int32());
    call.in.byte();
    call.write(chosen.get(variable));
  }
}

void set_variables(Call& call) {
  const ChosenFrame chosen(call);
  for (std::size_t left = call.in.count(); left > 0; --left) {
    const jvm::LocalFrame frame(call.jni, 8);
    const weave::Held& variable = chosen.variable(call.in.int32());
    if (!variable.is_settable)
      throw Refusal(Error::opaque_frame,
                    "that variable of " + chosen.name() +
                        " cannot be set in this call; a breakpoint in the method allows it in later ones");
    const Value value = chosen.set(variable.descriptor, variable.index);
    if (chosen.frame->is_at_a_stop) continue;
    const jlong id = call.debugger.watch(call.jni, chosen.frame->record.get(), *chosen.frame->method);
    call.debugger.pending_changes[id].insert_or_assign(variable.slot, KeptValue(call.jni, value));
  }
}

// Before super(…) there is no object that anyone may use, and an error there makes IDEs show no variable at all.
void send_this(Call& call) {
  const ChosenFrame chosen(call);
  const Frame& frame = *chosen.frame;
  const auto original = frame.method ? std::nullopt : call.preparer.original(frame.location.method);
  const bool has_none = frame.method
                            ? frame.method->is_static || chosen.place().is_unbuilt
                            : frame.location.index < 0 || (original && original->method.is(classfile::kStatic));
  call.write(has_none ? Value{} : chosen.get(chosen.variable(0)));
}

void force_return(Call& call) {
  const ChosenFrame chosen(call, call.thread(), false);
  const Frame& frame = *chosen.frame;
  if (!frame.is_at_a_stop || !chosen.place().may_return) {
    throw Refusal(Error::opaque_frame,
                  chosen.name() +
                      " cannot be made to return from there: that needs a stop in prepared code, outside "
                      "synchronized blocks and after super(…)");
  }
  chosen.set(classfile::result_descriptor(frame.method->member.descriptor), frame.method->places.most_values - 1);
  call.jni->SetBooleanField(frame.record.get(), call.debugger.frame_class.returning, JNI_TRUE);
}

void interrupt_thread(Call& call) {
  const auto thread = call.thread();
  const Unlocked unlocked;  // for a virtual thread it runs Java
  check(call.jvmti->InterruptThread(thread->object.get()));
}

constexpr auto kThreadCommands = std::to_array<CommandEntry>({
    {11, 1, send_of_thread<true>},
    {11, 2, [](Call& call) { call.debugger.threads.suspend(call.thread()); }},
    {11, 3, [](Call& call) { call.debugger.threads.resume(call.thread()); }},
    {11, 4, send_status},
    {11, 5, send_of_thread<false>},
    {11, 6, send_frames},
    {11, 7, [](Call& call) { call.out.int32(frames_of(call, call.thread())->size()); }},
    {11, 11, interrupt_thread},
    {11, 12, [](Call& call) { call.out.int32(call.thread()->suspensions); }},
    {11, 14, force_return},
    {11, 15, [](Call& call) { call.out.byte(call.thread()->is_virtual); }},
    {12, 1, send_of_group<true>},
    {12, 2, send_of_group<false>},
    {12, 3, send_children},
    {16, 1, get_variables},
    {16, 2, set_variables},
    {16, 3, send_this},
});

}  // namespace

std::span<const CommandEntry> thread_commands() { return kThreadCommands; }

}  // namespace inject::debug
