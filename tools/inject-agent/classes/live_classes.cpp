#include "classes/live_classes.hpp"

#include <fmt/format.h>

#include "attach/description.hpp"
#include "attach/launch.hpp"
#include "base/printable.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "classes/class_sources.hpp"
#include "render/units.hpp"

namespace inject::tool {
namespace {

std::string some_of(const std::vector<std::string>& names) {
  const std::string first = printable_line(names.at(0));
  return names.size() == 1
             ? first
             : fmt::format("{} and {}", first, render::counted(std::ssize(names) - 1, "other class", "other classes"));
}

}  // namespace

json::object with_verification(Invocation& invocation, json::object request) {
  const attach::Launch launch = attach::read_launch(invocation.jvm().process());
  request["unverified"] = launch.flag("BytecodeVerificationRemote") == false ||
                          std::ranges::any_of(launch.vm_options, [](const std::string& option) {
                            return option == "-noverify" || option == "-Xverify:none";
                          });
  return request;
}

json::object class_request(const Invocation& invocation, std::string_view type) {
  json::object request{{"type", type}};
  if (const auto loader = invocation.arguments.text("loader")) request["loader"] = valid_utf8(trim(*loader));
  return request;
}

json::object class_request(const Invocation& invocation, std::string_view type, const wire::ClassQuery& query,
                           bool unique) {
  json::object request = class_request(invocation, type);
  request["query"] = query.encode();
  request["unique"] = unique;
  return request;
}

wire::ClassTable receive_class_table(AgentCommand& command) { return wire::ClassTable::decode(command.next().value()); }

int jvm_release(Invocation& invocation) {
  platform::Process& process = invocation.jvm().process();
  if (const auto version = attach::java_version(process, attach::usable_counters(process)))
    return attach::feature_release(*version);
  const std::string reply = invocation.jvm().send({"jcmd", {"VM.version"}, true}).text;
  return attach::feature_release(value_after(reply, "\nJDK ").value_or("8"));
}

BytecodeReader::BytecodeReader(Invocation& invocation, json::object request)
    : invocation_(invocation),
      command_(invocation, with_verification(invocation, std::move(request))),
      table_(receive_class_table(command_)),
      received_(table_.classes.size()) {}

void BytecodeReader::for_each_live(const std::function<void(LiveClass&&)>& visit) {
  while (auto message = command_.next()) {
    const auto index = message->fields.at("index").to_number<std::size_t>();
    received_.at(index) = true;
    visit({table_, index, wire::flag_at(message->fields, "outline") ? BytesFrom::outline : BytesFrom::jvm,
           std::move(message->payload)});
  }
}

void BytecodeReader::for_each(const std::function<void(LiveClass&&)>& visit) {
  for_each_live(visit);
  std::optional<SourceReader> sources;
  std::vector<std::string> from_source;
  std::vector<std::string> withheld;
  for (std::size_t index = 0; index < received_.size(); ++index) {
    if (received_[index]) continue;
    const wire::LoadedClass& entry = table_.classes[index];
    if (!sources) sources.emplace(invocation_.jvm().process(), jvm_release(invocation_));
    auto bytes = entry.linked ? std::nullopt : sources->read(table_.origin_of(entry).source, entry.name);
    (bytes ? from_source : withheld).push_back(entry.name);
    if (bytes) visit({table_, index, BytesFrom::source, std::move(*bytes)});
  }
  if (!from_source.empty()) {
    invocation_.output.note(
        fmt::format("read {} from disk, where the file may have changed since. The JVM gives no bytecode of a class "
                    "that it has not linked.",
                    some_of(from_source)));
  }
  if (withheld.empty()) return;
  const std::string message =
      "there is no bytecode for " + some_of(withheld) +
      ": the JVM withholds that of lambdas' and other hidden classes, and one that is not linked needs its source";
  if (withheld.size() == table_.classes.size())
    throw Failure(Exit::failed, message, "A lambda's code is in a lambda$… method of the class that holds it.");
  invocation_.output.note(message);
}

void describe_origin(json::object& record, const wire::ClassTable& table, const wire::LoadedClass& entry) {
  const wire::Origin& origin = table.origin_of(entry);
  record["loader"] = valid_utf8(table.loader_of(entry));
  record["source"] = origin.source.empty() ? std::string(wire::kUnknown) : valid_utf8(source_text(origin.source));
  if (!origin.module.empty()) record["module"] = valid_utf8(origin.module);
}

}  // namespace inject::tool
