#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "jvm/identity_map.hpp"

namespace inject::jvm {

// Applies a macro to each primitive kind: its letter, its name in JNI, and its member of jvalue.
#define INJECT_PRIMITIVES(KIND) \
  KIND('Z', Boolean, z)         \
  KIND('B', Byte, b)            \
  KIND('C', Char, c) KIND('S', Short, s) KIND('I', Int, i) KIND('J', Long, j) KIND('F', Float, f) KIND('D', Double, d)

// The types of arrays, by those names.
using BooleanArray = jbooleanArray;
using ByteArray = jbyteArray;
using CharArray = jcharArray;
using ShortArray = jshortArray;
using IntArray = jintArray;
using LongArray = jlongArray;
using FloatArray = jfloatArray;
using DoubleArray = jdoubleArray;

inline char kind_of(std::string_view descriptor) { return descriptor[0] == '[' ? 'L' : descriptor[0]; }

// The content of a field or an array element.
struct Value {
  char kind = 'L';  // the first letter of its descriptor; L for arrays too
  jvalue raw{};

  static Value of(jobject object) { return {'L', {.l = object}}; }

  // A primitive from and as the bits that a long would hold of it.
  static Value from_bits(char kind, jlong bits);
  [[nodiscard]] jlong bits() const;
  // Of Z, B, C, S, I or J.
  [[nodiscard]] std::int64_t whole_number() const;
};

// What is needed of a class to read its instances.
struct Layout {
  std::string name;
  char element_kind = 0;              // of an array
  bool of_the_jdk = false;            // it came through the bootstrap loader
  std::vector<std::string> lineage;   // the JDK's classes among itself and its superclasses, nearest first
  std::vector<FieldFacts> fields;     // of an instance, the topmost superclass's first
  std::size_t fields_of_the_jdk = 0;  // so many of those come from its lineage
};

// One of the JDK's classes is not built as we expect, as in a later release.
class UnexpectedLayout : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Reads objects through their fields, so that no Java code runs. Every read is checked against the object's real
// class, since a wrong one would crash the JVM.
class ObjectReader {
 public:
  ObjectReader(const Jni& java, const Jvmti& tool) : jni(java), jvmti(tool), layouts_(java, tool) {}

  const Layout& layout_of(jobject object);

  // `field` must be from the object's own layout.
  [[nodiscard]] Value read(jobject object, const FieldFacts& field) const;
  [[nodiscard]] Value read_static(jclass type, const FieldFacts& field) const;

  // By name, for the JDK's classes: of two with one name, the superclass's. They throw UnexpectedLayout.
  Value read(jobject object, std::string_view field);
  jobject object(jobject holder, std::string_view field);
  std::int64_t number(jobject holder, std::string_view field);
  bool has(jobject object, std::string_view field);

  // Empty for null; cut after `most` characters.
  std::string text(jobject string, std::size_t most = SIZE_MAX);

  std::int64_t length(jobject array);
  Value element(jobject array, std::int64_t index);

  bool is(jobject object, std::string_view jdk_class) {
    return object != nullptr && layout_of(object).of_the_jdk && layout_of(object).name == jdk_class;
  }

  const Jni& jni;
  const Jvmti& jvmti;

 private:
  Layout describe(jclass type) const;

  IdentityMap<Layout> layouts_;
};

}  // namespace inject::jvm
