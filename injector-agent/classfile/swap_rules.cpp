#include "classfile/swap_rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "classfile/declarations.hpp"
#include "classfile/java_types.hpp"

namespace inject::classfile {
namespace {

using Texts = std::vector<std::string>;

// The JVM ignores these attributes in a class file that is older than their feature.
constexpr int kNestsFrom = 55;
constexpr int kRecordsFrom = 60;
constexpr int kSealedFrom = 61;

// The flags that the JVM keeps of each.
constexpr unsigned kClassFlags = 0x7631;
constexpr unsigned kFieldFlags = 0x50DF;
constexpr unsigned kMethodFlags = 0x1DFF & ~unsigned{kNative};  // a method may become native, or stop being so

std::string quoted_list(const Texts& names) {
  return names.empty() ? "none" : fmt::format("`{}`", fmt::join(names, "`, `"));
}

Texts readable(Texts internal_names) {
  for (std::string& name : internal_names) name = binary_name(name);
  return internal_names;
}

class RuleChecker {
 public:
  RuleChecker(const ClassFile& before, const ClassFile& after, const SwapRules& rules)
      : before_(before), after_(after), rules_(rules) {}

  Texts check() && {
    compare("superclass", [](const ClassFile& file) {
      return readable(file.super_class == Index::none ? Texts{} : Texts{file.pool.class_name(file.super_class)});
    });
    compare("interfaces, or their order,", [](const ClassFile& file) {
      Texts names;
      for (const Index each : file.interfaces) names.push_back(file.pool.class_name(each));
      return readable(names);
    });
    compare_modifiers("the class", before_.access, after_.access, kClassFlags, Declared::type);
    check_nest_and_kin();
    check_fields();
    check_methods();
    return std::move(refusals_);
  }

 private:
  template <class... Values>
  void refuse(fmt::format_string<Values...> format, Values&&... values) {
    refusals_.push_back(fmt::format(format, std::forward<Values>(values)...));
  }

  template <class Read>
  void compare(std::string_view what, Read read) {
    const Texts old_names = read(before_);
    const Texts new_names = read(after_);
    if (old_names != new_names)
      refuse("changes its {} from {} to {}", what, quoted_list(old_names), quoted_list(new_names));
  }

  void compare_modifiers(std::string_view subject, std::uint16_t old_access, std::uint16_t new_access, unsigned mask,
                         Declared what) {
    if (((old_access ^ new_access) & mask) == 0) return;
    const auto shown = [&](std::uint16_t access) {
      return java_modifiers(access, what).empty() ? "none" : java_modifiers(access, what);
    };
    if (shown(old_access) != shown(new_access))
      return refuse("changes the modifiers of {} from {} to {}", subject, shown(old_access), shown(new_access));
    refuse("changes the flags of {} from {:#06x} to {:#06x}", subject, old_access, new_access);
  }

  // Says what came and went in a list whose order does not matter.
  void compare_set(std::string_view attribute, int from_version, std::string_view what) {
    const auto read = [&](const ClassFile& file) {
      const Texts names =
          file.major_version >= from_version ? readable(file.classes_in(file.attributes, attribute)) : Texts{};
      return std::set(names.begin(), names.end());
    };
    const auto old_names = read(before_);
    const auto new_names = read(after_);
    for (const std::string& name : new_names) {
      if (!old_names.contains(name)) refuse("adds `{}` to its {}", name, what);
    }
    for (const std::string& name : old_names) {
      if (!new_names.contains(name)) refuse("removes `{}` from its {}", name, what);
    }
  }

  void check_nest_and_kin() {
    compare("nest host", [](const ClassFile& file) {
      const Attribute* host = file.major_version >= kNestsFrom ? file.find(file.attributes, "NestHost") : nullptr;
      return readable(host == nullptr ? Texts{} : Texts{file.pool.class_name(Index{host->reader().u2()})});
    });
    compare_set("NestMembers", kNestsFrom, "nest members, which are its inner and anonymous classes");
    compare_set("PermittedSubclasses", kSealedFrom, "permitted subclasses");
    compare("record components", [](const ClassFile& file) {
      Texts components;
      if (file.major_version < kRecordsFrom) return components;
      for (const auto& [name, descriptor] : record_components(file))
        components.push_back(java_type(descriptor, Names::qualified) + " " + valid_utf8(name));
      return components;
    });
  }

  void check_fields() {
    const std::size_t refused_before = refusals_.size();
    std::map<std::string, const Member*> old_fields;
    for (const Member& field : before_.fields) old_fields.emplace(before_.name_of(field), &field);
    for (const Member& field : after_.fields) {
      const std::string name = valid_utf8(after_.name_of(field));
      const auto old = old_fields.extract(after_.name_of(field));
      if (!old) {
        refuse("adds field `{}`{}", name,
               name == "$assertionsDisabled" ? ", which a first assert statement brings" : "");
      } else if (before_.descriptor_of(*old.mapped()) != after_.descriptor_of(field)) {
        refuse("changes the type of field `{}` from {} to {}", name,
               java_type(before_.descriptor_of(*old.mapped()), Names::qualified),
               java_type(after_.descriptor_of(field), Names::qualified));
      } else {
        compare_modifiers("field `" + name + "`", old.mapped()->access, field.access, kFieldFlags, Declared::field);
      }
    }
    for (const auto& [name, field] : old_fields) refuse("removes field `{}`", valid_utf8(name));
    const auto same = [&](const Member& old, const Member& field) {
      return before_.key_of(old) == after_.key_of(field);
    };
    if (std::ranges::equal(before_.fields, after_.fields, same)) {
      // Obfuscated classes may have several fields of one name, which the search by name above took for changes.
      if (std::ranges::equal(before_.fields, after_.fields, {}, &Member::access, &Member::access))
        refusals_.resize(refused_before);
    } else if (refusals_.size() == refused_before) {
      refuse("changes the order of its fields");
    }
  }

  void check_presence(const ClassFile& file, const Member& method, bool added) {
    const bool of_allowed_kind = method.is(kPrivate) && (method.is(kStatic) || method.is(kFinal));
    if (of_allowed_kind && rules_.private_methods_may_change) return;
    const char* verb = added ? "adds" : "removes";
    const char* rule =
        of_allowed_kind ? "which this JVM does not allow without -XX:+AllowRedefinitionToAddDeleteMethods"
        : rules_.private_methods_may_change ? "which this JVM allows only for one that is private, and static or final"
                                            : "which this JVM does not allow";
    // javac names a lambda's body lambda$METHOD$N.
    const std::string name = valid_utf8(file.name_of(method));
    const auto parts = split(name, "$");
    if (method.is(kSynthetic) && parts.size() == 3 && parts[0] == "lambda") {
      refuse("the {} lambda in `{}()` {} a method, {}", added ? "new" : "old", parts[1], verb, rule);
    } else if (method.is(kSynthetic) && name.starts_with("access$")) {
      refuse("an inner class's use of a private member {} method `{}`, {}", verb, name, rule);
    } else {
      refuse("{} method `{}`, {}", verb, method_label(file, method), rule);
    }
  }

  void check_methods() {
    MembersByKey old_methods = by_key(before_, before_.methods);
    for (const Member& method : after_.methods) {
      const auto old = old_methods.extract(after_.key_of(method));
      if (!old) {
        check_presence(after_, method, true);
      } else if (!after_.pool.is(method.name, "<clinit>")) {  // the JVM resets its flags
        compare_modifiers("method `" + method_label(after_, method) + "`", old.mapped()->access, method.access,
                          kMethodFlags, Declared::method);
      }
    }
    for (const auto& [key, method] : old_methods) check_presence(before_, *method, false);
  }

  const ClassFile& before_;
  const ClassFile& after_;
  const SwapRules& rules_;
  Texts refusals_;
};

}  // namespace

std::optional<std::string> version_problem(const ClassFile& file, const SwapRules& rules) {
  const int release = release_of_version(file.major_version);
  if (release <= rules.release) return std::nullopt;
  return fmt::format("is compiled for Java {}, and the JVM is Java {}: compile it with --release {}", release,
                     rules.release, rules.release);
}

std::vector<std::string> swap_refusals(const ClassFile& before, const ClassFile& after, const SwapRules& rules) {
  if (auto problem = version_problem(after, rules)) return {std::move(*problem)};
  return RuleChecker(before, after, rules).check();
}

}  // namespace inject::classfile
