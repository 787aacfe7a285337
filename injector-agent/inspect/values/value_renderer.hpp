#pragma once

#include <boost/json/value.hpp>
#include <vector>

#include "inspect/values/collections.hpp"
#include "wire/channel.hpp"

namespace inject::agent {

struct RenderLimits {
  int depth = 3;
  std::int64_t elements = 50;  // of one collection; a string may have twenty times as many characters
  bool reveal = false;

  static RenderLimits from(const json::object& request);
};

// Turns Java values into JSON by reading fields alone, and marks all that it leaves out. Every command that shows a
// value uses this; docs/classes.md describes the form.
class ValueRenderer {
 public:
  ValueRenderer(jvm::ObjectReader& objects, RenderLimits limits);

  // With `secret`, the value is masked unless the limits say to reveal it.
  json::value render(const jvm::Value& value, bool secret = false);

  // Whether the object's raw fields would show what its rendering masks.
  bool hides_secret(jobject object);

  // A string, box or enum constant as plain text, for use as a map's key.
  std::optional<std::string> key_text(jobject key);

 private:
  // Whether the object is a key, or an entry whose key or name looks secret.
  bool holds_secret(jobject object);

  json::value render(const jvm::Value& value, bool secret, int depth);
  json::value render_object(jobject object, int depth);
  json::value render_string(jobject string);
  json::value render_collection(const std::string& name, const Collection& collection, int depth);
  json::value with_own_fields(json::value collection, jobject object, int depth);
  json::value render_fields(jobject object, int depth);

  jvm::ObjectReader& objects_;
  RenderLimits limits_;
  std::int64_t values_left_ = 0;
  std::int64_t characters_left_ = 0;
  std::vector<jobject> ancestors_;
  jclass key_type_;
};

}  // namespace inject::agent
