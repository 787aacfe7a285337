#include "probes/recording_probe.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "classfile/java_types.hpp"
#include "inspect/values/secrets.hpp"
#include "jvm/stacks.hpp"

namespace inject::agent {
namespace {

using Nanos = std::chrono::nanoseconds;

constexpr jint kDeepestStack = 1024;

// What may be spent at once after a quiet time, so that a short burst is captured whole.
constexpr Nanos kLeastBurst = Millis(100);

// A hit that took longer was paused, which is not its cost.
constexpr Nanos kMostCharged = Millis(5);

// More would let one hot thread on a large machine lose much of its time.
constexpr jint kMostProcessors = 4;

double share_of_a_processor(Session& session) {
  const jvm::Jni& jni = session.jni();
  const jvm::LocalFrame frame(jni);
  jobject runtime = jni.call_static(jni.find_class("java/lang/Runtime"), "getRuntime", "()Ljava/lang/Runtime;");
  const jint processors = jni.call_virtual<jint>(runtime, "java/lang/Runtime", "availableProcessors", "()I");
  return session.request().at("budget_percent").to_number<double>() / 100 * std::min(processors, kMostProcessors);
}

}  // namespace

bool names_a_secret(const json::value& value) {
  constexpr std::size_t kLongestKey = 80;
  return value.is_string() && value.get_string().size() <= kLongestKey && !contains(value.get_string(), " ") &&
         looks_secret(value.get_string());
}

json::object Capture::start_record(std::string_view type) const {
  const classfile::Reference& method = hit.site.shape.member;
  jthread current = hit.thread();
  return {{"type", type},
          {"class", classfile::binary_name(method.owner)},
          {"method", valid_utf8(method.name)},
          {"descriptor", valid_utf8(method.descriptor)},
          {"thread", objects.text(objects.object(current, "name"), 200)},
          {"thread_id", objects.number(current, "tid")},
          {"epoch_millis", epoch_millis()}};
}

json::value Capture::render(const jvm::Value& value, std::string_view name) {
  return renderer_.render(value, looks_secret(name));
}

json::object Capture::variables() {
  const weave::SiteShape& shape = hit.site.shape;
  // setPassword(p) and put("password", p) tell what p is.
  bool text_is_secret = looks_secret(shape.member.name);
  json::object variables;
  for (std::size_t index = 0; index < shape.values.size(); ++index) {
    const auto& [name, descriptor] = shape.values[index];
    if (name.starts_with('@')) continue;
    const bool may_be_text =
        descriptor == "Ljava/lang/String;" || descriptor == "[C" || descriptor == "[B" || descriptor == weave::kObject;
    variables[name] = renderer_.render(hit.values[index], looks_secret(name) || (may_be_text && text_is_secret));
    text_is_secret = text_is_secret || names_a_secret(variables[name]);
  }
  return variables;
}

json::array Capture::stack(jint most_frames) const {
  json::array frames;
  for (const jvmtiFrameInfo& frame : jvm::frames_of(hit.jvmti, hit.thread(), 1, most_frames + 1))
    frames.emplace_back(std::ssize(frames) == most_frames ? "…" : jvm::frame_text(hit.jni, hit.jvmti, frame));
  return frames;
}

RecordingProbe::RecordingProbe(Session& session, Selection& selected)
    : Probe(session, selected),
      stack_frames(wire::flag_at(session.request(), "stack") ? kDeepestStack : 0),
      limits_(RenderLimits::from(session.request())),
      share_(share_of_a_processor(session)),
      balance_(kLeastBurst.count()),
      queue_(session.request()) {}

void RecordingProbe::charge(const Site& site, Clock::duration cost) {
  balance_ -= Nanos(cost).count();
  if (has_budget()) return;
  site.change_gate(Gate::open, Gate::dropping);
  is_throttled_ = true;
}

void RecordingProbe::capture(const Hit& hit, const std::function<void(Capture&)>& body) {
  const auto start = Clock::now();
  std::unique_ptr<Reader> reader;
  if (const std::scoped_lock held(lock_); !idle_readers_.empty()) {
    reader = std::move(idle_readers_.back());
    idle_readers_.pop_back();
  }
  if (!reader) reader = std::make_unique<Reader>(hit);
  reader->jni = hit.jni;
  try {
    Capture capture(hit, reader->objects, limits_);
    body(capture);
  } catch (...) {
    charge(hit.site, kMostCharged);
    throw;
  }
  charge(hit.site, std::min<Clock::duration>(Clock::now() - start, kMostCharged));
  const std::scoped_lock held(lock_);
  idle_readers_.push_back(std::move(reader));
}

void RecordingProbe::record(const Site& site, const json::object& fields) {
  if (!queue_.add(fields)) site.add_to_count(1);
}

void RecordingProbe::keep_up() {
  const auto now = Clock::now();
  const auto earned =
      static_cast<std::int64_t>(share_ * static_cast<double>(Nanos(now - std::exchange(refilled_, now)).count()));
  const auto most = std::max<std::int64_t>(kLeastBurst.count(), static_cast<std::int64_t>(share_ * 1e9));
  balance_ += std::min(earned, most - balance_);
  if (!has_budget() || !is_throttled_.exchange(false)) return;
  for (const Site* site : sites()) site->change_gate(Gate::dropping, Gate::open);
}

}  // namespace inject::agent
