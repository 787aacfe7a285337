#include "debug/invocation.hpp"

#include "classfile/java_types.hpp"
#include "debug/values.hpp"

namespace inject::debug {
namespace {

// An exception is left pending.
Value invoke(JNIEnv* jni, const Invocation& invocation) {
  using enum Invocation::Kind;
  auto* type = invocation.type.get<jclass>();
  jobject receiver = invocation.receiver.get();
  const auto& [owner, name, descriptor] = invocation.method;
  Value result{invocation.kind == constructor ? 'L' : jvm::kind_of(classfile::result_descriptor(descriptor))};
  // Looking the method up initialises its class.
  jmethodID method = invocation.kind == of_class ? jni->GetStaticMethodID(type, name.c_str(), descriptor.c_str())
                                                 : jni->GetMethodID(type, name.c_str(), descriptor.c_str());
  if (method == nullptr) return result;
  std::vector<jvalue> values;
  for (const KeptValue& argument : invocation.arguments) values.push_back(argument.value.raw);
  if (invocation.kind == constructor) return Value::of(jni->NewObjectA(type, method, values.data()));
#define INJECT_CALL(Name)                                                                       \
  (invocation.kind == of_class    ? jni->CallStatic##Name##MethodA(type, method, values.data()) \
   : invocation.kind == of_object ? jni->Call##Name##MethodA(receiver, method, values.data())   \
                                  : jni->CallNonvirtual##Name##MethodA(receiver, type, method, values.data()))
#define INJECT_CALL_FOR(letter, Name, member) \
  if (result.kind == (letter)) result.raw.member = INJECT_CALL(Name);
  INJECT_PRIMITIVES(INJECT_CALL_FOR)
  INJECT_CALL_FOR('L', Object, l)
  if (result.kind == 'V') INJECT_CALL(Void);
  return result;
}

}  // namespace

void run_invocation(Debugger& debugger, const Jni& jni, const std::shared_ptr<Thread>& thread) {
  try {
    const jvm::LocalFrame frame(jni);
    Stop& stop = thread->stops.back();
    const Invocation invocation = std::exchange(stop.invocation, std::nullopt).value();
    stop.is_invoking = true;
    Value result;
    jobject thrown = nullptr;
    {
      const Unlocked unlocked;
      result = invoke(jni.env(), invocation);
      thrown = jni->ExceptionOccurred();
      jni->ExceptionClear();
    }
    stop.is_invoking = false;
    if (debugger.is_closed) return;
    invocation.is_alone ? debugger.threads.suspend(thread) : debugger.threads.suspend_all(jni);
    Writer reply;
    write_value(jni, debugger.mirrors, reply, thrown == nullptr ? result : Value{result.kind});
    write_value(jni, debugger.mirrors, reply, Value::of(thrown));
    debugger.mailbox->add_reply(reply.as_reply(invocation.packet));
  } catch (const std::exception&) {  // with no reply the debugger would wait for ever
    debugger.let_go(jni);
  }
}

}  // namespace inject::debug
