#pragma once

#include <cstdint>

namespace inject {

enum class Pid : std::uint32_t {};

constexpr std::uint32_t number(Pid pid) { return static_cast<std::uint32_t>(pid); }

}  // namespace inject
