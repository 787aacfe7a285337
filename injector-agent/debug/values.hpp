#pragma once

#include "debug/mirrors.hpp"

// Values between packets and the JVM. JNI checks no type, and a wrong one would crash the JVM later, so these do.
namespace inject::debug {

using jvm::Value;

// With its tag, unless it is a primitive and `tagged` is false.
void write_value(const Jni& jni, Mirrors& mirrors, Writer& out, const Value& value, bool tagged = true);

// One that has no tag in the packet, as the descriptor tells its kind.
Value read_untagged(const Jni& jni, const Mirrors& mirrors, Reader& in, std::string_view descriptor);
// Throws Refusal if it is of another kind.
Value read_tagged(const Jni& jni, const Mirrors& mirrors, Reader& in, std::string_view descriptor);

// Throws Refusal unless an object fits the type that `descriptor` means in the code of `user`. It runs no loader.
void require_assignable(const Jni& jni, const jvm::Jvmti& jvmti, const Value& value, const std::string& descriptor,
                        jclass user);

// `object` is null for a static field.
void store_field(const Jni& jni, jobject object, const HeldField& field, const Value& value);
void store_element(const Jni& jni, jobject array, jsize index, const Value& value);

// The nearest of the class and its supertypes for which `is_it` holds, superclasses first; null if there is none.
jclass nearest_supertype(const Jni& jni, const jvm::Jvmti& jvmti, jclass type,
                         const std::function<bool(jclass)>& is_it);

}  // namespace inject::debug
