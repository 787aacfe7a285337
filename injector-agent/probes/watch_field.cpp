#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "classfile/java_types.hpp"
#include "probes/commands.hpp"
#include "probes/loader_filter.hpp"
#include "probes/recording_probe.hpp"
#include "probes/run_probe.hpp"
#include "probes/weave/place_advice.hpp"
#include "wire/java_names.hpp"
#include "wire/typed_name.hpp"

namespace inject::agent {
namespace {

using classfile::binary_name;
using classfile::ClassFile;
using classfile::Member;
using classfile::Reference;

// The methods that write a field, or read it, in every class that can reach it.
class FieldSelection : public Selection {
 public:
  explicit FieldSelection(const json::object& request)
      : reads(wire::flag_at(request, "reads")),
        query_(wire::TypedName::parse(wire::text_at(request, "name")).query.with_members(1)),
        may_wait_(wire::flag_at(request, "wait")),
        loaders_(request) {
    field = query_.segments.back();
  }

  void survey(Survey& survey) override {
    loaders_.learn(survey);
    const std::vector<std::size_t> named = named_classes(survey);
    for (const std::size_t index : named) add_declarer(survey, index);
    if (!named.empty() && family_.empty()) throw no_such_field(survey, named[0]);
    if (named.empty()) return;
    std::vector<std::size_t> users = survey.catalogue.find([&](const std::string& name) { return can_reach(name); });
    survey.read(survey.mentioning(loaders_.allowed(survey, std::move(users)), as_constant()));
    if (may_have_heirs_) note_strangers(survey);
  }

  // Code that uses the field may be loaded later.
  void explain_nothing_found(Survey& /*survey*/) const override {
    if (may_wait_ || !is_final_) return;
    throw Failure(Exit::not_found,
                  fmt::format("no loaded code {} {}.{}", reads ? "reads or writes" : "writes", declarer, field),
                  "It is final, and the compiler copies a constant's value to where it is read.");
  }

  [[nodiscard]] bool may_include(const jvm::ClassBytes& passing, const std::string& name) const override {
    return can_reach(name) && loaders_.allows(passing.jni, passing.jvmti, passing.loader) &&
           (contains(passing.bytes, as_constant()) || (declarer.empty() && query_.fits(name, 1)));
  }

  [[nodiscard]] bool is_worth_reading(JNIEnv* jni, const jvm::Jvmti& jvmti, jclass type,
                                      const std::string& name) const override {
    return can_reach(name) && loaders_.allows(jni, jvmti.get(), jvmti.loader(type)) &&
           jvmti.mentions(type, as_constant());
  }

  bool confirm(JNIEnv* jni, jclass type, const std::string& name) override {
    if (may_have_heirs_ && !strangers_.contains(name) && is_below_a_declarer(jni, type)) family_.insert(name);
    return false;
  }

  std::set<const Member*> methods(const ClassFile& file, bool /*is_new*/) override {
    const bool hides_it =
        std::ranges::any_of(file.fields, [&](const Member& each) { return file.pool.is(each.name, field); });
    if (!hides_it && declarer.empty() && is_family(file.name()))
      unreachable[binary_name(file.name()) + "." + field] = "the class declares no such field";
    if (hides_it && !is_family(file.name())) strangers_.insert(binary_name(file.name()));
    if (!hides_it && file.super_class != classfile::Index::none && is_family(file.pool.class_name(file.super_class)))
      family_.insert(binary_name(file.name()));
    std::set<const Member*> found;
    const weave::FieldTest is_it = test();
    for (const Member& method : file.methods) {
      const auto code = classfile::Code::of(file, method);
      const auto touches = [&](const classfile::Instruction& each) {
        return weave::touches_field(file, each, is_it, reads);
      };
      if (code && std::ranges::any_of(classfile::decode(*code), touches)) found.insert(&method);
    }
    return found;
  }

  // Code may name the field by a subclass that is not loaded yet, so that is checked at each hit.
  [[nodiscard]] weave::FieldTest test() const {
    return [this](const Reference& named) {
      if (named.name != field || (!descriptor_.empty() && named.descriptor != descriptor_)) return false;
      return is_family(named.owner) || (may_have_heirs_ && !strangers_.contains(binary_name(named.owner)));
    };
  }

  [[nodiscard]] bool is_the_field(const Hit& hit) const {
    if (declarers_.empty()) return true;
    if (const auto holder = hit.value(weave::kHolder))
      return holder->raw.l != nullptr && is_below_a_declarer(hit.jni.env(), hit.jni->GetObjectClass(holder->raw.l));
    const std::scoped_lock held(probe_lock());
    return is_family(hit.site.shape.calls.at(0).callee.owner);
  }

  const bool reads;
  std::string declarer;  // empty until its class is loaded
  std::string field;

 private:
  [[nodiscard]] std::string as_constant() const { return as_utf8_constant(field); }

  [[nodiscard]] bool is_below_a_declarer(JNIEnv* jni, jclass type) const {
    return std::ranges::any_of(declarers_, [&](const jvm::KeptRef& weak) { return is_below(jni, type, weak); });
  }

  [[nodiscard]] bool is_family(const std::string& internal_name) const {
    const std::string name = binary_name(internal_name);
    return family_.contains(name) || (declarer.empty() && query_.fits(name, 1));
  }

  [[nodiscard]] bool can_reach(const std::string& name) const {
    return declarer.empty() || wire::may_reach(name, declarer, access_);
  }

  std::vector<std::size_t> named_classes(Survey& survey) {
    if (query_.has_wildcard(0)) throw Failure(Exit::usage, "watch-field takes one field, with no wildcard");
    std::vector<std::size_t> classes;
    try {
      classes = query_.select(survey.catalogue.names()).indices;
    } catch (const Failure& failure) {
      if (!may_wait_ || failure.code() != Exit::not_found) throw;
    }
    classes = loaders_.allowed(survey, std::move(classes));
    query_.require_one_meaning(1, survey.catalogue.names(), classes);
    survey.read(classes);  // which links them
    return classes;
  }

  std::optional<jvm::FieldFacts> own_field(Survey& survey, jclass type) const {
    if (!survey.catalogue.jvmti.is_linked(type)) return std::nullopt;
    const auto fields = survey.catalogue.jvmti.fields(type);
    const auto found = std::ranges::find(fields, field, &jvm::FieldFacts::name);
    return found == fields.end() ? std::nullopt : std::optional(*found);
  }

  // Null if neither the class nor a superclass has the field.
  jclass declaring_class(Survey& survey, jclass type) const {
    while (type != nullptr && !own_field(survey, type)) type = survey.jni->GetSuperclass(type);
    return type;
  }

  void add_declarer(Survey& survey, std::size_t index) {
    const jvm::LocalFrame frame(survey.jni, 128);
    jclass type = declaring_class(survey, survey.catalogue.type(index));
    if (type == nullptr) return;
    const jvm::FieldFacts facts = own_field(survey, type).value();
    declarer = survey.catalogue.jvmti.name(type);
    descriptor_ = facts.descriptor;
    access_ = facts.access;
    is_final_ = (access_ & classfile::kFinal) != 0;
    may_have_heirs_ = (access_ & classfile::kPrivate) == 0;
    declarers_.emplace_back(survey.jni.env(), type, jvm::KeptRef::weak);
    for (const std::size_t each : survey.subtypes(type)) {
      const jvm::LocalFrame one(survey.jni, 128);
      const bool inherits_it =
          survey.jni->IsSameObject(declaring_class(survey, survey.catalogue.type(each)), type) == JNI_TRUE;
      (inherits_it ? family_ : strangers_).insert(survey.catalogue.names()[each]);
    }
  }

  // A loaded class that is not of the family cannot turn out to be an heir.
  void note_strangers(const Survey& survey) {
    for (const auto& [index, file] : survey.files) {
      for (const Reference& used : file.pool.references(classfile::Tag::field)) {
        if (used.name == field && !is_family(used.owner) && !survey.named(used.owner).empty())
          strangers_.insert(binary_name(used.owner));
      }
    }
  }

  Failure no_such_field(Survey& survey, std::size_t index) const {
    std::vector<std::string> names;
    if (const ClassFile* file = survey.file(index)) {
      for (const Member& each : file->fields) names.push_back(valid_utf8(file->name_of(each)));
    }
    const auto meant = nearest(field, names);
    return {Exit::not_found,
            fmt::format("{} has no field '{}'{}", survey.catalogue.names()[index], field, did_you_mean(meant)),
            "List its fields with: inject-agent PID class CLASS"};
  }

  wire::ClassQuery query_;
  bool may_wait_;
  LoaderFilter loaders_;
  std::string descriptor_;
  jint access_ = 0;
  bool is_final_ = false;
  bool may_have_heirs_ = false;
  std::vector<jvm::KeptRef> declarers_;
  std::set<std::string> family_;  // the classes by which code may name the field
  std::set<std::string> strangers_;
};

class FieldProbe : public RecordingProbe {
 public:
  FieldProbe(Session& session, FieldSelection& selected) : RecordingProbe(session, selected), selected_(selected) {}

  std::unique_ptr<weave::Advice> advise(const ClassFile& /*file*/, const Member& /*method*/) override {
    return weave::field_advice(*this, condition, selected_.test(), selected_.reads);
  }

  jobject on_hit(const Hit& hit) override {
    const auto holder = hit.value(weave::kHolder);
    if (is_finished() || !selected_.is_the_field(hit)) return nullptr;
    capture(hit, [&](Capture& capture) {
      json::object fields = capture.start_record("field");
      const auto old = hit.value(weave::kOld);
      fields["field"] = selected_.field;
      fields["access"] = old ? "write" : "read";
      if (holder)
        fields["object"] = fmt::format("{}@{:x}", capture.objects.layout_of(holder->raw.l).name,
                                       static_cast<std::uint32_t>(hit.jvmti.identity_hash(holder->raw.l)));
      const json::value value = capture.render(hit.value(weave::kOutcome).value(), selected_.field);
      fields["old"] = old ? capture.render(*old, selected_.field) : value;
      fields["new"] = value;
      fields["stack"] = capture.stack(std::max(stack_frames, kUsualFrames));
      record(hit.site, fields);
    });
    return nullptr;
  }

 private:
  const FieldSelection& selected_;
};

}  // namespace

void watch_field(Session& session) {
  FieldSelection selection(session.request());
  FieldProbe probe(session, selection);
  run_probe(session, probe);
}

}  // namespace inject::agent
