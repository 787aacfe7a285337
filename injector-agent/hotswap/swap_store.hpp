#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "jvm/class_hook.hpp"
#include "session/session.hpp"

namespace inject::agent {

// What is remembered of a class that was swapped or added. Its bytes are as the store's own hook sees them.
struct SwapState {
  std::optional<std::string> original;  // what an undo restores; nothing if there is no swap to undo
  bool original_is_from_disk = false;   // so other agents have yet to see it
  bool added = false;                   // it exists only because we defined it
  std::string user;
  Clock::time_point since;
  int swaps = 0;

  // Once any agent has changed a class, HotSpot before 20 keeps a copy from that moment, and starts every later
  // retransformation from there, which would bring old code back. While that is so, `current` is put in its place.
  bool pinned = false;
  std::string current;

  // A probe has made HotSpot keep such a copy, so another agent's redefinition must be pinned too.
  bool was_probed = false;

  // The thread whose next redefinition of the class gives `current` its new value.
  JNIEnv* being_swapped_by = nullptr;
};

// The swaps in this JVM. They outlast the connections that made them, and keep no class from being unloaded.
// Changing them needs the ClassLock, which making this object shows.
class SwapStore {
 public:
  SwapStore(const jvm::ClassLock& lock, const jvm::Jni& jni);
  SwapStore(const SwapStore&) = delete;
  SwapStore& operator=(const SwapStore&) = delete;

  // Forgets what no longer matters, and stands guard only while something is or may have to be pinned.
  ~SwapStore();

  // A blank state for a class that is not known.
  [[nodiscard]] SwapState state_of(jclass type) const;

  // Throws if another build of the agent has swapped the class.
  void require_ours(jclass type, const std::string& name) const;

  void set(jclass type, const std::string& name, const std::string& loader, SwapState state);

  void note_probed(jclass type);

  // What a retransformation would bring to the store's hook, were nothing pinned.
  std::vector<std::optional<std::string>> read_unpinned(std::span<const jclass> classes);

 private:
  [[nodiscard]] jobject owners() const;

  const jvm::ClassLock& lock_;
  const jvm::Jni& jni_;
  jvm::ClassHook& hook_;
};

// Sends a "swapped" record for each. It needs no JVMTI, and no JNI if there are none.
void report_swaps(Session& session);

}  // namespace inject::agent
