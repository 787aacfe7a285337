#pragma once

#include <optional>
#include <string>
#include <vector>

#include "classfile/constant_pool.hpp"

// All that weaving needs from outside. Nothing in this folder touches a JVM.
namespace inject::weave {

// Code that has outlived its command holds an old generation, and so does nothing.
struct SiteId {
  std::int16_t generation = 0;
  std::int16_t slot = 0;
};

enum class Role { entered, returned, threw, line, written, read, forced, timed, traced, field };

// Values that are not the application's variables.
inline constexpr std::string_view kCarried = "@carried";  // what the site at the call's entry returned
inline constexpr std::string_view kNanos = "@nanos";
inline constexpr std::string_view kTree = "@tree";
inline constexpr std::string_view kOutcome = "@outcome";  // the result, the exception, or a field's new value
inline constexpr std::string_view kOld = "@old";
inline constexpr std::string_view kHolder = "@holder";

struct Shown {
  std::string name;
  std::string descriptor;

  auto operator<=>(const Shown&) const = default;  // NOLINT(modernize-use-nullptr): it has no 0
};

struct CallSite {
  classfile::Reference callee;
  int line = 0;

  auto operator<=>(const CallSite&) const = default;  // NOLINT(modernize-use-nullptr): it has no 0
};

// What a place in the code hands to the agent. Equal shapes are one site, whichever loader or version they are in.
struct SiteShape {
  Role role = Role::entered;
  classfile::Reference member;  // the method; for Role::field, the field
  std::string file{};
  int line = 0;
  std::vector<Shown> values{};
  std::vector<CallSite> calls{};  // of a traced method; or the watched field, as the code names it

  auto operator<=>(const SiteShape&) const = default;  // NOLINT(modernize-use-nullptr): it has no 0
};

struct KnownClass {
  bool is_general = false;  // Object, an interface or the like, which may turn out to be text or a number
  std::optional<std::vector<std::string>> constants{};  // of an enum
};

struct KnownField {
  bool exists = false;
  std::string descriptor{};           // empty if subclasses differ
  std::vector<std::string> others{};  // the names that there are, if it does not exist
};

class Host {
 public:
  virtual ~Host() = default;

  // The internal name of InjectAgent.java's class. The others add their suffix.
  [[nodiscard]] virtual const std::string& bridge() const = 0;

  // Throws Failure if there are too many.
  virtual SiteId site(SiteShape shape) = 0;

  // Nothing if the class is not loaded: what it has is then found out at run time.
  virtual std::optional<KnownClass> known_class(const std::string& name) = 0;

  // An instance field of the class, a superclass or a subclass.
  virtual std::optional<KnownField> known_field(const std::string& class_name, const std::string& name) = 0;
};

}  // namespace inject::weave
