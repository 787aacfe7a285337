#include "probes/weave/force_advice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/json/parse.hpp>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "classfile/java_types.hpp"
#include "wire/java_names.hpp"

namespace inject::weave {
namespace {

using namespace classfile;
using Literal = wire::Expression::Kind;

struct Primitive {
  std::string_view descriptor;
  std::string_view box;
  std::int64_t least = 0;
  std::int64_t most = 0;
};

constexpr auto kPrimitives = std::to_array<Primitive>({{"Z", "java/lang/Boolean"},
                                                       {"C", "java/lang/Character", 0, UINT16_MAX},
                                                       {"B", "java/lang/Byte", INT8_MIN, INT8_MAX},
                                                       {"S", "java/lang/Short", INT16_MIN, INT16_MAX},
                                                       {"I", "java/lang/Integer", INT32_MIN, INT32_MAX},
                                                       {"J", "java/lang/Long", INT64_MIN, INT64_MAX},
                                                       {"F", "java/lang/Float"},
                                                       {"D", "java/lang/Double"}});

// Pushes the typed value as the method's result. Each part returns false if the value does not fit.
class ResultWriter {
 public:
  ResultWriter(Assembler& code, Host& host, const Force::Result& result)
      : code_(code),
        host_(host),
        literal_(result.literal.value_or(wire::Expression{Literal::name, result.typed})),
        typed_(result.typed) {}

  bool push(const std::string& descriptor) {
    if (descriptor == "V") return typed_ == "void" || typed_.empty() || literal_.kind == Literal::null;
    if (descriptor.size() == 1)
      return push_primitive(*std::ranges::find(kPrimitives, descriptor, &Primitive::descriptor));
    if (literal_.kind == Literal::null) {
      code_.op(kAconstNull);
      return true;
    }
    const std::string type = Type::of(descriptor).name;
    const bool takes_any =
        type == "java/lang/Object" || type == "java/io/Serializable" || type == "java/lang/Comparable";
    if (const auto* box = std::ranges::find(kPrimitives, type, &Primitive::box); box != kPrimitives.end())
      return push_box(*box);
    if (takes_any && literal_.kind == Literal::truth) return push_box(kPrimitives[0]);
    if ((takes_any || type == "java/lang/Number") && literal_.kind <= Literal::real)
      return literal_.kind == Literal::real
                 ? push_box(kPrimitives[7])
                 : (!typed_.ends_with('L') && push_box(kPrimitives[4])) || push_box(kPrimitives[5]);
    if (takes_any || type == "java/lang/String" || type == "java/lang/CharSequence") {
      code_.push_string(modified_utf8(text()));
      return true;
    }
    return push_constant(type, descriptor);
  }

 private:
  [[nodiscard]] const std::string& text() const { return literal_.kind == Literal::text ? literal_.text : typed_; }

  bool push_primitive(const Primitive& type) {
    const std::string_view kind = type.descriptor;
    if (kind == "F" || kind == "D") {
      if (literal_.kind > Literal::real) return false;
      code_.push_double(json::parse(literal_.text).to_number<double>());
      if (kind == "F") code_.op(kD2f);
      return true;
    }
    std::optional<std::int64_t> value;
    if (kind == "Z") {
      if (literal_.kind == Literal::truth) value = literal_.text == "true" ? 1 : 0;
    } else if (kind == "C" && to_utf16(text()).size() == 1) {
      value = to_utf16(text())[0];
    } else if (literal_.kind == Literal::whole) {
      value = parse_number<std::int64_t>(literal_.text);
      if (value < type.least || value > type.most) return false;
    }
    if (!value) return false;
    code_.push_long(*value);
    if (kind != "J") code_.op(kL2i);
    return true;
  }

  bool push_box(const Primitive& type) {
    if (!push_primitive(type)) return false;
    code_.use_member(kInvokeStatic,
                     {std::string(type.box), "valueOf", fmt::format("({})L{};", type.descriptor, type.box)});
    return true;
  }

  bool push_constant(const std::string& type, const std::string& descriptor) {
    const std::string name(wire::simple_name(text()));
    const auto known = host_.known_class(type);
    if (!known)
      throw Failure(Exit::usage, binary_name(type) + " is not in use yet, so only null can be returned for it");
    if (!known || !known->constants || std::ranges::find(*known->constants, name) == known->constants->end())
      return false;
    code_.use_member(kGetStatic, {type, name, descriptor});
    return true;
  }

  Assembler& code_;
  Host& host_;
  wire::Expression literal_;
  const std::string& typed_;
};

class ForceAdvice : public Advice {
 public:
  ForceAdvice(Host& host, const OptionalCondition& condition, const Force& force)
      : host_(host), condition_(condition), force_(force) {}

  void prepare(Weaver& weaver) override {
    if (force_.result && weaver.file.name_of(weaver.method).starts_with('<'))
      throw Failure(Exit::usage, "a constructor or initialiser cannot return early", "--throw and --delay work there.");
    if (force_.result && force_.result->typed != "null" && weaver.file.name_of(weaver.method) == "valueOf" &&
        std::ranges::find(kPrimitives, weaver.file.name(), &Primitive::box) != kPrimitives.end())
      throw Failure(Exit::usage, "the forced result would itself be made by that method");
    if (force_.throws) thrown_ = weaver.keep(Type::of_class("java/lang/Throwable"));
  }

  void intervene(Weaver& weaver) override {
    Assembler& code = weaver.code;
    const std::vector<Named> arguments(weaver.parameters.begin() + (weaver.method.is(kStatic) ? 0 : 1),
                                       weaver.parameters.end());
    const SiteId site = host_.site(weaver.shape(Role::forced, arguments));
    weaver.guarded([&](Label skip, auto) {
      write_condition(weaver, host_, condition_, Scope::of_parameters(weaver, weaver.parameters), skip);
      weaver.call_bridge(host_, "", "isDelaying", "()Z");
      code.jump(kIfNe, skip);
      weaver.hit(host_, site, arguments);
      if (force_.throws) {
        code.use_class(kCheckCast, thrown_.type.name);
        code.op(kDup);
        code.store(thrown_);
      }
      code.jump(kIfNull, skip);
      if (force_.delay_millis > 0) {
        weaver.push_site(site);
        code.push_long(force_.delay_millis);
        weaver.call_bridge(host_, "", "delay", "(IIJ)V");
      }
      if (force_.result) return_early(weaver);
    });
    if (!force_.throws) return;
    const Label spared = code.label();
    code.load(thrown_);
    code.jump(kIfNull, spared);
    code.load(thrown_);
    code.op(kAthrow);
    code.bind(spared);
  }

 private:
  void return_early(Weaver& weaver) {
    const std::string result = result_descriptor(weaver.file.descriptor_of(weaver.method));
    if (!ResultWriter(weaver.code, host_, *force_.result).push(result)) {
      throw Failure(Exit::usage,
                    fmt::format("it returns {}, which '{}' is not", java_type(result), force_.result->typed),
                    "--return takes a number, true, false, text, an enum's constant, null, or void.");
    }
    weaver.return_now();
  }

  Host& host_;
  const OptionalCondition& condition_;
  const Force& force_;
  Local thrown_;
};

}  // namespace

std::unique_ptr<Advice> force_advice(Host& host, const OptionalCondition& condition, const Force& force) {
  return std::make_unique<ForceAdvice>(host, condition, force);
}

}  // namespace inject::weave
