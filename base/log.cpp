#include "base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <memory>

#include "base/printable.hpp"

namespace inject::log {
namespace {

// Made only for -v, so that other runs do not pay for it.
std::unique_ptr<spdlog::logger>& logger() {
  static std::unique_ptr<spdlog::logger> instance;
  return instance;
}

}  // namespace

void enable() {
  logger() = std::make_unique<spdlog::logger>("", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  logger()->set_pattern("%H:%M:%S.%f %v");
}

bool enabled() { return logger() != nullptr; }

void write(std::string_view line) { logger()->log(spdlog::level::info, printable_line(line)); }

}  // namespace inject::log
