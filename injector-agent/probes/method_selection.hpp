#pragma once

#include "probes/loader_filter.hpp"
#include "probes/selection.hpp"
#include "wire/typed_name.hpp"

namespace inject::agent {

// The methods that a typed name means, with the implementations of those that are abstract or in an interface.
class MethodSelection : public Selection {
 public:
  enum class Of { methods, line };

  // From the request's "name", "loader" and "wait".
  explicit MethodSelection(const json::object& request, Of what = Of::methods);

  void survey(Survey& survey) override;
  void explain_nothing_found(Survey& survey) const override;
  [[nodiscard]] bool may_include(const jvm::ClassBytes& passing, const std::string& name) const override;
  std::set<const classfile::Member*> methods(const classfile::ClassFile& file, bool is_new) override;
  [[nodiscard]] bool is_tentative(const classfile::Reference& method) const override;
  bool confirm(JNIEnv* jni, jclass type, const std::string& name) override;
  [[nodiscard]] bool is_worth_reading(JNIEnv* jni, const jvm::Jvmti& jvmti, jclass type,
                                      const std::string& name) const override;

  [[nodiscard]] const wire::TypedName& name() const { return name_; }

  [[nodiscard]] bool has_implementations() const { return !inherited_.empty(); }

  // Whether it has a '*', or names a whole class.
  [[nodiscard]] bool is_broad() const;

 private:
  std::vector<std::size_t> select_named(Survey& survey);
  void find_implementations(Survey& survey, std::size_t index);
  [[nodiscard]] bool is_named(const std::string& name) const;
  void add_files_other_classes(Survey& survey);
  void note_overrides(Survey& survey, std::size_t index, const classfile::Member& method);
  void add_named_methods(const classfile::ClassFile& file, bool is_new, std::set<const classfile::Member*>& found);
  void add_implementations(const classfile::ClassFile& file, bool is_new, std::set<const classfile::Member*>& found);
  void add_lambdas(const classfile::ClassFile& file, std::set<const classfile::Member*>& found);
  [[nodiscard]] Failure no_such_line(Survey& survey) const;
  [[nodiscard]] Failure no_such_method(Survey& survey) const;

  std::string typed_;
  wire::TypedName name_;
  Of what_;
  bool may_wait_;
  std::size_t members_ = 0;
  bool is_pattern_ = false;      // later classes are matched against the name, not against those that it first meant
  std::set<std::string> named_;  // for a line, their outermost classes
  LoaderFilter loaders_;

  // The abstract and interface methods, and what is known to implement them.
  std::set<std::pair<std::string, std::string>> inherited_;  // names and descriptors
  std::vector<jvm::KeptRef> roots_;
  std::set<std::string> implementers_;
  std::set<std::string> lambda_types_;                      // as the ends of descriptors
  std::map<std::string, std::set<std::string>> tentative_;  // the names of methods, by class
};

}  // namespace inject::agent
