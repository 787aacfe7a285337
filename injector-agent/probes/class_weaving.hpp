#pragma once

#include "probes/probe.hpp"

namespace inject::agent {

inline constexpr std::size_t kLargestCompiled = 8000;  // HotSpot's HugeMethodLimit

struct WovenMethod {
  Probe* probe = nullptr;
  const classfile::Member* method = nullptr;
  std::optional<Failure> refusal;  // then the method is as it would be without that probe
};

// Weaves the probes into the class, oldest first, so that a later one never displaces an earlier one.
std::vector<WovenMethod> weave_class(classfile::ClassFile& file, std::span<Probe* const> probes, bool is_new);

// Whether HotSpot may put code of its own in place of the method, which then bypasses a probe.
bool is_intrinsic(const classfile::ClassFile& file, const classfile::Member& method);

}  // namespace inject::agent
