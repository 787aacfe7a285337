// The command set EventRequest.
#include "debug/call.hpp"
#include "debug/frames.hpp"

namespace inject::debug {
namespace {

// Later checks take these ids for what they are said to be.
void check_filters(Call& call, Request& request) {
  for (Filter& filter : request.filters) {
    const jvm::LocalFrame frame(call.jni, 8);
    if (filter.kind == Filter::Kind::class_only ||
        (filter.kind == Filter::Kind::exception && filter.object != ObjectId::null))
      call.mirrors.type(call.jni, filter.object);
    if (filter.kind != Filter::Kind::thread) continue;
    jobject thread = call.mirrors.object(call.jni, filter.object);
    require(call.mirrors.tag_of(call.jni, thread) == 't', Error::invalid_thread);
    filter.number = call.debugger.threads.number_of(call.jni, thread);
  }
  if (request.field) call.mirrors.field(call.jni, *request.field);
}

// Finds where the step begins. Returns the class of that frame if it may be running compiled code.
std::optional<ObjectId> begin_step(Call& call, Step& step) {
  Debugger& debugger = call.debugger;
  jobject object = call.mirrors.object(call.jni, step.thread);
  require(call.mirrors.tag_of(call.jni, object) == 't', Error::invalid_thread);
  const auto thread = debugger.threads.of(call.jni, object);
  step.thread_number = thread->number;
  step.invocations = thread->stops.size() - (thread->is_waiting() ? 1 : 0);
  if (const Request* earlier = debugger.requests.step_of(thread->number)) debugger.requests.all.erase(earlier->id);

  const Stop* stop = thread->is_waiting() && thread->stops.back().method ? &thread->stops.back() : nullptr;
  if (stop != nullptr && !stop->method->places.all.at(stop->place).is_unbuilt) {
    step.origin = debugger.watch(call.jni, stop->frame.get(), *stop->method);
    step.line = line_at(stop->method->lines, static_cast<classfile::Pc>(stop->pc));
    step.has_thrown = stop->method->places.all.at(stop->place).is(weave::Place::thrown);
    return std::nullopt;
  }
  const auto frames = thread->suspensions > 0 ? frames_of(call, thread) : nullptr;
  const Frame* top = frames && !frames->empty() ? frames->data() : nullptr;
  const auto is_its = [&](const auto& each) {
    return each.second->id == top->location.method && top->code_size > each.second->bytecode.size();
  };
  const auto prepared =
      top == nullptr ? debugger.gates.methods.end() : std::ranges::find_if(debugger.gates.methods, is_its);
  step.has_left = top == nullptr || (stop == nullptr && prepared == debugger.gates.methods.end());
  if (step.has_left) {
    debugger.note("a step has begun in code that is not prepared; it will stop at the next prepared place");
    return std::nullopt;
  }
  step.origin_height = top->height;
  step.origin_method = top->location.method;
  step.line = line_at((stop != nullptr ? stop->method : prepared->second)->lines,
                      static_cast<classfile::Pc>(top->location.index));
  return stop != nullptr ? std::nullopt : std::optional(top->location.type);
}

void set_request(Call& call) {
  Debugger& debugger = call.debugger;
  Request wanted = Request::read(call.in);
  check_filters(call, wanted);
  const auto compiled = wanted.step ? begin_step(call, *wanted.step) : std::nullopt;
  const Request request = debugger.requests.add(call.jni, std::move(wanted));  // a copy, as it may be met meanwhile
  try {
    request.step ? debugger.gates.refresh_steps(call.jni) : call.preparer.prepare_for(request);
    if (compiled) call.preparer.decompile(*compiled);
  } catch (...) {
    debugger.requests.all.erase(request.id);
    debugger.requests.have_changed = true;
    throw;
  }
  call.out.int32(request.id);
}

template <class Test>
void clear_requests(Call& call, EventKind kind, Test is_it) {
  Debugger& debugger = call.debugger;
  if (std::erase_if(debugger.requests.all,
                    [&](const auto& each) { return each.second.kind == kind && is_it(each.first); }) == 0)
    return;
  kind == EventKind::step ? debugger.gates.refresh_steps(call.jni)
                          : static_cast<void>(debugger.gates.refresh(call.jni));
}

void clear_request(Call& call) {
  const auto kind = static_cast<EventKind>(call.in.byte());
  clear_requests(call, kind, [wanted = call.in.int32()](std::int32_t id) { return id == wanted; });
}

constexpr auto kEventCommands = std::to_array<CommandEntry>({
    {15, 1, set_request},
    {15, 2, clear_request},
    {15, 3, [](Call& call) { clear_requests(call, EventKind::breakpoint, [](std::int32_t) { return true; }); }},
});

}  // namespace

std::span<const CommandEntry> event_commands() { return kEventCommands; }

}  // namespace inject::debug
