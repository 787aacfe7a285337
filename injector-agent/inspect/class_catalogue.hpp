#pragma once

#include <functional>
#include <map>
#include <vector>

#include "jvm/objects.hpp"
#include "session/session.hpp"
#include "wire/class_query.hpp"
#include "wire/class_table.hpp"

namespace inject::agent {

// The class of the loaders in which a swap tries classes out. What they define is not listed.
inline constexpr std::string_view kSandboxLoader = "inject.agent.Sandbox";

// The JVM's classes at one moment, and a table of those that a command has picked. All are held while it lives.
class ClassCatalogue {
 public:
  explicit ClassCatalogue(Session& session);

  // Picks what the request's "query" selects, or its "names" exactly, within its "loader" if it has one.
  // With "unique", a name that fits different classes is refused.
  void pick_requested();
  // Returns its place in the table.
  std::size_t pick(jclass type);
  void send_table();

  // Of all the classes, by binary name.
  [[nodiscard]] std::vector<std::size_t> find(const std::function<bool(const std::string& name)>& wanted) const;
  const std::vector<std::size_t>& in_package_of(const std::string& name);
  [[nodiscard]] jclass type(std::size_t index) const { return types_[index]; }
  [[nodiscard]] const std::vector<jclass>& types() const { return types_; }
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  wire::LoadedClass describe(std::size_t index);

  [[nodiscard]] bool in_requested_loader(const wire::LoadedClass& entry) const;
  [[nodiscard]] jobject protection_domain(jclass type) const;
  std::uint32_t loader_number(jobject loader, int depth = 0);
  std::string url_text(jobject url);

  jvm::Jvmti jvmti;
  jvm::ObjectReader objects;
  wire::ClassTable table;
  std::vector<jclass> picked;  // beside table.classes

 private:
  void forget_sandboxed_classes();
  void pick(const std::vector<std::size_t>& indices);
  std::string loader_label(jobject loader);
  std::uint32_t origin_number(jclass type);

  Session& session_;
  const jvm::Jni& jni_;
  jvm::LocalFrame frame_;
  jclass class_type_;
  std::vector<jclass> types_;
  std::vector<std::string> names_;
  std::map<std::string, std::vector<std::size_t>> packages_;  // those that were asked for
  jvm::IdentityMap<std::uint32_t> loader_numbers_;
  jvm::IdentityMap<std::string> sources_;
  jvm::IdentityMap<std::string> modules_;
  std::map<std::pair<const std::string*, const std::string*>, std::uint32_t> origin_numbers_;
  jfieldID module_field_ = nullptr;
  jfieldID domain_field_ = nullptr;
  jmethodID domain_method_ = nullptr;
};

void list_classes(Session& session);

}  // namespace inject::agent
