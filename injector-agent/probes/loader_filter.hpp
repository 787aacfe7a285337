#pragma once

#include "probes/survey.hpp"

namespace inject::agent {

// Tomcat's loader of an application that has been stopped. It logs a stack trace for each class that it is asked for.
bool is_stopped_loader(jvm::ObjectReader& objects, jobject loader);

// The request's "loader". A loader that is made later is known by its class's name.
class LoaderFilter {
 public:
  explicit LoaderFilter(const json::object& request);

  void learn(Survey& survey);

  [[nodiscard]] bool allows(JNIEnv* jni, jvmtiEnv* jvmti, jobject loader) const;
  [[nodiscard]] std::vector<std::size_t> allowed(Survey& survey, std::vector<std::size_t> classes) const;
  [[nodiscard]] bool is_given() const { return text_.has_value(); }

 private:
  std::optional<std::string> text_;
  std::vector<jvm::KeptRef> loaders_;  // weak
};

}  // namespace inject::agent
