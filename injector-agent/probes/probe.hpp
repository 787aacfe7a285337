#pragma once

#include <mutex>

#include "jvm/monitor.hpp"
#include "probes/hit.hpp"
#include "probes/selection.hpp"
#include "probes/weave/call_advice.hpp"
#include "session/hit_queue.hpp"

namespace inject::agent {

// Guards every probe's selection, sites and notes, and the debugger. While it is held no class is loaded or changed,
// and no Java runs but the bridge's. It exists from the first Installation::hook on.
jvm::Monitor& probe_lock();
void create_probe_lock(const jvm::Jvmti& lasting);

// What one command does to the methods that it selects, and with their hits.
class Probe : public weave::Host {
 public:
  Probe(Session& session, Selection& selected);
  Probe(const Probe&) = delete;
  Probe& operator=(const Probe&) = delete;

  // These run under probe_lock(), unless there is a survey.
  virtual std::unique_ptr<weave::Advice> advise(const classfile::ClassFile& file, const classfile::Member& method) = 0;
  // Told before `advise` is asked about a class that the selection may include.
  virtual void on_weaving(const jvm::ClassBytes& /*passing*/) {}
  // Whether the method is to be probed even if HotSpot then finds it too large to compile.
  [[nodiscard]] virtual bool insists_on(const classfile::ClassFile& /*file*/,
                                        const classfile::Member& /*method*/) const {
    return false;
  }
  [[nodiscard]] const std::string& bridge() const override;
  weave::SiteId site(weave::SiteShape shape) override;
  std::optional<weave::KnownClass> known_class(const std::string& name) override;
  std::optional<weave::KnownField> known_field(const std::string& class_name, const std::string& name) override;

  // These run on the application's threads. If one throws, the hit is given up.
  virtual jobject on_hit(const Hit& /*hit*/) { return nullptr; }
  virtual void on_timed(Site& /*site*/, std::int64_t /*measure*/, Gate /*gate*/, bool /*failed*/) {}
  virtual void on_traced(Site& /*site*/, std::int64_t /*calls*/) {}
  virtual void give_up(Site& site) noexcept;

  // The rest run on the command's own thread.

  // Throws Failure if the command is not to go ahead with these methods.
  virtual void approve(Survey& /*survey*/, const std::vector<std::string>& /*methods*/) {}
  [[nodiscard]] virtual std::size_t most_methods() const { return 2'000; }

  virtual void on_ready() {}

  // Every few milliseconds, even while the tool does not read.
  virtual void keep_up() {}
  virtual void send_results(Session& session, bool is_last) = 0;
  [[nodiscard]] virtual bool is_finished() const = 0;

  struct Totals {
    std::int64_t hits = 0;
    std::int64_t dropped = 0;
    bool sampled = false;
  };
  [[nodiscard]] virtual Totals totals() const = 0;

  // What conditions learn of classes during a survey is all that they know afterwards.
  void consult(const Survey* survey) { survey_ = survey; }

  // Under probe_lock(). A site that is made while the gates are open starts open.
  void open_gates();
  void close_gates();

  // Waits for the hits that are under way. Must come before the destructor of a subclass.
  void retire_sites(const jvm::Jni& jni) noexcept;

  // Told to the user once for each subject. Under probe_lock(), unless there is a survey.
  void note(const std::string& subject, const std::string& why);
  std::vector<std::pair<std::string, std::string>> take_notes() { return std::exchange(notes_, {}); }

  Selection& selection;

 protected:
  virtual std::unique_ptr<Site> make_site(const weave::SiteShape& shape) {
    return std::make_unique<Site>(*this, shape);
  }

  // These take probe_lock().
  [[nodiscard]] std::vector<Site*> sites() const;
  [[nodiscard]] std::int64_t dropped() const;

  const weave::OptionalCondition condition;
  const std::int64_t wanted_hits;

 private:
  void open_gate(const Site& site) const;

  std::int16_t generation_ = next_generation();
  bool is_open_ = false;
  std::map<weave::SiteShape, std::unique_ptr<Site>> sites_;
  const Survey* survey_ = nullptr;
  std::map<std::string, std::optional<weave::KnownClass>> known_classes_;
  std::map<std::pair<std::string, std::string>, std::optional<weave::KnownField>> known_fields_;
  std::set<std::string> noted_;
  std::vector<std::pair<std::string, std::string>> notes_;
};

}  // namespace inject::agent
