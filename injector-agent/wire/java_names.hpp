#pragma once

#include <string>
#include <string_view>

namespace inject::wire {

// By the package that a class's, a method's or a frame's name starts with.
bool is_of_the_jdk(std::string_view name);

// "HashMap$Node" for java.util.HashMap$Node.
inline std::string_view simple_name(std::string_view name) { return name.substr(name.rfind('.') + 1); }

// "java.util." for java.util.HashMap; empty for a class in no package.
inline std::string_view package_prefix(std::string_view name) { return name.substr(0, name.rfind('.') + 1); }

// A lambda's class, or the like, which cannot be read or changed.
inline bool is_hidden_class(std::string_view name) { return name.find('/') != std::string_view::npos; }

// Whether code in the class `user` may use a member that `declarer` has with those access flags.
bool may_reach(std::string_view user, std::string_view declarer, int access);

// A frame without the loader and module that the JVM may write before its class or its file.
std::string without_module(std::string_view frame);

}  // namespace inject::wire
