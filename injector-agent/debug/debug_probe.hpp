#pragma once

#include "debug/debugger.hpp"

namespace inject::debug {

// What the debugger needs of a class that it has prepared.
struct Wishes {
  // Those that are prepared whatever their size, and with their fields and exits; each with its unusual breakpoints.
  std::map<MemberId, std::set<classfile::Pc>> detailed{};
  bool tracks_all_calls = false;
  bool changes_objects = true;
  jint version = -1;  // of the class, when it was last looked at
};

// The debugger as a probe: it weaves every method of the classes that are wished for, and has no hits of the usual
// kind.
class DebugProbe : private agent::Selection, public agent::Probe {
 public:
  DebugProbe(agent::Session& session, Debugger& debugger)
      : Probe(session, static_cast<Selection&>(*this)), debugger_(debugger) {}

  std::map<ObjectId, Wishes> wishes;

 private:
  void survey(agent::Survey& /*survey*/) override {}
  void explain_nothing_found(agent::Survey& /*survey*/) const override {}
  [[nodiscard]] bool may_include(const jvm::ClassBytes& passing, const std::string& name) const override;
  std::set<const classfile::Member*> methods(const classfile::ClassFile& file, bool is_new) override;
  [[nodiscard]] bool is_worth_reading(JNIEnv* /*jni*/, const jvm::Jvmti& /*jvmti*/, jclass /*type*/,
                                      const std::string& /*name*/) const override {
    return false;
  }

  void on_weaving(const jvm::ClassBytes& passing) override;
  [[nodiscard]] bool insists_on(const classfile::ClassFile& file, const classfile::Member& method) const override;
  std::unique_ptr<weave::Advice> advise(const classfile::ClassFile& file, const classfile::Member& method) override;
  void send_results(agent::Session& /*session*/, bool /*is_last*/) override {}
  [[nodiscard]] bool is_finished() const override { return false; }
  [[nodiscard]] Totals totals() const override { return {}; }

  [[nodiscard]] weave::Detail fitting_detail(const classfile::ClassFile& file, const classfile::Member& method,
                                             MemberId id);

  Debugger& debugger_;
  TypeMirror* weaving_ = nullptr;
  std::optional<classfile::ClassFile> scratch_;  // a copy of the class, for trials
  std::int16_t weavings_ = 0;
};

}  // namespace inject::debug
