#pragma once

#include "jvm/objects.hpp"
#include "probes/site_table.hpp"

namespace inject::agent {

// The values that woven code has handed over, on the application's thread.
class Hit {
 public:
  // Throws if the arrays do not fit the site's shape.
  Hit(const jvm::Jni& java, const jvm::Jvmti& tool, Site& where, jobjectArray objects, jlongArray numbers);

  // Nothing if the site has no value of that name.
  [[nodiscard]] std::optional<jvm::Value> value(std::string_view name) const;

  [[nodiscard]] jthread thread() const;

  const jvm::Jni& jni;
  const jvm::Jvmti& jvmti;
  Site& site;
  std::vector<jvm::Value> values;  // beside site.shape.values
};

}  // namespace inject::agent
