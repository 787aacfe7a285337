#pragma once

#include <jni.h>

namespace inject::debug {

// What InjectAgent.stop does: a thread has reached a place that may be wanted, or has left a frame that is watched.
bool on_place(JNIEnv* env, jobject frame) noexcept;

}  // namespace inject::debug
