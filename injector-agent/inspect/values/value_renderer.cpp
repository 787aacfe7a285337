#include "inspect/values/value_renderer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <cmath>

#include "base/unicode.hpp"
#include "classfile/class_file.hpp"
#include "inspect/values/jdk_texts.hpp"
#include "inspect/values/secrets.hpp"
#include "wire/conversation.hpp"

namespace inject::agent {
namespace {

constexpr std::int64_t kCharactersAnElement = 20;
constexpr std::int64_t kValuesInAll = 10'000;
constexpr std::int64_t kMostCounted = 100'000;  // of a collection that keeps no count
constexpr std::size_t kLongestKey = 1000;
constexpr auto kThrowablesInsides = std::to_array<std::string_view>(
    {"backtrace", "stackTrace", "depth", "suppressedExceptions", "extendedMessage", "extendedMessageState"});

bool is_box(const jvm::Layout& layout) {
  return layout.of_the_jdk && layout.name.starts_with("java.lang.") && layout.fields.size() == 1 &&
         layout.fields[0].name == "value" && layout.fields[0].descriptor.size() == 1;
}

// JSON has no infinity or NaN.
json::value render_real(double value) {
  if (std::isfinite(value)) return value;
  return std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity";
}

json::value render_primitive(const jvm::Value& value) {
  if (value.kind == 'Z') return value.raw.z != JNI_FALSE;
  if (value.kind == 'C') return json::string(from_utf16(std::u16string(1, static_cast<char16_t>(value.raw.c))));
  if (value.kind == 'D') return render_real(value.raw.d);
  if (value.kind != 'F') return value.whole_number();
  // Through its shortest text, so that 0.1f does not become 0.10000000149.
  const std::string text = fmt::format("{}", value.raw.f);
  json::error_code not_finite;
  const json::value parsed = json::parse(text, not_finite);
  return render_real(not_finite || value.raw.f == 0 ? double{value.raw.f} : parsed.to_number<double>());
}

}  // namespace

RenderLimits RenderLimits::from(const json::object& request) {
  return {static_cast<int>(wire::number_at(request, "depth")), wire::number_at(request, "limit"),
          wire::flag_at(request, "reveal")};
}

ValueRenderer::ValueRenderer(jvm::ObjectReader& objects, RenderLimits limits)
    : objects_(objects), limits_(limits), key_type_(objects.jni.find_class("java/security/Key")) {}

json::value ValueRenderer::render(const jvm::Value& value, bool secret) {
  values_left_ = std::max(kValuesInAll, 4 * limits_.elements);
  characters_left_ = values_left_ * kCharactersAnElement * 5;
  ancestors_.clear();
  return render(value, secret, 0);
}

std::optional<std::string> ValueRenderer::key_text(jobject key) {
  if (key == nullptr) return "null";
  if (objects_.is(key, "java.lang.String")) return objects_.text(key, kLongestKey);
  const jvm::Layout& layout = objects_.layout_of(key);
  try {
    if (!is_box(layout)) return jdk_text(objects_, key, kLongestKey);
  } catch (const jvm::UnexpectedLayout&) {
    return std::nullopt;
  }
  const json::value value = render_primitive(objects_.read(key, layout.fields[0]));
  return value.is_string() ? std::string(value.get_string()) : json::serialize(value);
}

bool ValueRenderer::holds_secret(jobject object) {
  if (objects_.jni->IsInstanceOf(object, key_type_) == JNI_TRUE) return true;
  const jvm::LocalFrame frame(objects_.jni, 8);
  return std::ranges::any_of(objects_.layout_of(object).fields, [&](const jvm::FieldFacts& field) {
    if (field.name != "key" && field.name != "name") return false;
    const jvm::Value label = objects_.read(object, field);
    return label.kind == 'L' && looks_secret(key_text(label.raw.l).value_or(""));
  });
}

bool ValueRenderer::hides_secret(jobject object) {
  if (holds_secret(object)) return true;
  const jvm::LocalFrame frame(objects_.jni);
  const auto is_starred = [&](jobject each) {
    const std::string text =
        objects_.is(each, "java.lang.String") ? objects_.text(each, kMostCounted) : key_text(each).value_or("");
    return without_embedded_secrets(text) != text || is_secret_option(text);
  };
  bool found = is_starred(object);
  try {
    const auto collection = as_collection(objects_, object);
    std::int64_t seen = 0;
    if (!collection || objects_.layout_of(object).element_kind != 0) return found;
    collection->walk([&](jobject key, const jvm::Value& value) {
      found = collection->is_map ? looks_secret(key_text(key).value_or(""))
                                 : is_secret_option(key_text(value.raw.l).value_or(""));
      return !found && ++seen < kMostCounted;
    });
  } catch (const jvm::UnexpectedLayout&) {  // then it is shown by its fields, which are masked by name
  }
  return found;
}

json::value ValueRenderer::render(const jvm::Value& value, bool secret, int depth) {
  --values_left_;
  if (value.kind == 'L' && value.raw.l == nullptr) return nullptr;
  if (secret && !limits_.reveal && value.kind != 'Z') return json::object{{"@masked", true}};
  if (value.kind != 'L') return render_primitive(value);
  const jvm::LocalFrame frame(objects_.jni);
  return render_object(value.raw.l, depth);
}

json::value ValueRenderer::render_string(jobject string) {
  const jsize length = objects_.jni->GetStringLength(static_cast<jstring>(string));
  const std::int64_t most = std::clamp<std::int64_t>(characters_left_, 0, limits_.elements * kCharactersAnElement);
  characters_left_ -= std::min<std::int64_t>(length, most);
  // Credentials are starred before the cut, which could otherwise hide what marks them.
  const auto shown = static_cast<std::size_t>(most);
  const std::string longer = objects_.text(string, shown + kLongestKey);
  const std::string starred = limits_.reveal ? longer : without_embedded_secrets(longer);
  if (length <= most) return json::string(starred);
  const std::string text = starred == longer ? objects_.text(string, shown) : valid_utf8(starred.substr(0, shown));
  return json::object{{"@class", "java.lang.String"}, {"@text", text}, {"@length", length}};
}

json::value ValueRenderer::render_object(jobject object, int depth) {
  const jvm::Layout& layout = objects_.layout_of(object);
  if (objects_.is(object, "java.lang.String")) return render_string(object);
  if (is_box(layout)) return render_primitive(objects_.read(object, layout.fields[0]));
  if (!limits_.reveal && objects_.jni->IsInstanceOf(object, key_type_) == JNI_TRUE)
    return json::object{{"@class", layout.name}, {"@masked", true}};
  const auto is_this = [&](jobject ancestor) { return objects_.jni->IsSameObject(ancestor, object) == JNI_TRUE; };
  if (std::ranges::any_of(ancestors_, is_this)) return json::object{{"@class", layout.name}, {"@cycle", true}};

  ancestors_.resize(static_cast<std::size_t>(depth));
  ancestors_.push_back(object);
  const bool has_room = depth < limits_.depth && values_left_ > 0;
  json::value rendered;
  try {
    if (const auto text =
            jdk_text(objects_, object, static_cast<std::size_t>(limits_.elements * kCharactersAnElement))) {
      rendered =
          json::object{{"@class", layout.name}, {"@text", limits_.reveal ? *text : without_embedded_secrets(*text)}};
    } else if (const auto collection = as_collection(objects_, object);
               collection && (has_room || collection->size == 0)) {
      rendered = with_own_fields(render_collection(layout.name, *collection, depth), object, depth);
    } else if (collection && collection->size) {
      rendered = json::object{{"@class", layout.name}, {"@size", *collection->size}, {"@cut", true}};
    }
  } catch (const jvm::UnexpectedLayout&) {  // its plain fields are still true
  }
  if (rendered.is_null()) {
    rendered = has_room || (layout.fields.empty() && layout.element_kind == 0)
                   ? render_fields(object, depth)
                   : json::object{{"@class", layout.name}, {"@cut", true}};
  }
  ancestors_.resize(static_cast<std::size_t>(depth));
  return rendered;
}

json::value ValueRenderer::render_collection(const std::string& name, const Collection& collection, int depth) {
  json::array shown;
  std::int64_t seen = 0;
  collection.walk([&](jobject key, const jvm::Value& value) {
    if (++seen > limits_.elements || values_left_ <= 0) return !collection.size && seen < kMostCounted;
    if (!collection.is_map) {
      shown.push_back(render(
          value, !shown.empty() && shown.back().is_string() && is_secret_option(shown.back().get_string()), depth + 1));
    } else {
      json::value rendered_key = render(jvm::Value::of(key), false, depth + 1);
      shown.push_back(json::object{{"key", std::move(rendered_key)},
                                   {"value", render(value, looks_secret(key_text(key).value_or("")), depth + 1)}});
    }
    return true;
  });
  const auto count = static_cast<std::int64_t>(shown.size());
  const bool uncounted = !collection.size && seen >= kMostCounted;
  const std::int64_t size = seen == count ? count : std::max(collection.size.value_or(0), seen);
  if (size > count)
    shown.push_back(json::object{{"@more", uncounted ? json::value(wire::kUnknown) : json::value(size - count)}});
  if (!collection.is_map) return shown;
  return json::object{{"@class", name},
                      {"@size", uncounted ? json::value(wire::kUnknown) : json::value(size)},
                      {"@entries", std::move(shown)}};
}

// What an application's subclass has added to a collection, and the defaults of a Properties.
json::value ValueRenderer::with_own_fields(json::value collection, jobject object, int depth) {
  const jvm::Layout& layout = objects_.layout_of(object);
  for (std::size_t index = 0; index < layout.fields.size(); ++index) {
    const jvm::FieldFacts& field = layout.fields[index];
    const bool is_own = index >= layout.fields_of_the_jdk && (field.access & classfile::kSynthetic) == 0;
    if (!is_own && field.name != "defaults") continue;
    const jvm::LocalFrame frame(objects_.jni, 4);
    json::value value = render(objects_.read(object, field), looks_secret(field.name), depth + 1);
    if (!is_own && value.is_null()) continue;
    if (collection.is_array()) collection = json::object{{"@class", layout.name}, {"@elements", std::move(collection)}};
    collection.as_object()[valid_utf8(field.name)] = std::move(value);
  }
  return collection;
}

json::value ValueRenderer::render_fields(jobject object, int depth) {
  const jvm::Layout& layout = objects_.layout_of(object);
  const bool labelled_secret = holds_secret(object);
  const bool is_throwable = std::ranges::find(layout.lineage, "java.lang.Throwable") != layout.lineage.end();
  json::object fields{{"@class", layout.name}};
  for (auto field = layout.fields.begin(); field != layout.fields.end(); ++field) {
    const jvm::LocalFrame frame(objects_.jni, 4);
    std::string name = valid_utf8(field->name);
    if (is_throwable && field - layout.fields.begin() < static_cast<std::ptrdiff_t>(layout.fields_of_the_jdk)) {
      if (std::ranges::find(kThrowablesInsides, name) != kThrowablesInsides.end()) continue;
      if (name == "cause" && objects_.jni->IsSameObject(objects_.object(object, name), object) == JNI_TRUE) continue;
      if (name == "detailMessage") name = "message";
    }
    // A field that a subclass hides is told apart as in Java.
    for (auto later = field + 1; later != layout.fields.end(); ++later) {
      if (later->name == field->name || later->name == name) name.insert(0, "super.");
    }
    const bool secret =
        looks_secret(field->name) || (labelled_secret && (field->name == "value" || field->name == "val"));
    fields[name] = render(objects_.read(object, *field), secret, depth + 1);
  }
  return fields;
}

}  // namespace inject::agent
