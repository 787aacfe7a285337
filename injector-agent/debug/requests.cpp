#include "debug/requests.hpp"

#include <algorithm>

#include "base/unicode.hpp"
#include "wire/class_query.hpp"

namespace inject::debug {
namespace {

constexpr std::size_t kMostRequests = 100'000;

Step read_step(Reader& in) {
  constexpr int kByLine = 1;
  const auto thread = in.id<ObjectId>();
  const int size = in.int32();
  const int depth = in.int32();
  require(depth >= 0 && depth <= static_cast<int>(Step::Depth::out), Error::illegal_argument);
  if (size != kByLine && depth != static_cast<int>(Step::Depth::out))
    throw Refusal(Error::not_implemented, "a thread can step by lines, but not by instructions");
  return {thread, 0, static_cast<Step::Depth>(depth)};
}

void read_filter(Reader& in, Request& request) {
  using enum Filter::Kind;
  Filter filter{static_cast<Filter::Kind>(in.byte())};
  switch (filter.kind) {
    case count:
      require((filter.number = in.int32()) > 0, Error::invalid_count);
      break;
    case thread:
    case class_only:
    case instance:
      filter.object = in.id<ObjectId>();
      break;
    case class_match:
    case class_exclude:
    case source_name:
      filter.pattern = valid_utf8(in.bytes());
      break;
    case exception:
      filter.object = in.id<ObjectId>();
      filter.caught = in.byte() != 0;
      filter.uncaught = in.byte() != 0;
      break;
    case platform_threads:
      break;
    case location:
      in.byte();
      request.location = {in.id<ObjectId>(), in.id<MemberId>(), static_cast<std::int64_t>(in.id())};
      return;
    case field:
      in.id();
      request.field = in.id<MemberId>();
      return;
    case step:
      request.step = read_step(in);
      return;
    default:
      throw Refusal(Error::illegal_argument);
  }
  request.filters.push_back(std::move(filter));
}

}  // namespace

Request Request::read(Reader& in) {
  using enum EventKind;
  constexpr std::array kKnown{
      step,         breakpoint,         exception,    thread_start, thread_death,           class_prepare, class_unload,
      field_access, field_modification, method_entry, method_exit,  method_exit_with_value, vm_start,      vm_death};
  Request request{0, static_cast<EventKind>(in.byte()), static_cast<Suspend>(in.byte())};
  require(std::ranges::count(kKnown, request.kind) > 0, Error::invalid_event_type);
  for (std::size_t left = in.count(); left > 0; --left) read_filter(in, request);
  require(request.policy <= Suspend::all && (request.kind == step) == request.step.has_value() &&
              (request.kind != breakpoint || request.location) &&
              request.is_about_a_field() == request.field.has_value(),
          Error::illegal_argument);
  return request;
}

bool Request::names_classes() const {
  return std::ranges::any_of(filters, [](const Filter& each) {
    return each.kind == Filter::Kind::class_only || (each.kind == Filter::Kind::class_match && each.pattern != "*");
  });
}

// In turn, as a word that is out of date may still name the last one.
int Requests::free_counter() {
  std::set<int> taken;
  for (const auto& [id, request] : all) {
    for (const Filter& filter : request.filters) taken.insert(filter.counter);
  }
  for (int tried = 1; tried < FrameClass::kCounters; ++tried) {
    last_counter_ = last_counter_ % (FrameClass::kCounters - 1) + 1;
    if (!taken.contains(last_counter_)) return last_counter_;
  }
  return 0;
}

Request& Requests::add(const Jni& jni, Request request) {
  if (all.size() >= kMostRequests)
    throw Refusal(Error::out_of_memory, "the debugger has reached the limit of 100,000 event requests");
  for (Filter& filter : request.filters) {
    if (filter.kind != Filter::Kind::count || request.kind != EventKind::breakpoint || filter.number == 1) continue;
    if ((filter.counter = free_counter()) != 0) frames_.set_passes(jni, filter.counter, filter.number - 1);
  }
  have_changed = have_changed || !request.step;
  request.id = last_id_ = last_id_ % INT32_MAX + 1;
  return all[last_id_] = std::move(request);
}

bool Requests::has(EventKind kind) const {
  return std::ranges::any_of(all, [&](const auto& each) { return each.second.kind == kind; });
}

Request* Requests::step_of(jlong thread) {
  for (auto& [id, request] : all) {
    if (request.step && request.step->thread_number == thread) return &request;
  }
  return nullptr;
}

bool Requests::passes_class(const Jni& jni, const Filter& filter, jclass type, const std::string& name) const {
  if (filter.kind == Filter::Kind::class_match) return wire::fits_wildcards(name, filter.pattern);
  if (filter.kind == Filter::Kind::class_exclude) return !wire::fits_wildcards(name, filter.pattern);
  if (filter.kind == Filter::Kind::source_name)
    return type != nullptr && wire::fits_wildcards(jvmti_.source_file(type), filter.pattern);
  if (filter.kind != Filter::Kind::class_only) return true;
  const jvm::LocalFrame frame(jni, 4);
  auto* above = static_cast<jclass>(mirrors_.find(jni, filter.object));
  return type != nullptr && above != nullptr && jni->IsAssignableFrom(type, above) == JNI_TRUE;
}

bool Requests::allows_class(const Jni& jni, const Request& request, jclass type, const std::string& name) const {
  return std::ranges::all_of(request.filters, [&](const Filter& each) { return passes_class(jni, each, type, name); });
}

bool Requests::passes(const Jni& jni, const Filter& filter, const Occurrence& occurrence) const {
  if (filter.kind == Filter::Kind::thread) return filter.number == occurrence.thread;
  if (filter.kind == Filter::Kind::platform_threads) return !occurrence.is_virtual_thread;
  // As with the JDK's agent, what is static passes.
  if (filter.kind == Filter::Kind::instance)
    return !occurrence.is_instance_unknown &&
           (occurrence.instance == nullptr || mirrors_.known_id(occurrence.instance) == filter.object);
  if (filter.kind != Filter::Kind::exception) return passes_class(jni, filter, occurrence.type, occurrence.class_name);
  if (!(occurrence.is_caught ? filter.caught : filter.uncaught)) return false;
  const jvm::LocalFrame frame(jni, 4);
  auto* type = static_cast<jclass>(mirrors_.find(jni, filter.object));
  return filter.object == ObjectId::null ||
         (type != nullptr && jni->IsInstanceOf(occurrence.exception, type) == JNI_TRUE);
}

bool Requests::is_met(const Jni& jni, Request& request, const Occurrence& occurrence, bool& has_run_out) {
  if (request.kind != occurrence.kind || (request.location && request.location != occurrence.location) ||
      (request.field && request.field != occurrence.field) ||
      (request.step && request.step->thread_number != occurrence.thread))
    return false;
  for (Filter& filter : request.filters) {
    if (filter.kind != Filter::Kind::count) {
      if (!passes(jni, filter, occurrence)) return false;
      continue;
    }
    if (filter.counter != 0 ? frames_.pass(jni, filter.counter) : --filter.number > 0) return false;
    has_run_out = true;
  }
  return true;
}

void Requests::report(const Jni& jni, const Occurrence& occurrence, Report& report,
                      const std::function<void(Writer&)>& write) {
  for (auto each = all.begin(); each != all.end();) {
    Request& request = each->second;
    bool has_run_out = false;
    if (is_met(jni, request, occurrence, has_run_out)) {
      report.policy = std::max(report.policy, request.policy);
      ++report.count;
      write(report.events.byte(request.kind).int32(request.id));
    }
    have_changed = have_changed || (has_run_out && !request.step);
    each = has_run_out ? all.erase(each) : std::next(each);
  }
}

}  // namespace inject::debug
