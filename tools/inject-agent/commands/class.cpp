#include <fmt/format.h>

#include "base/printable.hpp"
#include "base/unicode.hpp"
#include "classes/live_classes.hpp"
#include "classfile/declarations.hpp"
#include "classfile/java_types.hpp"
#include "render/table.hpp"
#include "render/units.hpp"
#include "wire/typed_name.hpp"

namespace inject::tool {
namespace {

using classfile::ClassFile;

json::array member_records(const ClassFile& file, const std::vector<classfile::Member>& members,
                           std::string (*declare)(const ClassFile&, const classfile::Member&)) {
  json::array records;
  for (const classfile::Member& member : members) {
    records.push_back(json::object{{"name", valid_utf8(file.name_of(member))},
                                   {"descriptor", valid_utf8(file.descriptor_of(member))},
                                   {"declaration", declare(file, member)},
                                   {"synthetic", member.is(classfile::kSynthetic)}});
  }
  return records;
}

json::object class_record(const LiveClass& live) {
  const ClassFile file = ClassFile::parse(live.bytes);
  const wire::LoadedClass& entry = live.entry();
  json::object record{{"type", "class"}, {"name", valid_utf8(entry.name)}};
  describe_origin(record, live.table, entry);
  record["modifiable"] = entry.modifiable;
  record["state"] = entry.initialised ? "initialised" : entry.linked ? "linked" : "loaded";
  record["release"] = live.from == BytesFrom::outline ? json::value(wire::kUnknown)
                                                      : json::value(classfile::release_of_version(file.major_version));
  record["declaration"] = classfile::class_declaration(file);
  if (file.super_class != classfile::Index::none)
    record["superclass"] = classfile::binary_name(file.pool.class_name(file.super_class));
  json::array interfaces;
  for (const classfile::Index each : file.interfaces)
    interfaces.emplace_back(classfile::binary_name(file.pool.class_name(each)));
  record["interfaces"] = std::move(interfaces);
  record["fields"] = member_records(file, file.fields, classfile::field_declaration);
  record["methods"] = member_records(file, file.methods, classfile::method_declaration);
  return record;
}

std::string class_sheet(const json::object& record, const render::Style& style) {
  using render::text_of;
  render::Table facts = render::fact_sheet();
  facts.add({style.dim("Loader"), text_of(record, "loader")});
  facts.add({style.dim("Source"),
             text_of(record, "source") + (record.contains("module") ? ", module " + text_of(record, "module") : "")});
  facts.add(
      {style.dim("State"),
       fmt::format(
           "{}, {}{}", text_of(record, "state"), wire::flag_at(record, "modifiable") ? "modifiable" : "not modifiable",
           render::is_known(record, "release") ? ", compiled for Java " + render::count_of(record, "release") : "")});
  std::string text = style.bold(text_of(record, "declaration")) + "\n" + facts.rows();
  for (const char* kind : {"fields", "methods"}) {
    if (!record.at(kind).as_array().empty()) text += "\n";
    for (const json::value& each : record.at(kind).as_array()) {
      const std::string declaration = text_of(each.as_object(), "declaration");
      text += "  " +
              (wire::flag_at(each.as_object(), "synthetic") ? style.dim(declaration + "  // synthetic") : declaration) +
              "\n";
    }
  }
  return text;
}

void run_class(Invocation& invocation) {
  json::object request =
      class_request(invocation, "bytecode", wire::TypedName::parse(invocation.arguments.operands[0]).query, true);
  request["outline"] = true;
  const char* gap = "";
  BytecodeReader(invocation, std::move(request)).for_each([&](LiveClass&& live) {
    const json::object record = class_record(live);
    invocation.output.emit(record,
                           [&] { return std::exchange(gap, "\n") + class_sheet(record, invocation.output.style()); });
  });
}

}  // namespace

Command class_command() {
  return {.name = "class",
          .operands = "CLASS",
          .fewest_operands = 1,
          .most_operands = 1,
          .summary = "a class's supertypes, fields and methods, as it is now",
          .options = {kLoader},
          .examples = {"4242 class Cart"},
          .group = Group::agent,
          .run = run_class};
}

}  // namespace inject::tool
