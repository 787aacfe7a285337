#include "jvm/stacks.hpp"

#include "base/unicode.hpp"

namespace inject::jvm {
namespace {

jclass class_of(const Jvmti& jvmti, jmethodID method) {
  jclass type = nullptr;
  jvmti.check(jvmti->GetMethodDeclaringClass(method, &type), "GetMethodDeclaringClass");
  return type;
}

}  // namespace

std::vector<jvmtiFrameInfo> frames_of(const Jvmti& jvmti, jthread thread, jint skipped, jint most) {
  std::vector<jvmtiFrameInfo> frames(static_cast<std::size_t>(most));
  jint count = 0;
  if (jvmti->GetStackTrace(thread, skipped, most, frames.data(), &count) != JVMTI_ERROR_NONE) count = 0;
  frames.resize(static_cast<std::size_t>(count));
  return frames;
}

std::vector<classfile::Line> lines_of(const Jvmti& jvmti, jmethodID method) {
  JvmtiArray<jvmtiLineNumberEntry> table(jvmti.get());
  std::vector<classfile::Line> lines;
  if (jvmti->GetLineNumberTable(method, &table.count, &table.elements) != JVMTI_ERROR_NONE) return lines;
  for (const auto& [start, number] : std::span(table.elements, static_cast<std::size_t>(table.count)))
    lines.push_back({static_cast<classfile::Pc>(start), number});
  std::ranges::stable_sort(lines, {}, &classfile::Line::start);
  return lines;
}

std::string source_position(const std::string& file, int line) {
  return (file.empty() ? "Unknown Source" : valid_utf8(file)) + (line > 0 ? ":" + std::to_string(line) : "");
}

std::string method_text(const Jni& jni, const Jvmti& jvmti, jmethodID method) {
  const LocalFrame references(jni, 2);
  JvmtiArray<char> name(jvmti.get());
  jvmti.check(jvmti->GetMethodName(method, &name.elements, nullptr, nullptr), "GetMethodName");
  return jvmti.name(class_of(jvmti, method)) + "." + valid_utf8(name.text());
}

std::string frame_text(const Jni& jni, const Jvmti& jvmti, const jvmtiFrameInfo& frame) {
  const LocalFrame references(jni, 2);
  const std::string file = jvmti.source_file(class_of(jvmti, frame.method));
  return method_text(jni, jvmti, frame.method) + "(" +
         (frame.location < 0 ? "Native Method"
                             : source_position(file, line_at(lines_of(jvmti, frame.method),
                                                             static_cast<classfile::Pc>(frame.location)))) +
         ")";
}

}  // namespace inject::jvm
