#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "wire/conversation.hpp"

namespace inject::wire {

struct Loader {
  std::string label;
  std::optional<std::uint32_t> parent;  // an earlier one; the first is the bootstrap loader, and has none
};

// Where classes came from. Both are empty if there is none, or the JVM does not know.
struct Origin {
  std::string source;  // a URL
  std::string module;
};

struct LoadedClass {
  std::string name;
  std::uint32_t loader = 0;
  std::uint32_t origin = 0;
  bool modifiable = false;
  bool linked = false;
  bool initialised = false;
};

// Classes of a JVM. They travel packed, as there may be hundreds of thousands.
struct ClassTable {
  static constexpr std::string_view kType = "classes";

  std::vector<Loader> loaders;
  std::vector<Origin> origins;
  std::vector<LoadedClass> classes;
  std::size_t members = 0;  // as in ClassQuery::Selection

  [[nodiscard]] const std::string& loader_of(const LoadedClass& loaded) const { return loaders[loaded.loader].label; }
  [[nodiscard]] const Origin& origin_of(const LoadedClass& loaded) const { return origins[loaded.origin]; }

  [[nodiscard]] Message encode() const;

  // Checks every index.
  static ClassTable decode(const Message& message);
};

// Several class files as one payload.
std::string pack_files(const std::vector<std::string>& files);
std::vector<std::string> unpack_files(std::string_view payload);

}  // namespace inject::wire
