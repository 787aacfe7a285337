#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "probes/commands.hpp"
#include "probes/method_selection.hpp"
#include "probes/recording_probe.hpp"
#include "probes/run_probe.hpp"
#include "probes/weave/force_advice.hpp"
#include "wire/java_names.hpp"

namespace inject::agent {
namespace {

weave::Force force_in(const json::object& request) {
  weave::Force force{{}, request.contains("throw"), wire::number_at(request, "delay_millis")};
  if (request.contains("return")) force.result = {wire::text_at(request, "return"), std::nullopt};
  if (const json::value* literal = request.if_contains("return_literal"))
    force.result.value().literal = wire::Expression::decode(*literal);
  return force;
}

// Makes the exception that is to be thrown.
class Thrower {
 public:
  Thrower(Survey& survey, const std::string& name, const std::string& message) : message_(modified_utf8(message)) {
    const jvm::Jni& jni = survey.jni;
    const jvm::LocalFrame frame(jni, 64);
    jclass type = find(survey, name);
    if (jni->IsAssignableFrom(type, jni.find_class("java/lang/Throwable")) == JNI_FALSE)
      throw Failure(Exit::usage, survey.catalogue.jvmti.name(type) + " is not an exception");
    type_ = {jni.env(), type};
    for (const char* descriptor : {"(Ljava/lang/String;)V", "(Ljava/lang/Object;)V", "()V"}) {
      if (constructor_ == nullptr) constructor_ = jni->GetMethodID(type, "<init>", descriptor);
      jni->ExceptionClear();
    }
    if (constructor_ == nullptr)
      throw Failure(Exit::usage,
                    survey.catalogue.jvmti.name(type) + " has no constructor that takes a message, or nothing");
    try {
      jni->DeleteLocalRef(make(jni));
    } catch (const jvm::JavaException& refusal) {
      throw Failure(Exit::usage, fmt::format("a {} cannot be made: {}", name, refusal.description()),
                    "Name a class that is not abstract.");
    }
  }

  [[nodiscard]] jobject make(const jvm::Jni& jni) const {
    return jni.checked(jni->NewObject(type_.get<jclass>(), constructor_, jni.new_string(message_)));
  }

 private:
  // As the probed class would find it; a short name may also be a loaded class's, or in a common package.
  static jclass find(Survey& survey, const std::string& name) {
    const jvm::Jni& jni = survey.jni;
    jobject loader = survey.files.empty()
                         ? jni.call_static(jni.find_class("java/lang/ClassLoader"), "getSystemClassLoader",
                                           "()Ljava/lang/ClassLoader;")
                         : survey.catalogue.jvmti.loader(survey.catalogue.type(survey.files.begin()->first));
    const std::string nearby = survey.files.empty() ? "" : survey.catalogue.names()[survey.files.begin()->first];
    const std::string own_package(wire::package_prefix(nearby));
    for (const std::string& prefix :
         std::initializer_list<std::string>{"", own_package, nearby + "$", "java.lang.", "java.io.", "java.net.",
                                            "java.util.", "java.util.concurrent.", "java.sql."}) {
      try {
        return jni.load_class(modified_utf8(prefix + name), loader);
      } catch (const jvm::JavaException&) {  // then it is not there
      }
    }
    const wire::ClassQuery query = wire::TypedName::parse(name).query.with_members(0);
    const auto indices = query.select(survey.catalogue.names()).indices;
    query.require_one_meaning(0, survey.catalogue.names(), indices);
    return survey.catalogue.type(indices[0]);
  }

  std::string message_;
  jvm::KeptRef type_;
  jmethodID constructor_ = nullptr;
};

// Every call that meets the condition is forced. Only its record is subject to the budget.
class ForceProbe : public RecordingProbe {
 public:
  ForceProbe(Session& session, MethodSelection& selected)
      : RecordingProbe(session, selected),
        request_(session.request()),
        selected_(selected),
        force_(force_in(request_)) {}

  std::unique_ptr<weave::Advice> advise(const classfile::ClassFile& /*file*/,
                                        const classfile::Member& /*method*/) override {
    return weave::force_advice(*this, condition, force_);
  }

  void approve(Survey& survey, const std::vector<std::string>& methods) override {
    constexpr std::size_t kMostListed = 20;
    // An interface of the JDK's, such as Iterator, is as wide as a wildcard.
    const bool is_wide =
        selected_.is_broad() || (selected_.has_implementations() && std::ranges::any_of(methods, wire::is_of_the_jdk));
    if (is_wide && !wire::flag_at(request_, "yes")) {
      throw Failure(Exit::usage,
                    fmt::format("that would change what {} methods do, and any that fit later:\n  {}{}", methods.size(),
                                join(std::span(methods).first(std::min(methods.size(), kMostListed)), "\n  "),
                                methods.size() > kMostListed ? "\n  …" : ""),
                    "Add --yes to go ahead.");
    }
    if (force_.throws) thrower_.emplace(survey, wire::text_at(request_, "throw"), wire::text_at(request_, "message"));
  }

  jobject on_hit(const Hit& hit) override {
    if (!hit.site.is_live() || forced_ >= wanted_hits) return nullptr;
    jobject answer = thrower_ ? thrower_->make(hit.jni) : hit.jni.find_class("java/lang/Object");
    last_forced_ = Clock::now();
    if (forced_++ >= wanted_hits) return nullptr;
    try {
      if (has_budget()) capture(hit, [&](Capture& capture) { record_forced(capture); });
    } catch (const std::exception&) {  // it is forced all the same
      hit.jni->ExceptionClear();
    }
    return answer;
  }

  // The last delay must run its course.
  [[nodiscard]] bool is_finished() const override {
    return forced_ >= wanted_hits && Clock::now() >= last_forced_.load() + Millis(force_.delay_millis + 10);
  }

  [[nodiscard]] Totals totals() const override {
    const std::int64_t forced = std::min(forced_.load(), wanted_hits);
    return {forced, forced - RecordingProbe::totals().hits};
  }

 private:
  void record_forced(Capture& capture) {
    json::object fields = capture.start_record("forced");
    fields["args"] = capture.variables();
    if (stack_frames > 0) fields["stack"] = capture.stack(stack_frames);
    record(capture.hit.site, fields);
  }

  const json::object& request_;
  const MethodSelection& selected_;
  weave::Force force_;
  std::optional<Thrower> thrower_;
  std::atomic<std::int64_t> forced_ = 0;
  std::atomic<Clock::time_point> last_forced_{};
};

}  // namespace

void force_calls(Session& session) {
  MethodSelection selection(session.request());
  ForceProbe probe(session, selection);
  run_probe(session, probe);
}

}  // namespace inject::agent
