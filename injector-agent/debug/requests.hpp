#pragma once

#include <map>

#include "debug/frame_class.hpp"
#include "debug/mirrors.hpp"

namespace inject::debug {

// One of a request's modifiers. They apply in order, so a count counts only what passed those before it.
struct Filter {
  enum class Kind : std::uint8_t {
    count = 1,
    thread = 3,
    class_only = 4,
    class_match = 5,
    class_exclude = 6,
    location = 7,
    exception = 8,
    field = 9,
    step = 10,
    instance = 11,
    source_name = 12,
    platform_threads = 13
  };

  Kind kind{};
  std::int64_t number = 0;  // the hits to come, or the thread's number
  int counter = 0;          // if it is not 0, the hits to come are counted in Java
  ObjectId object{};
  std::string pattern{};
  bool caught = false;
  bool uncaught = false;
};

// How far a step has come.
struct Step {
  enum class Depth { into, over, out };
  // Otherwise only its origin's own places matter.
  [[nodiscard]] bool may_end_anywhere() const { return depth == Depth::into || has_left || origin == 0; }

  ObjectId thread{};
  jlong thread_number = 0;
  Depth depth{};
  std::size_t invocations = 0;  // under way in the thread when it began
  jlong origin = 0;             // the id of the frame that it began in; until that has one, it is known by these two:
  jint origin_height = 0;
  MemberId origin_method{};
  int line = 0;
  bool has_left = false;
  bool has_thrown = false;  // the origin's own code has
  jlong hidden_frame = 0;   // it goes over that frame, and all that this calls
};

struct Request {
  // Throws Refusal or Malformed.
  static Request read(Reader& in);
  [[nodiscard]] bool is_about_a_field() const {
    return kind == EventKind::field_access || kind == EventKind::field_modification;
  }
  [[nodiscard]] bool is_about_exits() const {
    return kind == EventKind::method_exit || kind == EventKind::method_exit_with_value;
  }
  // Whether it says which classes it is about.
  [[nodiscard]] bool names_classes() const;

  std::int32_t id = 0;
  EventKind kind{};
  Suspend policy{};
  std::vector<Filter> filters{};
  std::optional<Location> location{};
  std::optional<MemberId> field{};
  std::optional<Step> step{};
};

// Something that has happened, and may be an event.
struct Occurrence {
  EventKind kind{};
  jlong thread = 0;
  bool is_virtual_thread = false;
  jclass type = nullptr;  // null for a class that is gone
  std::string class_name{};
  Location location{};
  jobject instance = nullptr;
  bool is_instance_unknown = false;
  MemberId field{};
  jobject exception = nullptr;
  bool is_caught = false;
};

// The events that go out in one packet.
struct Report {
  Suspend policy = Suspend::none;
  int count = 0;
  Writer events;
};

class Requests {
 public:
  Requests(const jvm::Jvmti& jvmti, Mirrors& mirrors, const FrameClass& frames)
      : jvmti_(jvmti), mirrors_(mirrors), frames_(frames) {}

  Request& add(const Jni& jni, Request request);
  [[nodiscard]] bool has(EventKind kind) const;
  [[nodiscard]] bool allows_class(const Jni& jni, const Request& request, jclass type, const std::string& name) const;
  // Adds an event for each request that is met, and forgets those whose count has run out. `write` adds what follows
  // the request's id.
  void report(const Jni& jni, const Occurrence& occurrence, Report& report, const std::function<void(Writer&)>& write);
  // Null if the thread is not stepping.
  Request* step_of(jlong thread);

  std::map<std::int32_t, Request> all;
  bool have_changed = false;  // so that the places' words may be out of date

 private:
  [[nodiscard]] bool passes_class(const Jni& jni, const Filter& filter, jclass type, const std::string& name) const;
  [[nodiscard]] bool passes(const Jni& jni, const Filter& filter, const Occurrence& occurrence) const;
  bool is_met(const Jni& jni, Request& request, const Occurrence& occurrence, bool& has_run_out);
  int free_counter();

  const jvm::Jvmti& jvmti_;
  Mirrors& mirrors_;
  const FrameClass& frames_;
  std::int32_t last_id_ = 1;
  int last_counter_ = 0;
};

}  // namespace inject::debug
