#pragma once

#include "inspect/values/value_renderer.hpp"
#include "probes/probe.hpp"

namespace inject::agent {

// As the "db.password" in getProperty("db.password") does.
bool names_a_secret(const json::value& value);

// Turns one hit's values into JSON, on the application's thread.
class Capture {
 public:
  Capture(const Hit& captured, jvm::ObjectReader& reader, const RenderLimits& limits)
      : hit(captured), objects(reader), renderer_(reader, limits) {}

  // With the method, the thread and the time.
  [[nodiscard]] json::object start_record(std::string_view type) const;

  // The application's own variables, by name.
  json::object variables();

  // Masked if `name` looks secret.
  json::value render(const jvm::Value& value, std::string_view name);

  [[nodiscard]] json::array stack(jint most_frames) const;

  const Hit& hit;
  jvm::ObjectReader& objects;

 private:
  ValueRenderer renderer_;
};

// A probe whose hits become records. Capturing has a time budget and a bounded queue; what exceeds either is
// counted as dropped, at the cost of one addition, so no application thread ever waits for the tool.
class RecordingProbe : public Probe {
 public:
  RecordingProbe(Session& session, Selection& selected);

  void keep_up() override;
  void send_results(Session& session, bool /*is_last*/) override { queue_.send(session); }
  [[nodiscard]] bool is_finished() const override { return queue_.has_all_wanted(); }
  [[nodiscard]] Totals totals() const override { return {queue_.added(), dropped()}; }

 protected:
  // Runs `body`, and charges its time to the budget.
  void capture(const Hit& hit, const std::function<void(Capture&)>& body);
  void record(const Site& site, const json::object& fields);

  void charge(const Site& site, Clock::duration cost);
  [[nodiscard]] bool has_budget() const { return balance_ > 0 && !queue_.is_full(); }

  static constexpr jint kUsualFrames = 32;

  // For --stack; otherwise 0.
  const jint stack_frames;

 private:
  // Layouts are kept from hit to hit, by whichever thread has the reader.
  struct Reader {
    explicit Reader(const Hit& hit) : jni(hit.jni), objects(jni, hit.jvmti) {}

    jvm::Jni jni;
    jvm::ObjectReader objects;
  };

  RenderLimits limits_;
  double share_;  // of one processor
  Clock::time_point refilled_ = Clock::now();
  std::atomic<std::int64_t> balance_;  // in nanoseconds
  std::atomic<bool> is_throttled_ = false;
  HitQueue queue_;

  std::mutex lock_;  // never held across a call into the JVM
  std::vector<std::unique_ptr<Reader>> idle_readers_;
};

}  // namespace inject::agent
