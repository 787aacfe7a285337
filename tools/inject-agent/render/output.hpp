#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "base/pid.hpp"
#include "render/style.hpp"
#include "wire/conversation.hpp"

namespace inject::render {

// Whoever read our output has stopped. That ends the command, quietly and well.
class ReaderGone : public Cancelled {};

struct OutputSettings {
  bool json = false;
  Style data_style{};
  Style message_style{};
};

// Where one command's results and messages go. Several may be used at once: no write is interleaved with another.
class Output {
 public:
  // With `labelled`, each line of text starts with the PID.
  explicit Output(OutputSettings settings, std::optional<Pid> pid = {}, bool labelled = false)
      : settings_(settings), pid_(pid), labelled_(labelled) {}
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output() { clear_progress(); }

  [[nodiscard]] const OutputSettings& settings() const { return settings_; }
  [[nodiscard]] bool is_labelled() const { return labelled_; }
  [[nodiscard]] const Style& style() const { return settings_.data_style; }

  // Prints the records as JSON lines, or else what `as_text` makes of them, which must be printable.
  void emit(std::span<const json::object> records, const std::function<std::string()>& as_text);
  void emit(const json::object& record, const std::function<std::string()>& as_text = {}) {
    emit({&record, 1}, as_text);
  }

  // The two halves of emit's JSON form, for very many records that need not all exist at once.
  void add_json_line(std::string& lines, const json::object& record);
  void print_json_lines(std::string& lines);

  // Printable text that has no JSON form.
  void print(std::string_view text);

  void note(std::string_view message);
  void error(const Failure& failure);

  // A line that rewrites itself, on a terminal only.
  void progress(std::string_view message);

 private:
  void tell(std::string_view lines);
  void clear_progress() noexcept;
  [[nodiscard]] std::string with_labels(std::string_view lines) const;

  OutputSettings settings_;
  std::optional<Pid> pid_;
  bool labelled_;
  std::optional<Clock::time_point> progress_shown_;
};

// Runs `work` and reports its failure, if any. An interrupt passes through as Cancelled.
Exit reporting_failure(Output& output, const std::function<void()>& work);

}  // namespace inject::render
