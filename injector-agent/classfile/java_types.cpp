#include "classfile/java_types.hpp"

#include <algorithm>
#include <array>

#include "base/failure.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"

namespace inject::classfile {
namespace {

constexpr int kDeepestNesting = 300;  // an array may have 255 dimensions

// The grammar of section 4.7.9.1 of the JVM specification, of which descriptors are a part.
class SignatureParser {
 public:
  SignatureParser(std::string_view signature, Names names) : whole_(signature), rest_(signature), names_(names) {}

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] std::string_view rest() const { return rest_; }

  bool accept(char mark) {
    if (!rest_.starts_with(mark)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void require(bool holds) const {
    if (!holds)
      throw Failure(Exit::failed, "the signature " + std::string(whole_.substr(0, 200)) + " is malformed at " +
                                      std::to_string(whole_.size() - rest_.size()));
  }

  std::string type(int depth = 0) {
    constexpr std::array kPrimitives{"byte", "char", "double", "float", "int", "long", "short", "boolean", "void"};
    require(depth < kDeepestNesting && !at_end());
    if (accept('[')) return type(depth + 1) + "[]";
    if (accept('L')) return class_type(depth);
    if (accept('T')) {
      std::string variable = valid_utf8(until(";"));
      accept(';');
      return variable;
    }
    const std::size_t primitive = std::string_view("BCDFIJSZV").find(rest_[0]);
    require(primitive != std::string_view::npos);
    rest_.remove_prefix(1);
    return kPrimitives.at(primitive);
  }

  std::string type_parameters() {
    if (!accept('<')) return {};
    std::vector<std::string> parameters;
    while (!accept('>')) {
      const std::string name = valid_utf8(until(":"));
      std::vector<std::string> bounds;
      while (accept(':')) {
        const bool is_object = rest_.starts_with("Ljava/lang/Object;");
        if (rest_.starts_with(':')) continue;
        if (std::string bound = type(); !is_object) bounds.push_back(std::move(bound));
      }
      parameters.push_back(bounds.empty() ? name : name + " extends " + join(bounds, " & "));
    }
    return "<" + join(parameters, ", ") + ">";
  }

 private:
  std::string_view until(std::string_view marks) {
    const std::size_t end = rest_.find_first_of(marks);
    require(end != std::string_view::npos && end > 0);
    return std::exchange(rest_, rest_.substr(end)).substr(0, end);
  }

  // A '$' before a letter is taken to join a nested class; one before a digit or another '$' is part of a name.
  [[nodiscard]] std::string class_name(std::string_view internal) const {
    std::string name = binary_name(names_ == Names::simple ? internal.substr(internal.rfind('/') + 1) : internal);
    for (std::size_t at = 1; at + 1 < name.size(); ++at) {
      const bool joins =
          name[at] == '$' && !contains("$.", {&name[at - 1], 1}) && !contains("$0123456789", {&name[at + 1], 1});
      if (joins) name[at] = '.';
    }
    return name;
  }

  std::string type_argument(int depth) {
    if (accept('*')) return "?";
    if (accept('+')) return "? extends " + type(depth);
    return accept('-') ? "? super " + type(depth) : type(depth);
  }

  std::string class_type(int depth) {
    std::string text = class_name(until("<.;"));
    while (!accept(';')) {
      if (accept('.')) {
        text += "." + valid_utf8(until("<.;"));
        continue;
      }
      require(accept('<'));
      std::vector<std::string> arguments;
      while (!accept('>')) arguments.push_back(type_argument(depth + 1));
      text += "<" + join(arguments, ", ") + ">";
    }
    return text;
  }

  std::string_view whole_;
  std::string_view rest_;
  Names names_;
};

}  // namespace

std::string binary_name(std::string_view internal_name) {
  std::string name = valid_utf8(internal_name);
  // JVMTI writes a hidden class's name with '.' where Class.getName has '/'. Before JDK 15 it has '/' and a number.
  const std::size_t slash = name.rfind('/');
  const bool numbered = slash != std::string::npos && name[slash + 1] >= '0' && name[slash + 1] <= '9' &&
                        name.find_first_not_of("0123456789abcdefx", slash + 1) == std::string::npos &&
                        (name.size() - slash > 5 || contains(name, "$"));
  if (numbered) name[slash] = '.';
  for (char& letter : name) letter = letter == '/' ? '.' : letter == '.' ? '/' : letter;
  return name;
}

std::string java_type(std::string_view signature, Names names) {
  SignatureParser parser(signature, names);
  std::string text = parser.type();
  parser.require(parser.at_end());
  return text;
}

MethodType java_method_type(std::string_view signature, Names names) {
  SignatureParser parser(signature, names);
  MethodType method;
  method.type_parameters = parser.type_parameters();
  parser.require(parser.accept('('));
  while (!parser.accept(')')) method.parameters.push_back(parser.type());
  method.result = parser.type();
  while (parser.accept('^')) method.thrown.push_back(parser.type());
  parser.require(parser.at_end());
  return method;
}

ClassType java_class_type(std::string_view signature, Names names) {
  SignatureParser parser(signature, names);
  ClassType type{parser.type_parameters(), {}};
  do {
    type.supertypes.push_back(parser.type());
  } while (!parser.at_end());
  return type;
}

std::vector<std::string> parameter_signatures(std::string_view method_signature) {
  SignatureParser parser(method_signature, Names::simple);
  parser.type_parameters();
  parser.require(parser.accept('('));
  std::vector<std::string> signatures;
  while (!parser.accept(')')) {
    const std::string_view before = parser.rest();
    parser.type();
    signatures.emplace_back(before.substr(0, before.size() - parser.rest().size()));
  }
  return signatures;
}

std::string class_name_of(std::string_view descriptor) {
  const std::size_t dimensions = std::min(descriptor.find_first_not_of('['), descriptor.size());
  const std::string_view element = descriptor.substr(dimensions);
  std::string name = element.starts_with('L') ? binary_name(element.substr(1, element.size() - 2)) : java_type(element);
  for (std::size_t left = dimensions; left > 0; --left) name += "[]";
  return name;
}

}  // namespace inject::classfile
