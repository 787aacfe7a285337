// libFuzzer's entry for all our own parsers. INJECT_FUZZ names the one; tools/fuzz runs them.
// A parser may refuse its input with a Failure. Anything else that it does to the process is a finding.
#include <boost/json/parse.hpp>
#include <cstdlib>

#include "attach/counters.hpp"
#include "attach/diagnostic.hpp"
#include "attach/figures.hpp"
#include "attach/verdict.hpp"
#include "base/printable.hpp"
#include "base/text.hpp"
#include "classes/jar.hpp"
#include "classfile/declarations.hpp"
#include "classfile/differences.hpp"
#include "classfile/java_types.hpp"
#include "classfile/records.hpp"
#include "classfile/swap_rules.hpp"
#include "debug/requests.hpp"
#include "heap/retainers.hpp"
#include "probes/condition_parser.hpp"
#include "probes/weave/debug_advice.hpp"
#include "probes/weave/place_advice.hpp"
#include "render/value.hpp"
#include "support/offline_host.hpp"
#include "threads/thread_dump.hpp"
#include "wire/class_table.hpp"
#include "wire/conversation.hpp"
#include "wire/typed_name.hpp"

namespace inject::test {
namespace {

using classfile::ClassFile;

template <class Work>
void refusing(Work work) {
  try {
    work();
  } catch (const Failure&) {  // which is the right answer to damage
  }
}

// What reads a message may also meet a key that is missing or mistyped. Both programs report that as an error.
template <class Work>
void refusing_in_any_way(Work work) {
  try {
    work();
  } catch (const std::exception&) {  // as they do
  }
}

void weave_with(ClassFile& file, const classfile::Member& method, const weave::OptionalCondition& condition) {
  OfflineHost host;
  weave::Places places;
  const std::array owned{weave::watch_advice(host, condition, 2), weave::snapshot_advice(host, condition, 12),
                         weave::field_advice(
                             host, condition, [](const classfile::Reference&) { return true; }, true),
                         weave::debug_advice(host, {}, {.fields_and_exits = true}, places)};
  weave::weave_method(file, method, std::array{owned[0].get(), owned[1].get(), owned[2].get(), owned[3].get()});
}

void class_file(const std::string& input) {
  ClassFile file = ClassFile::parse(input);
  if (file.write() != input) std::abort();
  refusing([&] { classfile::with_record_repaired(input); });
  refusing([&] { differences(file, file); });
  refusing([&] { swap_refusals(file, file, {}); });
  for (const classfile::Member& method : file.methods) {
    refusing([&] { method_label(file, method); });
    if (file.find(method.attributes, "Code") != nullptr) refusing([&] { weave_with(file, method, {}); });
  }
}

void jar(const std::string& input) {
  const tool::Jar opened(input);
  for (const auto& [name, entry] : opened.class_entries(21))
    refusing([&, wanted = entry] { static_cast<void>(opened.read(wanted)); });
}

void signature(const std::string& input) {
  refusing([&] { classfile::java_type(input); });
  refusing([&] { classfile::java_method_type(input); });
  refusing([&] { classfile::java_class_type(input); });
  refusing([&] { classfile::parameter_signatures(input); });
  classfile::class_name_of(input);
}

void counter_file(const std::string& input) {
  static_cast<void>(attach::Figures(attach::Counters({input.begin(), input.end()})).all_gc_pauses());
}

void attach_reply(const std::string& input) {
  const attach::Reply reply = attach::parse_reply(input);
  attach::dialect_from(reply);
  attach::agent_return_code(reply);
  for (const char* operation : {"load", "jcmd", "printflag", "setflag", "dumpheap"})
    attach::judge({operation, {"a", "b"}}, reply);
  printable(reply.text);
  tool::ThreadDump dump = tool::ThreadDump::parse(reply.text);
  for (const auto& cycle : dump.deadlocks) static_cast<void>(dump.names_in(cycle));
  refusing_in_any_way([&] { dump.add_virtual_threads(reply.text); });
}

class Replay final : public platform::Stream {
 public:
  explicit Replay(std::string_view bytes) : bytes_(bytes) {}
  std::optional<std::size_t> read(std::span<char> buffer, Millis /*wait*/) override {
    const std::size_t count = bytes_.copy(buffer.data(), buffer.size());
    bytes_.remove_prefix(count);
    return count;
  }
  bool write(std::string_view /*bytes*/, const Watchdog& /*watchdog*/) override { return true; }

 private:
  std::string_view bytes_;
};

void to_the_tool(const wire::Message& message) {
  refusing_in_any_way([&] { wire::ClassTable::decode(message); });
  refusing_in_any_way([&] { wire::failure_from(message.fields); });
  refusing_in_any_way([&] { render::value_text(message.fields.at("value"), render::Style()); });
}

void to_the_agent(const wire::Message& message) {
  const std::vector<std::string> names{"com.shop.Cart", "com.shop.Cart$Line"};
  refusing_in_any_way(
      [&] { static_cast<void>(wire::ClassQuery::decode(message.fields.at("query").as_object()).select(names)); });
  refusing_in_any_way([&] { wire::unpack_files(message.payload); });
  refusing_in_any_way([&] {
    ClassFile file = ClassFile::empty("A");
    classfile::Code code;
    code.max_locals = 3;
    code.bytecode = "\xB1";
    file.methods.push_back({0,
                            file.pool.add_utf8("add"),
                            file.pool.add_utf8("(ILjava/lang/String;)V"),
                            {{file.pool.add_utf8("Code"), code.write()}}});
    weave_with(file, file.methods[0], wire::Condition::decode(message.fields.at("condition")));
  });
}

void messages(const std::string& input) {
  wire::Invitation::decode(input);
  wire::Channel channel(std::make_unique<Replay>(input));
  while (!channel.closed()) {
    const auto message = channel.receive({});
    if (message) to_the_tool(*message);
    if (message) to_the_agent(*message);
  }
}

void name(const std::string& input) {
  const std::vector<std::string> names{"com.shop.Cart", "com.shop.Cart$Line", "Cart$$Lambda/0x01"};
  refusing([&] { wire::TypedPath::parse(input); });
  refusing([&] { attach::diagnostic_request(input); });
  static_cast<void>(wire::TypedName::parse(input).query.select(names));
}

void condition(const std::string& input) {
  tool::parse_literal(input);
  to_the_agent({{{"condition", tool::parse_condition(input).encode()}}, {}});
}

void jdwp_packets(const std::string& input) {
  std::string_view bytes = std::string_view(input).substr(0, wire::jdwp::whole_packets(input));
  for (; const auto packet = wire::jdwp::Packet::first_in(bytes); bytes.remove_prefix(packet->size)) {
    wire::jdwp::Reader reader(packet->data);
    try {
      if (packet->set == 15) debug::Request::read(reader);
    } catch (const debug::Refusal&) {  // which becomes an error in the reply
    }
    reader.modified_utf8();
    reader.value(static_cast<char>(reader.byte()));
  }
}

void heap_dump(const std::string& input) { tool::find_retainers(tool::HeapGraph(input), {"A", "A[]", "byte[]"}, 10); }

const std::map<std::string_view, void (*)(const std::string&)> kParsers{
    {"class", class_file},   {"jar", jar},          {"signature", signature}, {"counters", counter_file},
    {"reply", attach_reply}, {"message", messages}, {"name", name},           {"condition", condition},
    {"jdwp", jdwp_packets},  {"heap", heap_dump}};

}  // namespace
}  // namespace inject::test

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer declares it
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  static const char* const chosen = std::getenv("INJECT_FUZZ");
  inject::test::refusing([&] { inject::test::kParsers.at(chosen == nullptr ? "" : chosen)({bytes, size}); });
  return 0;
}
