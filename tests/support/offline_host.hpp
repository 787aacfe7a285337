#pragma once

#include "probes/weave/host.hpp"

namespace inject::test {

// For weaving with no JVM.
class OfflineHost : public weave::Host {
 public:
  [[nodiscard]] const std::string& bridge() const override { return bridge_; }
  weave::SiteId site(weave::SiteShape /*shape*/) override { return {1000, 1000}; }
  std::optional<weave::KnownClass> known_class(const std::string& /*name*/) override { return std::nullopt; }
  std::optional<weave::KnownField> known_field(const std::string& /*class_name*/, const std::string& name) override {
    return name == "size" ? std::optional(weave::KnownField{true, "I"}) : std::nullopt;
  }

 private:
  std::string bridge_ = "java/lang/InjectAgent";
};

}  // namespace inject::test
