#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "platform/attach_door.hpp"

// HotSpot's attach protocol, as bytes. docs/attach.md describes it.
namespace inject::attach {

inline constexpr std::size_t kMaxVersion1Argument = 1024;
inline constexpr std::size_t kMaxVersion2Request = 262144;
inline constexpr std::size_t kMaxReply = std::size_t{1} << 30;

struct Request {
  std::string operation;
  std::vector<std::string> arguments;

  // Safe to run late, and answered in a few lines at once. Such a request needs no negotiation before it.
  bool brief = false;
};

struct Reply {
  int status = 0;
  std::string text;
};

// What a JVM speaks.
struct Dialect {
  int version = 1;
  bool can_buffer = false;  // accepts "streaming=0"
};

Request version_query();
Dialect dialect_from(const Reply& answer_to_version_query);

bool fits_version_1(const Request& request);

// Throws Failure if the dialect cannot carry the whole request.
platform::AttachMessage encode(const Request& request, Dialect dialect);

Reply parse_reply(std::string bytes);

}  // namespace inject::attach
