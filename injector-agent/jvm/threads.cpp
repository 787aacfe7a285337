#include "jvm/threads.hpp"

namespace inject::jvm {

jobject thread_accounts(const Jni& jni) {
  jni.require_spare_heap();
  jni.find_class("java/lang/management/ManagementFactory");  // which loads their library
  return jni.call_static(jni.find_class("sun/management/ManagementFactoryHelper"), "getThreadMXBean",
                         "()Ljava/lang/management/ThreadMXBean;");
}

ThreadReader::ThreadReader(const Jni& jni) {
  const LocalFrame frame(jni);
  const bool has_holder = jni.is_at_least(19);
  jclass type = jni.find_class("java/lang/Thread");
  ownable_ = {jni.env(), jni.find_class("java/util/concurrent/locks/AbstractOwnableSynchronizer")};
  id_ = jni.field(type, "tid", "J");
  name_ = jni.field(type, "name", "Ljava/lang/String;");
  holder_ = has_holder ? jni.field(type, "holder", "Ljava/lang/Thread$FieldHolder;") : nullptr;
  status_ = jni.field(has_holder ? jni.find_class("java/lang/Thread$FieldHolder") : type, "threadStatus", "I");
  blocker_ = jni.field(type, "parkBlocker", "Ljava/lang/Object;");
  owner_ = jni.field(ownable_.get<jclass>(), "exclusiveOwnerThread", "Ljava/lang/Thread;");
}

void ThreadReader::for_each(const Jni& jni, const std::function<void(jobject)>& visit) {
  const LocalFrame frame(jni);
  jclass type = jni.find_class("java/lang/Thread");
  jobject self = jni.call_static(type, "currentThread", "()Ljava/lang/Thread;");
  auto* threads = jni.call_static<jobjectArray>(type, jni.is_at_least(19) ? "getAllThreads" : "getThreads",
                                                "()[Ljava/lang/Thread;");
  for (jsize index = 0, count = jni->GetArrayLength(threads); index < count; ++index) {
    const LocalFrame each(jni, 8);
    jobject thread = jni.checked(jni->GetObjectArrayElement(threads, index));
    if (jni->IsSameObject(thread, self) == JNI_FALSE) visit(thread);
  }
}

std::string ThreadReader::name(const Jni& jni, jobject thread) const {
  constexpr std::size_t kLongestName = 1000;
  auto* name = static_cast<jstring>(jni->GetObjectField(thread, name_));
  return name == nullptr ? "" : jni.text(name, kLongestName);
}

jint ThreadReader::status(const Jni& jni, jobject thread) const {
  jobject fields = holder_ != nullptr ? jni->GetObjectField(thread, holder_) : thread;
  return fields == nullptr ? 0 : jni->GetIntField(fields, status_);
}

jobject ThreadReader::lock_owner(const Jni& jni, jobject thread) const {
  jobject blocker = jni->GetObjectField(thread, blocker_);
  const bool is_lock = blocker != nullptr && jni->IsInstanceOf(blocker, ownable_.get<jclass>()) == JNI_TRUE;
  return is_lock ? jni->GetObjectField(blocker, owner_) : nullptr;
}

}  // namespace inject::jvm
