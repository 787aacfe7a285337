#pragma once

#include <unordered_map>

#include "classfile/class_file.hpp"
#include "debug/protocol.hpp"
#include "jvm/objects.hpp"

namespace inject::debug {

using jvm::Jni;

// What is remembered of a class that the debugger has been told of.
struct TypeMirror {
  [[nodiscard]] std::string name() const;

  ObjectId id{};
  TypeTag tag{};
  std::string signature;
  std::string generic_signature;
  std::vector<classfile::Reference> methods{};  // by their ids' numbers, as they were first needed
  std::optional<std::vector<jvm::FieldFacts>> fields{};
  // The application's own code, and how often the class had been redefined when that was read.
  std::unique_ptr<classfile::ClassFile> base{};
  jint base_version = -1;
  bool was_swapped = false;
};

// A class that is held, by a local reference, and its mirror.
struct HeldType {
  jclass type;
  TypeMirror& mirror;
};

struct HeldField {
  jclass type;
  const jvm::FieldFacts& facts;
};

// The ids by which the debugger knows objects, classes and members. An id keeps nothing alive unless it is pinned.
// An id that names nothing throws Refusal.
class Mirrors {
 public:
  Mirrors(const Jni& jni, const jvm::Jvmti& jvmti);

  void expect(std::size_t objects) { entries_.reserve(objects); }
  // Counts as sent once more.
  ObjectId id_of(const Jni& jni, jobject object);
  // Null if it has none yet.
  [[nodiscard]] ObjectId known_id(jobject object) const;
  // A local reference; null only for the null id.
  [[nodiscard]] jobject object(const Jni& jni, ObjectId id) const;
  // Null if the object is gone.
  [[nodiscard]] jobject find(const Jni& jni, ObjectId id) const;
  void pin(const Jni& jni, ObjectId id, bool pinned);
  void dispose(const Jni& jni, ObjectId id, std::int64_t times_sent);

  TypeMirror& mirror_of(const Jni& jni, jclass type);
  HeldType type(const Jni& jni, ObjectId id);
  static ObjectId declarer(MemberId member) { return ObjectId{static_cast<std::uint64_t>(member) >> kMemberBits}; }
  static MemberId method_id(TypeMirror& mirror, const std::string& name, const std::string& descriptor);
  [[nodiscard]] const classfile::Reference& method(MemberId id) const;
  const std::vector<jvm::FieldFacts>& fields(const HeldType& held);
  static MemberId field_id(const TypeMirror& mirror, std::size_t index);
  HeldField field(const Jni& jni, MemberId id);

  // The letter by which JDWP tells strings, threads, arrays and so on apart.
  [[nodiscard]] char tag_of(const Jni& jni, jobject object) const;
  void write_type(const Jni& jni, Writer& out, jclass type);
  void write_location(Writer& out, const Location& location) const;
  // How often the class or a superclass has been redefined or retransformed.
  [[nodiscard]] jint version_of(const Jni& jni, jclass type) const { return jni->GetIntField(type, version_field_); }

  // Forgets what has been collected, and returns the signatures of the classes among that.
  std::vector<std::string> sweep(const Jni& jni);
  void clear();

 private:
  static constexpr int kMemberBits = 20;
  static constexpr std::uint64_t kFirstField = 1 << (kMemberBits - 1);

  struct Entry {
    jvm::KeptRef weak;
    jvm::KeptRef pinned{};
    std::int64_t times_sent = 0;
    std::unique_ptr<TypeMirror> mirror{};
  };

  std::pair<const ObjectId, Entry>& entry_for(const Jni& jni, jobject object);

  const jvm::Jvmti& jvmti_;
  std::vector<std::pair<char, jvm::KeptRef>> tagged_classes_;
  jfieldID version_field_;
  std::unordered_map<ObjectId, Entry> entries_;
  std::uint64_t last_id_ = 0;
};

}  // namespace inject::debug
