#include "probes/method_selection.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "classfile/code.hpp"
#include "classfile/declarations.hpp"
#include "classfile/java_types.hpp"
#include "wire/java_names.hpp"

namespace inject::agent {
namespace {

using namespace classfile;

constexpr std::size_t kMostClasses = 5'000;
constexpr const char* kWaitHint =
    "A JVM loads a class when it is first used. To probe one that comes later, add --wait.";

bool is_bridge(const Member& method) { return method.is(kVolatile) && method.is(kSynthetic); }

bool is_for_implementing(const ClassFile& file, const Member& method) {
  return method.is(kAbstract) || ((file.access & kInterface) != 0 && !method.is(kStatic) && !method.is(kPrivate));
}

const Member* declared(const ClassFile& file, const std::string& name, const std::string& descriptor) {
  const auto found = std::ranges::find_if(file.methods, [&](const Member& method) {
    return file.pool.is(method.name, name) && file.pool.is(method.descriptor, descriptor);
  });
  return found == file.methods.end() ? nullptr : &*found;
}

// The class's own method that a bridge only passes the call on to; otherwise the method itself.
const Member* behind_bridge(const ClassFile& file, const Member& method) {
  const auto code = is_bridge(method) ? Code::of(file, method) : std::nullopt;
  for (const Instruction& instruction : code ? decode(*code) : std::vector<Instruction>{}) {
    if (!classfile::names_its_callee(instruction.opcode)) continue;
    const Reference callee = file.pool.reference(instruction.constant);
    const Member* own = callee.owner == file.name() ? declared(file, callee.name, callee.descriptor) : nullptr;
    if (own != nullptr && own->name == method.name && !own->is(kAbstract) && !own->is(kNative)) return own;
  }
  return &method;
}

// For each of the class's bootstrap methods, what it makes a lambda of.
std::vector<std::optional<Reference>> lambda_bodies(const ClassFile& file) {
  std::vector<std::optional<Reference>> bodies;
  const Attribute* table = file.find(file.attributes, "BootstrapMethods");
  if (table == nullptr) return bodies;
  const auto handled = [&](Index handle) {
    ByteReader contents = file.pool.contents(handle);
    contents.u1();
    return file.pool.reference(read_index(contents));
  };
  ByteReader reader = table->reader();
  for (std::size_t left = reader.u2(); left > 0; --left) {
    const bool makes_lambdas = handled(read_index(reader)).owner == "java/lang/invoke/LambdaMetafactory";
    std::vector<Index> arguments(reader.u2());
    for (Index& argument : arguments) argument = read_index(reader);
    bodies.push_back(makes_lambdas ? std::optional(handled(arguments.at(1))) : std::nullopt);
  }
  return bodies;
}

}  // namespace

std::string qualified_label(const ClassFile& file, const Member& method) {
  return binary_name(file.name()) + "." + method_label(file, method);
}

MethodSelection::MethodSelection(const json::object& request, Of what)
    : typed_(wire::text_at(request, "name")),
      name_(wire::TypedName::parse(typed_)),
      what_(what),
      may_wait_(wire::flag_at(request, "wait")),
      loaders_(request) {}

bool MethodSelection::is_broad() const { return contains(typed_, "*") || (members_ == 0 && !name_.line); }

std::vector<std::size_t> MethodSelection::select_named(Survey& survey) {
  const wire::ClassQuery& query = name_.query;
  // Cart.* means Cart's methods rather than its nested classes, and Outer.Inner a class rather than a method.
  const bool may_be_method = query.most_members > 0 && query.segments.size() > 1;
  const char initial = query.segments.back()[0];
  const bool looks_like_class = (initial >= 'A' && initial <= 'Z') || name_.line;
  members_ = query.fewest_members > 0 || (may_be_method && !looks_like_class) ? 1 : 0;
  wire::ClassQuery likeliest = query;
  likeliest.fewest_members = likeliest.most_members = members_;
  for (const wire::ClassQuery& each : {likeliest, query}) {
    try {
      auto [indices, members] = each.select(survey.catalogue.names());
      members_ = members;
      return std::move(indices);
    } catch (const Failure& failure) {
      if (may_wait_) break;
      if (each.most_members == query.most_members && each.fewest_members == query.fewest_members)
        throw Failure(failure.code(), failure.what(), kWaitHint);
    }
  }
  return {};
}

void MethodSelection::survey(Survey& survey) {
  ClassCatalogue& catalogue = survey.catalogue;
  std::vector<std::size_t> classes = select_named(survey);
  is_pattern_ = classes.empty() || name_.query.has_wildcard(members_);
  // What is in a package cannot be told from a class's members until a class has come.
  if (classes.empty() && name_.query.fewest_members == 0 && name_.query.segments.size() > 1) {
    const std::string& owner = name_.query.segments[name_.query.segments.size() - 2];
    if (owner == lower_case(owner) && !contains(owner, "*")) members_ = 0;
  }
  std::vector<std::string> names;
  loaders_.learn(survey);
  classes = loaders_.allowed(survey, std::move(classes));
  for (const std::size_t index : classes) names.push_back(catalogue.names()[index]);
  name_.query.require_one_meaning(members_, names);
  for (const std::string& name : names)
    named_.emplace(what_ == Of::line && members_ == 0 ? wire::outermost(name) : name);
  if (what_ == Of::line && name_.query.with_nested) add_files_other_classes(survey);

  if (!is_pattern_)
    classes = loaders_.allowed(survey, catalogue.find([&](const std::string& name) { return is_named(name); }));
  std::erase_if(classes, [&](std::size_t index) {
    const std::string& name = catalogue.names()[index];
    return (is_pattern_ || name_.line) && (wire::is_hidden_class(name) || name.starts_with("java.lang.InjectAgent") ||
                                           name.starts_with("inject.agent."));
  });
  if (const auto method = name_.method(members_); is_pattern_ && method && !contains(*method, "*") && *method != "new")
    classes = survey.mentioning(std::move(classes), as_utf8_constant(*method));
  if (classes.size() > kMostClasses) {
    throw Failure(Exit::usage,
                  fmt::format("'{}' fits {} classes, past the limit of {}", typed_, classes.size(), kMostClasses),
                  "Give more of the name.");
  }
  survey.read(classes);
  if (is_pattern_ || what_ == Of::line) return;
  for (const std::size_t index : classes) find_implementations(survey, index);
}

// A source file may hold several top-level classes.
void MethodSelection::add_files_other_classes(Survey& survey) {
  const ClassCatalogue& catalogue = survey.catalogue;
  for (const std::string& own : std::set(named_)) {
    const std::size_t package = own.rfind('.') + 1;
    const auto is_beside = [&](const std::string& name) {
      return name.rfind('.') + 1 == package && name.starts_with(own.substr(0, package));
    };
    for (const std::size_t index : catalogue.find(is_beside)) {
      jvm::JvmtiArray<char> file(catalogue.jvmti.get());
      catalogue.jvmti->GetSourceFileName(catalogue.type(index), &file.elements);
      if (file.text().starts_with(own.substr(package) + ".")) named_.emplace(wire::outermost(catalogue.names()[index]));
    }
  }
}

void MethodSelection::note_overrides(Survey& survey, std::size_t index, const Member& method) {
  const ClassFile& file = *survey.file(index);
  const bool is_virtual = (method.access & (kStatic | kPrivate | kFinal)) == 0 && (file.access & kFinal) == 0 &&
                          !file.name_of(method).starts_with('<');
  if (!is_virtual || members_ == 0 || is_bridge(method)) return;
  for (const std::size_t each : survey.implementers(index, file.name_of(method), file.descriptor_of(method))) {
    if (each != index && survey.catalogue.jvmti.is_linked(survey.catalogue.type(each)))
      unreachable[survey.catalogue.names()[each] + "." + method_label(file, method)] =
          "it overrides the method that was named";
  }
}

void MethodSelection::find_implementations(Survey& survey, std::size_t index) {
  const ClassFile* file = survey.file(index);
  if (file == nullptr) return;
  const bool is_interface = (file->access & kInterface) != 0;
  std::vector<std::size_t> classes;
  bool may_be_lambda = false;
  for (const Member& method : file->methods) {
    if (!name_.selects(*file, method, members_)) continue;
    if (!is_for_implementing(*file, method)) {
      note_overrides(survey, index, method);
      continue;
    }
    may_be_lambda = may_be_lambda || (is_interface && method.is(kAbstract));
    inherited_.emplace(file->name_of(method), file->descriptor_of(method));
    for (const std::size_t each : survey.implementers(index, file->name_of(method), file->descriptor_of(method))) {
      const std::string& name = survey.catalogue.names()[each];
      if (contains(name, "$$Lambda")) continue;
      implementers_.insert(name);
      classes.push_back(each);
    }
  }
  if (inherited_.empty()) return;
  roots_.emplace_back(survey.jni.env(), survey.catalogue.type(index), jvm::KeptRef::weak);
  if (may_be_lambda) {
    const std::vector<std::size_t> hosts = survey.mentioning(survey.all(), "LambdaMetafactory");
    for (const std::size_t each : survey.subtypes(survey.catalogue.type(index))) {
      if (const jvm::LocalFrame frame(survey.jni); survey.jni->GetSuperclass(survey.catalogue.type(each)) != nullptr)
        continue;
      const std::string ending = ")" + survey.catalogue.jvmti.signature(survey.catalogue.type(each));
      lambda_types_.insert(ending);
      std::ranges::copy(survey.mentioning(hosts, ending), std::back_inserter(classes));
    }
  }
  survey.read(classes);
}

bool MethodSelection::is_named(const std::string& name) const {
  const bool with_nested = what_ == Of::line && members_ == 0;
  if (!is_pattern_) return named_.contains(with_nested ? std::string(wire::outermost(name)) : name);
  return name_.query.fits(name, members_) || (with_nested && name_.query.fits(wire::outermost(name), members_));
}

bool MethodSelection::may_include(const jvm::ClassBytes& passing, const std::string& name) const {
  const auto is_mentioned = [&](const auto& method) { return contains(passing.bytes, method.first); };
  return is_named(name) ? loaders_.allows(passing.jni, passing.jvmti, passing.loader)
                        : std::ranges::any_of(inherited_, is_mentioned);
}

bool MethodSelection::is_worth_reading(JNIEnv* jni, const jvm::Jvmti& jvmti, jclass type,
                                       const std::string& name) const {
  return implementers_.contains(name) || (is_named(name) && loaders_.allows(jni, jvmti.get(), jvmti.loader(type)));
}

bool MethodSelection::is_tentative(const Reference& method) const {
  const auto found = tentative_.find(binary_name(method.owner));
  return found != tentative_.end() && found->second.contains(method.name);
}

bool MethodSelection::confirm(JNIEnv* jni, jclass type, const std::string& name) {
  if (!inherited_.empty() && is_named(name)) roots_.emplace_back(jni, type, jvm::KeptRef::weak);
  const auto is_its_root = [&](const jvm::KeptRef& root) { return is_below(jni, type, root); };
  if (std::ranges::none_of(roots_, is_its_root)) return false;
  tentative_.erase(name);
  return implementers_.insert(name).second;
}

void MethodSelection::add_named_methods(const ClassFile& file, bool is_new, std::set<const Member*>& found) {
  // Only now can a name that was waited for be checked, and its implementations be looked for.
  if (is_new && what_ == Of::methods && !name_.query.has_wildcard(members_)) {
    const auto is_selected = [&](const Member& method) { return name_.selects(file, method, members_); };
    if (std::ranges::none_of(file.methods, is_selected))
      unreachable[typed_] = binary_name(file.name()) + " has no such method";
    for (const Member& method : file.methods) {
      if (!is_for_implementing(file, method) || !is_selected(method)) continue;
      inherited_.emplace(file.name_of(method), file.descriptor_of(method));
      lambda_types_.insert(")L" + file.name() + ";");
    }
  }
  for (const Member& method : file.methods) {
    const bool is_initialiser =
        file.pool.is(method.name, "<clinit>") && name_.method(members_) != "<clinit>" && what_ != Of::line;
    if (is_bridge(method) || is_initialiser || method.is(kAbstract) || !name_.selects(file, method, members_)) continue;
    if (method.is(kNative)) {
      unreachable[qualified_label(file, method)] = "it is native, so it has no bytecode";
    } else {
      found.insert(&method);
    }
  }
}

void MethodSelection::add_implementations(const ClassFile& file, bool is_new, std::set<const Member*>& found) {
  const std::string name = binary_name(file.name());
  const bool is_known = implementers_.contains(name);
  // A class is loaded before its supertypes are, so a new one may be an implementation if it has any.
  const bool may_be_one =
      is_new && (!file.interfaces.empty() ||
                 (file.super_class != Index::none && file.pool.class_name(file.super_class) != "java/lang/Object"));
  for (const auto& [method_name, descriptor] : inherited_) {
    const Member* method = is_known || may_be_one ? declared(file, method_name, descriptor) : nullptr;
    if (method == nullptr || method->is(kAbstract) || method->is(kStatic) || method->is(kPrivate)) continue;
    if (method->is(kNative)) {
      if (is_known) unreachable[qualified_label(file, *method)] = "it is native, so it has no bytecode";
      continue;
    }
    if (found.insert(behind_bridge(file, *method)).second && !is_known) tentative_[name].insert(method_name);
  }
}

void MethodSelection::add_lambdas(const ClassFile& file, std::set<const Member*>& found) {
  const auto bodies = lambda_types_.empty() ? std::vector<std::optional<Reference>>{} : lambda_bodies(file);
  for (const Member& method : bodies.empty() ? std::span<const Member>{} : std::span(file.methods)) {
    const auto code = Code::of(file, method);
    for (const Instruction& instruction : code ? decode(*code) : std::vector<Instruction>{}) {
      if (instruction.opcode != kInvokeDynamic) continue;
      const Reference made = file.pool.reference(instruction.constant);
      const auto& body = bodies.at(file.pool.contents(instruction.constant).u2());
      const auto is_made = [&](const auto& inherited) { return inherited.first == made.name; };
      if (!body || !lambda_types_.contains(")" + result_descriptor(made.descriptor)) ||
          std::ranges::none_of(inherited_, is_made))
        continue;
      const Member* own = body->owner == file.name() ? declared(file, body->name, body->descriptor) : nullptr;
      if (own != nullptr && own->is(kSynthetic)) {
        found.insert(own);
      } else {
        unreachable[fmt::format("{}::{} in {}", binary_name(body->owner), valid_utf8(body->name),
                                binary_name(file.name()))] =
            "a method reference's class has no bytecode that can be changed; probe the method that it refers to";
      }
    }
  }
}

std::set<const Member*> MethodSelection::methods(const ClassFile& file, bool is_new) {
  std::set<const Member*> found;
  if (is_named(binary_name(file.name()))) add_named_methods(file, is_new, found);
  add_implementations(file, is_new, found);
  add_lambdas(file, found);
  return found;
}

Failure MethodSelection::no_such_line(Survey& survey) const {
  std::set<int> lines;
  for (const auto& [index, file] : survey.files) {
    for (const Member& method : file.methods) {
      const auto code = Code::of(file, method);
      for (const Line& line : code ? lines_of(file, *code) : std::vector<Line>{}) lines.insert(line.number);
    }
  }
  if (lines.empty())
    return {Exit::not_found, fmt::format("the class of '{}' has no line numbers", typed_),
            "It was compiled with -g:none, or has no code. Use watch."};
  const int wanted = name_.line.value_or(0);
  if (lines.contains(wanted))
    return {Exit::not_found, fmt::format("line {} is not in the method that '{}' names", wanted, typed_)};
  std::vector<std::string> nearby;
  const auto after = lines.upper_bound(wanted);
  if (after != lines.begin()) nearby.push_back(std::to_string(*std::prev(after)));
  if (after != lines.end()) nearby.push_back(std::to_string(*after));
  return {Exit::not_found,
          fmt::format("there is no code at '{}'; the nearest {} {}", typed_,
                      nearby.size() == 1 ? "line with code is" : "lines with code are", join(nearby, " and ")),
          "If the line is in a nested class that is not loaded yet, add --wait."};
}

Failure MethodSelection::no_such_method(Survey& survey) const {
  const std::string wanted = name_.method(members_).value_or("");
  std::vector<std::string> names;
  std::set<std::string> overloads;
  for (const auto& [index, file] : survey.files) {
    for (const Member& method : file.methods) {
      names.push_back(valid_utf8(file.name_of(method)));
      if (names.back() == wanted && !is_bridge(method)) overloads.insert(method_label(file, method));
    }
    const jvm::LocalFrame frame(survey.jni, 128);
    for (jclass super = survey.catalogue.type(index);
         overloads.empty() && (super = survey.jni->GetSuperclass(super)) != nullptr;) {
      const auto inherited = survey.catalogue.jvmti.is_linked(super) ? survey.catalogue.jvmti.methods(super)
                                                                     : std::vector<jvm::MethodFacts>{};
      if (std::ranges::find(inherited, wanted, &jvm::MethodFacts::name) == inherited.end() || is_pattern_) continue;
      const std::string owner = survey.catalogue.jvmti.name(super);
      return {Exit::not_found, fmt::format("{} only inherits {} from {}", binary_name(file.name()), wanted, owner),
              fmt::format("Probe {}.{}.", owner, wanted)};
    }
  }
  const auto meant = nearest(wanted, names);
  return {Exit::not_found,
          fmt::format("no method fits '{}'{}", typed_,
                      !overloads.empty() ? "; there are: " + join(std::vector(overloads.begin(), overloads.end()), ", ")
                                         : did_you_mean(meant)),
          is_pattern_ ? "A wildcard in the class's name does not lead to implementations."
                      : "List a class's methods with: inject-agent PID class CLASS"};
}

void MethodSelection::explain_nothing_found(Survey& survey) const {
  const bool may_come = is_pattern_ || !inherited_.empty() || what_ == Of::line || survey.files.empty();
  if (may_wait_ && may_come) return;
  if (!inherited_.empty())
    throw Failure(Exit::not_found, fmt::format("no loaded class implements '{}'", typed_), kWaitHint);
  if (loaders_.is_given() && named_.empty())
    throw Failure(Exit::not_found, "no class by that name has such a loader",
                  "List the loaders with: inject-agent PID classes --loaders");
  throw what_ == Of::line ? no_such_line(survey) : no_such_method(survey);
}

}  // namespace inject::agent
