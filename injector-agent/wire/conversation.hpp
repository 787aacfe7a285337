#pragma once

#include <boost/json/object.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "base/failure.hpp"
#include "wire/channel.hpp"

// One command is one conversation:
//   tool:  load, with an Invitation as the agent's options
//   agent: connects to the invitation's endpoint
//   tool:  a request, with the invitation's token; later perhaps "finish"
//   agent: any number of records, then "done" or "error"
// Both sides come from one build, so the messages carry no version.
namespace inject::wire {

inline constexpr std::string_view kFinish = "finish";
inline constexpr std::string_view kDone = "done";
inline constexpr std::string_view kError = "error";

// In place of a value that cannot be known.
inline constexpr std::string_view kUnknown = "unknown";

inline constexpr int kMaxCommandsAtOnce = 64;

struct Invitation {
  std::string token;
  std::string endpoint;

  [[nodiscard]] std::string encode() const { return token + "," + endpoint; }
  static std::optional<Invitation> decode(std::string_view options);
};

// What Agent_OnAttach returns.
enum class Welcome { accepted = 0, not_invited, cannot_connect, cannot_start_thread, too_many_commands };

json::object error_record(const Failure& failure);
Failure failure_from(const json::object& error_record);

// A missing or mistyped key throws.
std::string text_at(const json::object& fields, std::string_view key);
std::int64_t number_at(const json::object& fields, std::string_view key);

// False if the key is missing.
bool flag_at(const json::object& fields, std::string_view key);

}  // namespace inject::wire
