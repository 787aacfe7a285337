#include "inspect/static_value.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "classfile/class_file.hpp"
#include "inspect/class_catalogue.hpp"
#include "inspect/values/secrets.hpp"
#include "inspect/values/value_renderer.hpp"

namespace inject::agent {
namespace {

using jvm::FieldFacts;
using jvm::Value;

struct StaticField {
  jclass holder;
  FieldFacts facts;
};

// The last of that name, which in a layout is the most derived; failing that, one in other letter case.
template <class Field, class Name>
Field choose_field(const std::vector<Field>& fields, Name name_of, const std::string& wanted,
                   const std::string& missing) {
  std::vector<std::string> names;
  for (const Field& field : fields) names.push_back(valid_utf8(name_of(field)));
  const auto meant = std::ranges::find(names, wanted) != names.end() ? wanted : nearest(wanted, names);
  if (meant && equal_ignoring_case(*meant, wanted))
    return fields[static_cast<std::size_t>(names.rend() - std::find(names.rbegin(), names.rend(), *meant) - 1)];
  throw Failure(Exit::not_found, fmt::format("{} {}{}", missing, wanted, did_you_mean(meant)),
                names.empty() ? "" : "It has: " + join(names, ", "));
}

class PathWalker {
 public:
  PathWalker(jvm::ObjectReader& objects, ValueRenderer& renderer) : objects_(objects), renderer_(renderer) {}

  void start(jclass type, const wire::LoadedClass& entry, const std::string& name) {
    const auto not_initialised = [](const std::string& class_name) {
      return Failure(Exit::failed, class_name + " has not been initialised, so its fields have no values yet",
                     "Initialising it would run the application's code, so that is left to the application.");
    };
    if (!entry.linked) throw not_initialised(entry.name);
    std::vector<StaticField> fields;
    collect_statics(type, fields);
    const auto is_of_instances = [&](const FieldFacts& field) {
      return field.name == name && (field.access & classfile::kStatic) == 0;
    };
    if (std::ranges::any_of(objects_.jvmti.fields(type), is_of_instances))
      throw Failure(Exit::not_found,
                    fmt::format("{} has no static field {}: each instance has its own", entry.name, name),
                    "Show some with: inject-agent PID instances CLASS");
    const auto [holder, facts] = choose_field(
        fields, [](const StaticField& field) { return field.facts.name; }, name, entry.name + " has no static field");
    if ((objects_.jvmti.status(holder) & JVMTI_CLASS_STATUS_INITIALIZED) == 0)
      throw not_initialised(objects_.jvmti.name(holder));
    arrive(objects_.read_static(holder, facts), valid_utf8(facts.name), looks_secret(facts.name));
  }

  void step_to_field(const std::string& name) {
    jobject object = current_object();
    const jvm::Layout& layout = objects_.layout_of(object);
    if (layout.element_kind != 0 && name == "length")
      return arrive({'J', {.j = objects_.length(object)}}, ".length", false);
    if (const auto collection =
            name == "size" && !objects_.has(object, name) ? as_collection(objects_, object) : std::nullopt;
        collection && collection->size)
      return arrive({'J', {.j = *collection->size}}, ".size", false);
    const FieldFacts field = choose_field(
        layout.fields, [](const FieldFacts& each) { return each.name; }, name,
        fmt::format("{} is a {}, which has no field", path, layout.name));
    arrive(objects_.read(object, field), "." + valid_utf8(field.name),
           looks_secret(field.name) || renderer_.hides_secret(object));
  }

  void step_to_element(const std::string& subscript) {
    jobject object = current_object();
    const jvm::Layout& layout = objects_.layout_of(object);
    const auto collection = as_collection(objects_, object);
    if (!collection)
      throw Failure(Exit::usage, fmt::format("{} is a {}, which is no array, list or map", path, layout.name));
    const std::int64_t index = parse_number<std::int64_t>(subscript).value_or(-1);
    std::optional<Value> found;
    jobject kept = nullptr;  // the walk's own references end with each visit
    std::int64_t position = 0;
    bool after_option = false;
    collection->walk([&](jobject key, const Value& element) {
      if (collection->is_map ? renderer_.key_text(key) != subscript : position++ != index) {
        if (position == index && !collection->is_map && element.kind == 'L')
          after_option = is_secret_option(renderer_.key_text(element.raw.l).value_or(""));
        return true;
      }
      found = element;
      if (element.kind == 'L') kept = objects_.jni->NewGlobalRef(element.raw.l);
      return false;
    });
    if (!found)
      throw Failure(Exit::not_found,
                    fmt::format("{} has no {} {}", path, collection->is_map ? "key" : "element", subscript));
    if (found->kind == 'L') found->raw.l = objects_.jni->NewLocalRef(kept);
    objects_.jni->DeleteGlobalRef(kept);
    arrive(*found, "[" + subscript + "]", collection->is_map ? looks_secret(subscript) : after_option);
  }

  Value value;
  std::string path;
  bool secret = false;  // all that lies beyond a secret is one too

 private:
  // Its supertypes' first, as Java finds a static field through a subclass too.
  void collect_statics(jclass type, std::vector<StaticField>& fields) const {
    if (type == nullptr) return;
    const jvm::Jvmti& jvmti = objects_.jvmti;
    collect_statics(objects_.jni->GetSuperclass(type), fields);
    for (jclass each : jvmti.interfaces(type)) collect_statics(each, fields);
    for (FieldFacts& field : jvmti.fields(type)) {
      if ((field.access & classfile::kStatic) != 0) fields.push_back({type, std::move(field)});
    }
  }

  [[nodiscard]] jobject current_object() const {
    if (value.kind != 'L') throw Failure(Exit::usage, path + " is a primitive, so the path ends there");
    if (value.raw.l == nullptr) throw Failure(Exit::failed, path + " is null");
    return value.raw.l;
  }

  void arrive(const Value& next, const std::string& step, bool step_is_secret) {
    value = next;
    path += step;
    secret = secret || step_is_secret;
  }

  jvm::ObjectReader& objects_;
  ValueRenderer& renderer_;
};

json::object read_value(Session& session, ClassCatalogue& catalogue, std::size_t index) {
  const json::object& request = session.request();
  const json::array& segments = request.at("query").at("segments").as_array();
  json::array steps(segments.end() - catalogue.table.members, segments.end());
  for (const json::value& step : request.at("steps").as_array()) steps.push_back(step);

  const jvm::LocalFrame frame(session.jni(), 1024);
  const wire::LoadedClass& entry = catalogue.table.classes[index];
  ValueRenderer renderer(catalogue.objects, RenderLimits::from(request));
  PathWalker walker(catalogue.objects, renderer);
  walker.start(catalogue.picked[index], entry, std::string(steps.at(0).as_string()));
  for (const json::value& step : std::span(steps.data(), steps.size()).subspan(1)) {
    step.is_string() ? walker.step_to_field(std::string(step.get_string()))
                     : walker.step_to_element(std::string(step.at(0).as_string()));
  }
  return {{"type", "value"},
          {"class", entry.name},
          {"loader", catalogue.table.loader_of(entry)},
          {"path", walker.path},
          {"value", renderer.render(walker.value, walker.secret)}};
}

}  // namespace

void send_static_value(Session& session) {
  ClassCatalogue catalogue(session);
  catalogue.pick_requested();
  // Of several copies of a class, some may be unused; and of those that a wildcard fits, most lack the field.
  std::optional<Failure> first_failure;
  bool sent = false;
  for (std::size_t index = 0; index < catalogue.picked.size(); ++index) {
    session.check_wanted();
    try {
      session.send(read_value(session, catalogue, index));
      sent = true;
    } catch (const Failure& failure) {
      if (!first_failure) first_failure = failure;
      if (catalogue.picked.size() > 1 && failure.code() != Exit::not_found) {
        session.send({{"type", "skipped"},
                      {"loader", catalogue.table.loader_of(catalogue.table.classes[index])},
                      {"reason", failure.what()}});
      }
    }
  }
  if (!sent && first_failure) throw Failure(*first_failure);
}

}  // namespace inject::agent
