#pragma once

#include "probes/recording_probe.hpp"

namespace inject::agent {

// Records calls: their arguments, outcome and duration.
class WatchProbe : public RecordingProbe {
 public:
  using RecordingProbe::RecordingProbe;

  std::unique_ptr<weave::Advice> advise(const classfile::ClassFile& file, const classfile::Member& method) override;
  jobject on_hit(const Hit& hit) override;

 protected:
  // For a call that has ended.
  virtual json::object call_record(Capture& capture);

 private:
  json::object arguments_and_stack(Capture& capture) const;
};

}  // namespace inject::agent
