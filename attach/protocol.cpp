#include "attach/protocol.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace inject::attach {
namespace {

constexpr std::size_t kVersion1Arguments = 3;

std::string nul_ended(std::string_view text) { return std::string(text) + '\0'; }

}  // namespace

Request version_query() { return {"getversion", {"options"}, true}; }

Dialect dialect_from(const Reply& answer_to_version_query) {
  const auto words = split(answer_to_version_query.text, " ,\r\n");
  if (answer_to_version_query.status != 0 || words.empty() || parse_number<int>(words[0]).value_or(1) < 2) return {};
  return {2, std::ranges::find(words, "streaming") != words.end()};
}

bool fits_version_1(const Request& request) {
  return request.arguments.size() <= kVersion1Arguments &&
         std::ranges::all_of(request.arguments, [](const auto& text) { return text.size() <= kMaxVersion1Argument; });
}

platform::AttachMessage encode(const Request& request, Dialect dialect) {
  platform::AttachMessage message{dialect.version, request.operation, request.arguments, {}};
  std::size_t longest = 0;
  for (const std::string& argument : request.arguments) {
    if (argument.find('\0') != std::string::npos) throw Failure(Exit::usage, "an argument holds a NUL character");
    longest = std::max(longest, argument.size());
  }
  if (dialect.version == 1) {
    if (request.arguments.size() > kVersion1Arguments) {
      throw Failure(Exit::usage,
                    fmt::format("this JVM takes at most {} arguments to an operation", kVersion1Arguments));
    }
    if (longest > kMaxVersion1Argument) {
      throw Failure(
          Exit::usage,
          fmt::format("an argument of {} bytes is past this JVM's limit of {}", longest, kMaxVersion1Argument),
          "A whole diagnostic command, or a jar's path with its options, counts as one argument. Shorten "
          "it, or move options into a file that the JVM reads.");
    }
    message.arguments.resize(kVersion1Arguments);
  }
  // A JVM that streams its reply keeps the application paused for as long as the reader is slow.
  std::string body = nul_ended(dialect.can_buffer ? request.operation + " streaming=0" : request.operation);
  for (const std::string& argument : message.arguments) body += nul_ended(argument);
  if (body.size() > kMaxVersion2Request) {
    throw Failure(Exit::usage, fmt::format("a request of {} bytes is past this JVM's limit of {}", body.size(),
                                           kMaxVersion2Request));
  }
  message.encoded = nul_ended(std::to_string(dialect.version));
  if (dialect.version > 1) message.encoded += nul_ended(std::to_string(body.size()));
  message.encoded += body;
  return message;
}

Reply parse_reply(std::string bytes) {
  const std::size_t line_end = bytes.find('\n');
  const auto status = parse_number<int>(first_line(bytes));
  if (!status || line_end == std::string::npos) {
    throw Failure(Exit::failed, fmt::format("the JVM's reply does not start with a status: {}", bytes.substr(0, 80)));
  }
  bytes.erase(0, line_end + 1);
  return {*status, std::move(bytes)};
}

}  // namespace inject::attach
