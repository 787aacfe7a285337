#include "probes/probe.hpp"

#include "classfile/java_types.hpp"
#include "probes/bridge.hpp"

namespace inject::agent {
namespace {

weave::OptionalCondition condition_in(const json::object& request) {
  const json::value* encoded = request.if_contains("condition");
  return encoded == nullptr ? std::nullopt : std::optional(wire::Condition::decode(*encoded));
}

jvm::Monitor* lasting_probe_lock = nullptr;

}  // namespace

jvm::Monitor& probe_lock() { return *lasting_probe_lock; }

void create_probe_lock(const jvm::Jvmti& lasting) { lasting_probe_lock = new jvm::Monitor(lasting); }

Probe::Probe(Session& session, Selection& selected)
    : selection(selected), condition(condition_in(session.request())), wanted_hits(wanted_count(session.request())) {}

const std::string& Probe::bridge() const { return bridge_name(); }

weave::SiteId Probe::site(weave::SiteShape shape) {
  const auto [entry, is_new] = sites_.try_emplace(std::move(shape));
  if (!is_new) return entry->second->id();
  try {
    entry->second = make_site(entry->first);
    entry->second->enlist(generation_);
  } catch (...) {
    sites_.erase(entry);
    throw;
  }
  if (is_open_) open_gate(*entry->second);
  return entry->second->id();
}

std::optional<weave::KnownClass> Probe::known_class(const std::string& name) {
  if (survey_ != nullptr && !known_classes_.contains(name)) known_classes_[name] = survey_->known_class(name);
  return known_classes_[name];
}

std::optional<weave::KnownField> Probe::known_field(const std::string& class_name, const std::string& name) {
  const std::pair key{class_name, name};
  if (survey_ != nullptr && !known_fields_.contains(key) &&
      !(known_fields_[key] = survey_->known_field(class_name, name))) {
    note(classfile::binary_name(class_name) + "." + name,
         "its class is not in use yet, so this could not be checked; the condition is false where there is no such "
         "field");
  }
  return known_fields_[key];
}

void Probe::give_up(Site& site) noexcept {
  if (site.shape.role != weave::Role::timed) site.add_to_count(1);
}

void Probe::open_gate(const Site& site) const {
  if (!selection.is_tentative(site.shape.member))
    site.change_gate(Gate::off, site.shape.role == weave::Role::timed ? Gate::timing : Gate::open);
}

void Probe::open_gates() {
  is_open_ = true;
  for (const auto& [shape, site] : sites_) open_gate(*site);
}

void Probe::close_gates() {
  is_open_ = false;
  for (const auto& [shape, site] : sites_) site->set_gate(Gate::off);
}

std::vector<Site*> Probe::sites() const {
  const std::scoped_lock held(probe_lock());
  std::vector<Site*> all;
  for (const auto& [shape, site] : sites_) all.push_back(site.get());
  return all;
}

std::int64_t Probe::dropped() const {
  std::int64_t count = 0;
  for (const Site* site : sites()) count += site->count();
  return count;
}

void Probe::retire_sites(const jvm::Jni& jni) noexcept {
  for (const auto& [shape, site] : sites_) site->retire();
  try {
    std::vector<weave::SiteId> fields;
    for (const auto& [shape, site] : sites_) {
      if (shape.role == weave::Role::field) fields.push_back(site->id());
    }
    clear_bridge(jni, generation_, fields);
  } catch (const std::exception&) {  // the JVM is out of memory, or shutting down
  }
}

void Probe::note(const std::string& subject, const std::string& why) {
  if (noted_.insert(subject).second) notes_.emplace_back(subject, why);
}

}  // namespace inject::agent
