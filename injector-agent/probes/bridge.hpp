#pragma once

#include <string>
#include <vector>

#include "jvm/class_hook.hpp"
#include "probes/weave/host.hpp"

// The classes in probes/java, through which woven code reaches the agent. They are in java.lang, which every loader
// and module can see.
namespace inject::agent {

// Their class files, as compiled.
std::vector<std::string_view> bridge_classes();

// It differs for each copy of the agent in the process.
const std::string& bridge_name();

// Defines them, the first time. `jvmti` must never be disposed of.
void require_bridge(const jvm::ClassLock& lock, const jvm::Jni& jni, const jvm::Jvmti& jvmti);

// Defines InjectAgentFrame.java's class too, the first time, and has its threads call `on_stop`.
using OnStop = bool (*)(JNIEnv* jni, jobject frame) noexcept;
jclass require_frame_class(const jvm::ClassLock& lock, const jvm::Jni& jni, OnStop on_stop);
// Asks the loader, as woven code will.
bool can_see_bridge(const jvm::Jni& jni, jobject loader);

// Lets go of the classes and threads that the bridge holds for a command whose sites are retired.
void clear_bridge(const jvm::Jni& jni, std::int16_t generation, const std::vector<weave::SiteId>& field_sites);

}  // namespace inject::agent
