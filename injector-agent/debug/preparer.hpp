#pragma once

#include "debug/debug_probe.hpp"
#include "probes/installation.hpp"

namespace inject::debug {

// Reads, prepares and swaps classes for one debugger, on the command's thread. Each call is made under probe_lock(),
// lets go of it meanwhile, and throws Cancelled if the debugger has then gone. Destroying it, with no lock, takes all
// probes out.
class Preparer {
 public:
  Preparer(agent::Session& session, Debugger& debugger);

  // The class as the application has it. Null if the JVM withholds that.
  const classfile::ClassFile* base(ObjectId type);
  struct Original {
    const classfile::ClassFile& file;
    const classfile::Member& method;
    classfile::Code code;
    bool was_swapped;
  };
  // Nothing for a method whose code cannot be had. It is good until the next call.
  std::optional<Original> original(MemberId method);

  // Those of --classes. Returns how many there are.
  std::size_t prepare_patterns();
  // Prepares what the request needs, and puts it into effect. Throws Refusal.
  void prepare_for(const Request& request);
  void prepare_newcomer(ObjectId type);
  void prepare_callee(MemberId method);
  // Makes the JVM throw away the class's compiled code, which may not look at its gates again.
  void decompile(ObjectId type);
  // All or none, and for good, as `redefine` does.
  void redefine(const std::vector<std::pair<ObjectId, std::string_view>>& classes);
  // Follows what other commands and agents do to classes, and what has become of requests.
  void keep_up();

 private:
  using Loaded = std::vector<std::pair<jclass, std::string>>;
  // The linked classes that can be changed, with their names, as local references.
  [[nodiscard]] Loaded loaded_classes() const;
  [[nodiscard]] bool can_change(const HeldType& held) const;
  [[nodiscard]] jvm::ClassLock class_lock() const;
  Wishes& wishes_for(ObjectId type, std::set<ObjectId>& changed);
  void wish_for_breakpoint(const Location& location, std::set<ObjectId>& changed);
  void wish_for(const Request& request, ObjectId type, const Loaded& loaded, std::set<ObjectId>& changed);
  void apply(const std::set<ObjectId>& changed);
  std::set<ObjectId> retransform(const std::set<ObjectId>& types);
  void note_swap(TypeMirror& mirror);

  agent::Session& session_;
  const Jni& jni_;
  Debugger& debugger_;
  Mirrors& mirrors_;
  DebugProbe probe_;
  std::optional<agent::Installation> installation_;  // from the first class on
};

}  // namespace inject::debug
