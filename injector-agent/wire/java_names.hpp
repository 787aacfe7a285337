#pragma once

#include <string>
#include <string_view>

namespace inject::wire {

// By the package that a class's, a method's or a frame's name starts with.
bool is_of_the_jdk(std::string_view name);

// "HashMap$Node" for java.util.HashMap$Node.
inline std::string_view simple_name(std::string_view name) { return name.substr(name.rfind('.') + 1); }

// A frame without the loader and module that the JVM may write before its class or its file.
std::string without_module(std::string_view frame);

}  // namespace inject::wire
