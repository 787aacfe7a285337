#include "probes/watch.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "probes/commands.hpp"
#include "probes/method_selection.hpp"
#include "probes/run_probe.hpp"

namespace inject::agent {
namespace {

// What was captured on entry waits in the call's own frame, so nothing is left over if the call never ends.
jobject as_byte_array(const jvm::Jni& jni, const json::object& fields) {
  const std::string text = json::serialize(fields);
  jbyteArray array = jni.checked(jni->NewByteArray(static_cast<jsize>(text.size())));
  jni->SetByteArrayRegion(array, 0, static_cast<jsize>(text.size()), reinterpret_cast<const jbyte*>(text.data()));
  return jni.checked(array);
}

json::object from_byte_array(jvm::ObjectReader& objects, jobject array) {
  if (objects.layout_of(array).element_kind != 'B') throw Failure(Exit::failed, "a hit was forged");
  std::string text(static_cast<std::size_t>(objects.length(array)), '\0');
  objects.jni->GetByteArrayRegion(static_cast<jbyteArray>(array), 0, static_cast<jsize>(text.size()),
                                  reinterpret_cast<jbyte*>(text.data()));
  objects.jni.check();
  return std::move(json::parse(text).as_object());
}

}  // namespace

std::unique_ptr<weave::Advice> WatchProbe::advise(const classfile::ClassFile& /*file*/,
                                                  const classfile::Member& /*method*/) {
  return weave::watch_advice(*this, condition);
}

json::object WatchProbe::arguments_and_stack(Capture& capture) const {
  json::object fields{{"args", capture.variables()}};
  if (stack_frames > 0) fields["stack"] = capture.stack(stack_frames);
  return fields;
}

json::object WatchProbe::call_record(Capture& capture) {
  const Hit& hit = capture.hit;
  json::object record = capture.start_record("call");
  const auto carried = hit.value(weave::kCarried);
  for (auto& field : carried ? from_byte_array(capture.objects, carried->raw.l) : arguments_and_stack(capture))
    record[field.key()] = std::move(field.value());
  const bool threw = hit.site.shape.role == weave::Role::threw;
  std::string label = hit.site.shape.member.name;
  for (const auto& argument : record.at("args").as_object()) {
    if (names_a_secret(argument.value())) label = argument.value().get_string();
  }
  if (const auto outcome = hit.value(weave::kOutcome))
    record[threw ? "thrown" : "result"] = capture.render(*outcome, threw ? "" : label);
  record["nanos"] = hit.value(weave::kNanos).value().raw.j;
  return record;
}

jobject WatchProbe::on_hit(const Hit& hit) {
  jobject carried = nullptr;
  if (is_finished()) return nullptr;
  capture(hit, [&](Capture& capture) {
    if (hit.site.shape.role != weave::Role::entered) return record(hit.site, call_record(capture));
    carried = as_byte_array(hit.jni, arguments_and_stack(capture));
  });
  return carried;
}

void watch_calls(Session& session) {
  MethodSelection selection(session.request());
  WatchProbe probe(session, selection);
  run_probe(session, probe);
}

}  // namespace inject::agent
