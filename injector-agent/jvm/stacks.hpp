#pragma once

#include <span>
#include <string>
#include <vector>

#include "classfile/code.hpp"
#include "jvm/jvmti.hpp"

namespace inject::jvm {

// At most that many frames of a thread, innermost first, after `skipped`. None if it has ended.
std::vector<jvmtiFrameInfo> frames_of(const Jvmti& jvmti, jthread thread, jint skipped, jint most);

// The method's class must be held, as it is while the frame is on a stack. A stale id crashes the JVM.
std::string method_text(const Jni& jni, const Jvmti& jvmti, jmethodID method);

// As in a stack trace: com.shop.Cart.add(Cart.java:42). The same holds.
std::string frame_text(const Jni& jni, const Jvmti& jvmti, const jvmtiFrameInfo& frame);

// Of the code that the JVM runs, by rising start. The same holds.
std::vector<classfile::Line> lines_of(const Jvmti& jvmti, jmethodID method);

// "Cart.java:42", or as much of that as is known.
std::string source_position(const std::string& file, int line);

}  // namespace inject::jvm
