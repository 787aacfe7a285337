#include "classfile/differences.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "classfile/declarations.hpp"
#include "classfile/variables.hpp"

namespace inject::classfile {
namespace {

constexpr int kDeepestReference = 32;

// Spells parts of a class out with no index or offset in them, so that equal meaning gives equal text.
class Speller {
 public:
  explicit Speller(const ClassFile& file) : file_(file) {
    const Attribute* table = file.find(file.attributes, "BootstrapMethods");
    if (table == nullptr) return;
    ByteReader reader = table->reader();
    for (std::size_t left = reader.u2(); left > 0; --left) {
      auto& constants = bootstraps_.emplace_back(1, read_index(reader));
      for (std::size_t arguments = reader.u2(); arguments > 0; --arguments) constants.push_back(read_index(reader));
    }
  }

  // What the method does.
  std::string behaviour(const Member& method) {
    const auto code = Code::of(file_, method);
    if (!code) return {};
    const auto instructions = decode(*code);
    std::string text;
    for (const Instruction& instruction : instructions) {
      text += fmt::format("\n{} {} {}", instruction.opcode, instruction.operands, constant(instruction.constant));
      for (const Pc target : instruction.targets) text += position(instructions, target);
    }
    for (const auto& [start, end, target, type] : code->handlers) {
      text += "\n" + position(instructions, start) + position(instructions, end) + position(instructions, target) +
              constant(type);
    }
    return text;
  }

  // What debuggers and reflection see of it.
  std::string description(const Member& member) {
    std::string text = description(member.attributes) + join(file_.classes_in(member.attributes, "Exceptions"), ",");
    const auto code = Code::of(file_, member);
    if (!code) return text;
    const auto instructions = decode(*code);
    for (const Line& line : lines_of(file_, *code))
      text += position(instructions, line.start) + std::to_string(line.number);
    for (const Variable& variable : listed_variables(file_, member, *code)) text += variable.name.value_or("") + ",";
    return text;
  }

  std::string description(const Attributes& attributes) {
    std::string text = file_.text_in(attributes, "Signature").value_or("");
    if (const Attribute* own = file_.find(attributes, "RuntimeVisibleAnnotations")) {
      ByteReader reader = own->reader();
      text += annotations(reader);
    }
    if (const Attribute* parameters = file_.find(attributes, "RuntimeVisibleParameterAnnotations")) {
      ByteReader reader = parameters->reader();
      for (std::size_t left = reader.u1(); left > 0; --left) text += annotations(reader) + ";";
    }
    if (const Attribute* fallback = file_.find(attributes, "AnnotationDefault")) {
      ByteReader reader = fallback->reader();
      text += element(reader, 0);
    }
    return text;
  }

  std::string constant_value(const Member& field) {
    // The JVM ignores the attribute, and drops it, on a field that is not static.
    const Attribute* value = field.is(kStatic) ? file_.find(field.attributes, "ConstantValue") : nullptr;
    return value == nullptr ? "" : constant(Index{value->reader().u2()});
  }

 private:
  static std::string position(const std::vector<Instruction>& instructions, Pc pc) {
    return fmt::format(" @{} ",
                       std::ranges::lower_bound(instructions, pc, {}, &Instruction::pc) - instructions.begin());
  }

  // Long ones are shortened to a hash, as constants that refer to each other could spell out to any length.
  std::string constant(Index index, int depth = 0) {
    constexpr std::size_t kLongest = 512;
    if (index == Index::none) return {};
    if (const auto known = spelled_.find(index); known != spelled_.end()) return known->second;
    const std::string text =
        fmt::format("{}({})", static_cast<int>(file_.pool.tag(index)), constant_parts(index, depth));
    return spelled_[index] = text.size() <= kLongest ? text : fmt::format("#{:x}", std::hash<std::string>{}(text));
  }

  std::string constant_parts(Index index, int depth) {
    ByteReader reader = file_.pool.contents(index);
    if (depth > kDeepestReference) reader.fail("constants refer to each other in a circle");
    std::string text;
    switch (const Tag tag = file_.pool.tag(index)) {
      case Tag::utf8:
        return file_.pool.utf8(index);
      case Tag::int32:
      case Tag::float32:
      case Tag::int64:
      case Tag::float64:
        return std::string(reader.take(tag == Tag::int32 || tag == Tag::float32 ? 4 : 8));
      case Tag::method_handle:
        text = std::to_string(reader.u1());
        break;
      case Tag::dynamic:
      case Tag::invoke_dynamic: {
        const std::size_t bootstrap = reader.u2();
        if (bootstrap >= bootstraps_.size()) reader.fail("there is no such bootstrap method");
        for (const Index each : bootstraps_[bootstrap]) text += constant(each, depth + 1);
        break;
      }
      default:
        break;
    }
    while (!reader.at_end()) text += constant(read_index(reader), depth + 1);
    return text;
  }

  std::string annotations(ByteReader& reader) {
    std::string text;
    for (std::size_t left = reader.u2(); left > 0; --left) text += annotation(reader, 0);
    return text;
  }

  std::string annotation(ByteReader& reader, int depth) {
    std::string text = constant(read_index(reader));
    for (std::size_t left = reader.u2(); left > 0; --left) {
      text += constant(read_index(reader));
      text += element(reader, depth);
    }
    return text + ";";
  }

  std::string element(ByteReader& reader, int depth) {
    if (depth > kDeepestReference) reader.fail("annotations are nested too deeply");
    const auto kind = static_cast<char>(reader.u1());
    if (kind == '@') return annotation(reader, depth + 1);
    std::string text(1, kind);
    for (std::size_t left = kind == '[' ? reader.u2() : kind == 'e' ? 2 : 1; left > 0; --left) {
      text += kind == '[' ? element(reader, depth + 1) : constant(read_index(reader));
    }
    return text + ";";
  }

  const ClassFile& file_;
  std::vector<std::vector<Index>> bootstraps_;
  std::map<Index, std::string> spelled_;
};

}  // namespace

std::size_t behaviour_of(const ClassFile& file, const Member& method) {
  return std::hash<std::string>()(Speller(file).behaviour(method));
}

Differences differences(const ClassFile& before, const ClassFile& after) {
  Speller old_speller(before);
  Speller new_speller(after);
  Differences found;
  found.descriptions = old_speller.description(before.attributes) != new_speller.description(after.attributes);
  MembersByKey old_methods = by_key(before, before.methods);
  for (const Member& method : after.methods) {
    const auto old = old_methods.extract(after.key_of(method));
    if (!old) {
      found.added.push_back(method_label(after, method));
    } else if (old_speller.behaviour(*old.mapped()) != new_speller.behaviour(method)) {
      found.changed.push_back(method_label(after, method));
    } else {
      found.descriptions =
          found.descriptions || old_speller.description(*old.mapped()) != new_speller.description(method);
    }
  }
  for (const auto& [key, method] : old_methods) found.removed.push_back(method_label(before, *method));
  const MembersByKey old_fields = by_key(before, before.fields);
  for (const Member& field : after.fields) {
    const auto old = old_fields.find(after.key_of(field));
    if (old == old_fields.end()) continue;
    if (old_speller.constant_value(*old->second) != new_speller.constant_value(field))
      found.constants.push_back(valid_utf8(after.name_of(field)));
    found.descriptions = found.descriptions || old_speller.description(*old->second) != new_speller.description(field);
  }
  return found;
}

}  // namespace inject::classfile
