#pragma once

#include <string>
#include <vector>

#include "platform/files.hpp"

namespace inject::tool {

struct Profile {
  struct Frame {
    std::string method;  // com.shop.Cart.add
    std::string text;    // com.shop.Cart.add(Cart.java:42)
  };

  struct Stack {
    std::vector<std::size_t> frames;  // the class that was allocated, locked or thrown, and then the innermost first
    std::int64_t amount = 0;
    std::int64_t count = 0;
  };

  std::string title;
  std::string measure;  // in pprof's terms: "alloc_space" in "bytes"
  std::string unit;
  double seconds = 0;
  std::vector<Frame> frames{};
  std::vector<Stack> stacks{};
};

// A line for each stack, outermost first: "main;com.shop.Cart.add;byte[] 4096".
void write_collapsed(const Profile& profile, platform::File& file);

// In pprof's format, compressed.
void write_pprof(const Profile& profile, platform::File& file);

// One page that needs no network.
void write_flame_graph(const Profile& profile, platform::File& file);

}  // namespace inject::tool
