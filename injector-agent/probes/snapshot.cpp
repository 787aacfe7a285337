#include "base/unicode.hpp"
#include "probes/commands.hpp"
#include "probes/method_selection.hpp"
#include "probes/recording_probe.hpp"
#include "probes/run_probe.hpp"
#include "probes/weave/place_advice.hpp"

namespace inject::agent {
namespace {

class SnapshotProbe : public RecordingProbe {
 public:
  SnapshotProbe(Session& session, MethodSelection& selected)
      : RecordingProbe(session, selected), line_(selected.name().line.value()) {}

  std::unique_ptr<weave::Advice> advise(const classfile::ClassFile& /*file*/,
                                        const classfile::Member& /*method*/) override {
    return weave::snapshot_advice(*this, condition, line_);
  }

  jobject on_hit(const Hit& hit) override {
    if (is_finished()) return nullptr;
    capture(hit, [&](Capture& capture) {
      json::object fields = capture.start_record("snapshot");
      fields["line"] = line_;
      fields["locals"] = capture.variables();
      fields["stack"] = capture.stack(std::max(stack_frames, kUsualFrames));
      record(hit.site, fields);
    });
    return nullptr;
  }

 private:
  int line_;
};

}  // namespace

void take_snapshots(Session& session) {
  MethodSelection selection(session.request(), MethodSelection::Of::line);
  SnapshotProbe probe(session, selection);
  run_probe(session, probe);
}

}  // namespace inject::agent
