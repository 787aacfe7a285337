#pragma once

#include <set>

#include "debug/requests.hpp"

namespace inject::debug {

// One woven form of a method. Calls that are running keep theirs, so a method may have several.
struct PreparedMethod {
  [[nodiscard]] Location location(std::int64_t pc) const {
    return {Mirrors::declarer(id), is_outdated ? MemberId::obsolete : id, pc};
  }

  MemberId id{};
  classfile::Reference member;
  bool is_static = false;
  weave::SiteId site;
  std::string bytecode;  // the original
  std::size_t behaviour = 0;
  std::vector<classfile::Line> lines;
  weave::Detail detail;
  bool tracks_all_calls = false;
  weave::Places places{};
  bool is_outdated = false;  // a swap has given the method other code
  // A frame that is kept must see every place from then on, so its method's gate stays open.
  bool has_kept_frames = false;
  std::vector<jlong> words{};
};

// Tells prepared code which of its places are wanted, so that the others cost next to nothing.
class Gates {
 public:
  Gates(Mirrors& mirrors, Requests& requests, const FrameClass& frames)
      : mirrors_(mirrors), requests_(requests), frames_(frames) {}

  // Null if the site is another debugger's.
  [[nodiscard]] std::shared_ptr<PreparedMethod> find(jint generation, jint slot) const;
  // Brings the words into line with the requests. Returns the classes whose compiled code may miss that.
  std::set<ObjectId> refresh(const Jni& jni);
  // To be called when a step begins, ends, or comes to need other places.
  void refresh_steps(const Jni& jni);
  void keep_open(const Jni& jni, PreparedMethod& method);
  void close(const Jni& jni);

  std::map<std::int16_t, std::shared_ptr<PreparedMethod>> methods;

 private:
  [[nodiscard]] bool wants(const Jni& jni, const Request& request, const PreparedMethod& method,
                           const weave::Place& place) const;
  [[nodiscard]] std::vector<jlong> stopping_words(const Jni& jni, const PreparedMethod& method) const;
  void write_gates(const Jni& jni);

  Mirrors& mirrors_;
  Requests& requests_;
  const FrameClass& frames_;
  std::set<std::int16_t> open_;
  jlong stepper_ = 0;
};

}  // namespace inject::debug
