#pragma once

#include <map>

#include "inspect/class_catalogue.hpp"
#include "jvm/class_hook.hpp"
#include "probes/weave/host.hpp"

namespace inject::agent {

// A look at the JVM's classes before any probe is set. It changes none, and holds them all while it lives.
// A class is known by its place in the catalogue.
class Survey {
 public:
  Survey(Session& session, const jvm::ClassLock& lock, jvm::ClassHook& hook);

  // Reads those that are not read yet, which links them. Those that the JVM withholds are added to `withheld`.
  void read(const std::vector<std::size_t>& classes);

  // Null if the JVM withholds it.
  const classfile::ClassFile* file(std::size_t index);

  // By internal name, in any loader.
  [[nodiscard]] std::vector<std::size_t> named(const std::string& name) const;
  [[nodiscard]] std::optional<std::size_t> index_of(jclass type) const;

  // With the class itself.
  [[nodiscard]] const std::vector<std::size_t>& subtypes(jclass type) const;

  // The nearest of the class and its superclasses that declares the method. The class must be linked.
  [[nodiscard]] std::optional<std::size_t> declarer(std::size_t index, const std::string& name,
                                                    const std::string& descriptor) const;

  // The classes that run the method for the loaded subtypes of that class.
  [[nodiscard]] std::vector<std::size_t> implementers(std::size_t index, const std::string& name,
                                                      const std::string& descriptor) const;

  // Those with that text in their constant pool.
  [[nodiscard]] std::vector<std::size_t> mentioning(std::vector<std::size_t> classes, std::string_view text) const;
  [[nodiscard]] std::vector<std::size_t> all() const;

  [[nodiscard]] std::optional<weave::KnownClass> known_class(const std::string& name) const;
  [[nodiscard]] std::optional<weave::KnownField> known_field(const std::string& class_name,
                                                             const std::string& name) const;

  const jvm::Jni& jni;
  ClassCatalogue catalogue;
  std::map<std::size_t, classfile::ClassFile> files;
  std::map<std::size_t, std::string> withheld;  // and why

 private:
  [[nodiscard]] jclass linked(const std::string& name) const;

  Session& session_;
  const jvm::ClassLock& lock_;
  jvm::ClassHook& hook_;
  mutable std::unordered_multimap<std::string_view, std::size_t> by_name_;  // filled when it is first needed
  mutable jvm::IdentityMap<std::vector<std::size_t>> subtypes_;
};

}  // namespace inject::agent
