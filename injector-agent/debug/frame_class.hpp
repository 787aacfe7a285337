#pragma once

#include "jvm/objects.hpp"
#include "probes/weave/debug_advice.hpp"

namespace inject::debug {

// The agent's side of InjectAgentFrame.java. A `frame` is one of its instances.
class FrameClass {
 public:
  // As in that class.
  enum Word : jlong { stop = 1, track = 2, unbuilt = 4, counter_shift = 3, thread_shift = 13 };
  static constexpr int kCounters = 1024;

  FrameClass(const jvm::Jni& jni, jclass type);

  void begin(const jvm::Jni& jni) const { call(jni, begin_); }
  void end(const jvm::Jni& jni) const { call(jni, end_); }
  void publish(const jvm::Jni& jni, std::int16_t slot, const std::vector<jlong>& words) const;
  void set_gates(const jvm::Jni& jni, jsize first, std::span<const jshort> gates) const;
  void set_stepper(const jvm::Jni& jni, jlong thread) const { jni->SetStaticLongField(type_, stepper_, thread); }
  void set_passes(const jvm::Jni& jni, int counter, jlong passes) const;
  // Counts a hit. True if it is one of those to be passed over.
  [[nodiscard]] bool pass(const jvm::Jni& jni, int counter) const;
  // Null if the thread keeps no frame.
  [[nodiscard]] jobject innermost(const jvm::Jni& jni, jobject thread) const;

  [[nodiscard]] jvm::Value get(const jvm::Jni& jni, jobject frame, const weave::Held& held) const;
  void set(const jvm::Jni& jni, jobject frame, std::size_t index, const jvm::Value& value) const;

  jfieldID generation, slot, place, armed, parent, id, phase, watched, changed, returning;

 private:
  void call(const jvm::Jni& jni, jmethodID method) const;

  jclass type_;
  jfieldID gates_, passes_, words_, stepper_, objects_, numbers_;
  jmethodID begin_, end_, pass_, innermost_;
};

}  // namespace inject::debug
