#include "render/output.hpp"

#include <fmt/format.h>

#include <array>
#include <boost/json/serializer.hpp>
#include <mutex>

#include "base/printable.hpp"
#include "platform/console.hpp"

namespace inject::render {
namespace {

using platform::Sink;

constexpr std::string_view kClearLine = "\r\x1b[K";

bool write_whole(Sink sink, std::string_view text) {
  static std::mutex turn;
  const std::scoped_lock held(turn);
  return platform::write_console(sink, text);
}

// JSON allows DEL and the C1 controls unescaped, but a terminal acts on them.
void escape_terminal_controls(std::string& lines) {
  if (lines.find('\x7F') == std::string::npos && lines.find('\xC2') == std::string::npos) return;
  lines = printable(lines);
}

}  // namespace

std::string Output::with_labels(std::string_view lines) const {
  std::string labelled;
  const std::string label = fmt::format("{}: ", number(pid_.value()));
  while (!lines.empty()) {
    const std::size_t length = std::min(lines.find('\n'), lines.size() - 1) + 1;
    labelled.append(label).append(lines.substr(0, length));
    lines.remove_prefix(length);
  }
  return labelled;
}

void Output::print(std::string_view text) {
  clear_progress();
  if (!(labelled_ ? write_whole(Sink::out, with_labels(text)) : write_whole(Sink::out, text))) throw ReaderGone();
}

void Output::emit(std::span<const json::object> records, const std::function<std::string()>& as_text) {
  if (!settings_.json) {
    if (as_text) print(as_text());
    return;
  }
  std::string lines;
  for (const json::object& record : records) add_json_line(lines, record);
  print_json_lines(lines);
}

void Output::add_json_line(std::string& lines, const json::object& record) {
  json::serializer writer;
  writer.reset(&record);
  std::array<char, 16384> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init): read fills it
  while (!writer.done()) {
    // With one JVM nothing can come between, so megabytes need not be gathered. A character is never cut.
    if (!labelled_ && lines.size() >= 4 * buffer.size() && (lines.back() & 0x80) == 0) print_json_lines(lines);
    lines += writer.read(buffer.data(), buffer.size());
  }
  if (pid_ && !record.contains("pid")) {
    lines.back() = ',';
    lines.append("\"pid\":").append(std::to_string(number(*pid_))).append("}");
  }
  lines += '\n';
}

void Output::print_json_lines(std::string& lines) {
  escape_terminal_controls(lines);
  clear_progress();
  if (!write_whole(Sink::out, lines)) throw ReaderGone();
  lines.clear();
}

void Output::tell(std::string_view lines) {
  clear_progress();
  try {
    write_whole(Sink::err, labelled_ ? with_labels(lines) : std::string(lines));
  } catch (const Failure&) {  // there is nowhere left to report it
  }
}

void Output::note(std::string_view message) {
  tell(fmt::format("{} {}\n", settings_.message_style.accent("note:"), printable(message)));
}

void Output::error(const Failure& failure) {
  const Style& style = settings_.message_style;
  std::string lines = fmt::format("{} {}\n", style.alarm("error:"), printable(failure.what()));
  if (!failure.hint().empty()) lines += fmt::format("{} {}\n", style.accent("hint:"), printable(failure.hint()));
  try {
    tell(lines);
    emit(wire::error_record(failure));
  } catch (const std::exception&) {  // the output itself may be what failed; the exit code still tells
  }
}

void Output::progress(std::string_view message) {
  static const bool on_terminal = platform::is_terminal(Sink::err);
  const auto now = Clock::now();
  if (!on_terminal || labelled_ || (progress_shown_ && now - *progress_shown_ < Millis(100))) return;
  progress_shown_ = now;
  write_whole(Sink::err, fmt::format("{}{}", kClearLine, printable_line(message)));
}

void Output::clear_progress() noexcept {
  try {
    if (std::exchange(progress_shown_, std::nullopt)) write_whole(Sink::err, kClearLine);
  } catch (const std::exception&) {  // the terminal has gone
  }
}

Exit reporting_failure(Output& output, const std::function<void()>& work) {
  try {
    work();
    return Exit::ok;
  } catch (const ReaderGone&) {
    return Exit::ok;
  } catch (const Cancelled&) {
    throw;
  } catch (const Failure& failure) {
    output.error(failure);
    return failure.code();
  } catch (const std::exception& fault) {
    output.error({Exit::failed, fault.what()});
    return Exit::failed;
  }
}

}  // namespace inject::render
