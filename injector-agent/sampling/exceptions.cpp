#include "jvm/stacks.hpp"
#include "probes/method_selection.hpp"
#include "probes/run_probe.hpp"
#include "sampling/commands.hpp"
#include "sampling/profiling_probe.hpp"

namespace inject::agent {
namespace {

// Hands over the object that a constructor has built.
class BuiltAdvice : public weave::Advice {
 public:
  explicit BuiltAdvice(weave::Host& host) : host_(host) {}

  void prepare(weave::Weaver& weaver) override {
    self_ = {weaver.keep_parameters().at(0)};
    weaver.want_exits();
  }

  void leave(weave::Weaver& weaver, const weave::Outcome& outcome) override {
    if (outcome.thrown) return;
    weaver.guarded([&](weave::Label skip, auto) {
      const weave::SiteId site = host_.site(weaver.shape(weave::Role::returned, self_));
      weaver.admit(host_, site, skip);
      weaver.hit(host_, site, self_);
      weaver.code.op(classfile::kPop);
    });
  }

 private:
  weave::Host& host_;
  std::vector<weave::Named> self_;
};

// Every exception runs exactly one of Throwable's constructors, nearly always where it is thrown.
class ExceptionProfiler : public ProfilingProbe {
 public:
  using ProfilingProbe::ProfilingProbe;

  std::unique_ptr<weave::Advice> advise(const classfile::ClassFile& /*file*/,
                                        const classfile::Member& /*method*/) override {
    return std::make_unique<BuiltAdvice>(*this);
  }

  jobject on_hit(const Hit& hit) override {
    const auto weight = static_cast<double>(thinner.weigh());
    if (weight == 0 || is_finished() || hit.values.at(0).raw.l == nullptr) return nullptr;
    jclass type = hit.jni->GetObjectClass(hit.values[0].raw.l);
    const auto frames = jvm::frames_of(hit.jvmti, hit.thread(), 1, StackProfile::kDeepest);
    const auto site = std::ranges::find_if_not(
        frames, [&](const jvmtiFrameInfo& frame) { return is_its_constructor(hit, type, frame.method); });
    profile.add(profile.entry_for(hit.jni, hit.jvmti, {site, frames.end()}, type), weight, weight);
    return nullptr;
  }

 private:
  static bool is_its_constructor(const Hit& hit, jclass type, jmethodID method) {
    const jvm::LocalFrame frame(hit.jni, 2);
    jclass owner = nullptr;
    jvm::JvmtiArray<char> name(hit.jvmti.get());
    return hit.jvmti->GetMethodName(method, &name.elements, nullptr, nullptr) == JVMTI_ERROR_NONE &&
           name.text() == "<init>" && hit.jvmti->GetMethodDeclaringClass(method, &owner) == JVMTI_ERROR_NONE &&
           hit.jni->IsAssignableFrom(type, owner) == JNI_TRUE;
  }
};

}  // namespace

void profile_exceptions(Session& session) {
  MethodSelection selection(json::object{{"name", "java.lang.Throwable#<init>"}});
  ExceptionProfiler profiler(session, selection);
  run_probe(session, profiler);
}

}  // namespace inject::agent
