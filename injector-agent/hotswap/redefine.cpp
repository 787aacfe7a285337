#include "hotswap/redefine.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "classfile/differences.hpp"
#include "classfile/java_types.hpp"
#include "classfile/swap_rules.hpp"
#include "hotswap/loaders.hpp"
#include "hotswap/sandbox.hpp"
#include "hotswap/swap_batch.hpp"

namespace inject::agent {
namespace {

using classfile::ClassFile;
using Files = std::vector<const ClassFile*>;

bool is_same_class(const std::string& bytes, const ClassFile& file) {
  try {
    const ClassFile other = ClassFile::parse(bytes);
    return classfile::swap_refusals(other, file, {INT_MAX, false}).empty() &&
           classfile::differences(other, file).none();
  } catch (const Failure&) {
    return false;
  }
}

// A class of the set that the JVM has not loaded.
struct Newcomer {
  jclass neighbour = nullptr;
  std::optional<std::string> on_disk;
};

class Redefinition {
 public:
  Redefinition(Session& session, const jvm::ClassLock& lock, const std::vector<ClassFile>& files)
      : session_(session),
        jni_(session.jni()),
        catalogue_(session),
        frame_(jni_, static_cast<jint>(8 * files.size()) + 32),
        store_(lock, jni_),
        batch_(lock, catalogue_, store_, SwapBatch::Direction::swap) {
    catalogue_.pick_requested();
    std::multimap<std::string, std::size_t> loaded;
    for (const wire::LoadedClass& entry : catalogue_.table.classes) loaded.emplace(entry.name, loaded.size());
    for (const ClassFile& file : files) {
      session.check_wanted();
      const std::string name = classfile::binary_name(file.name());
      if (loaded.count(name) > 1)
        throw Failure(Exit::usage, "several loaders define " + name, "Choose one with --loader.");
      if (const auto found = loaded.find(name); found != loaded.end()) {
        batch_.add(found->second, file);
      } else if (!add_newcomer(name, file)) {
        continue;
      }
      all_.push_back(&file);
    }
  }

  // Tries everything that can be tried without changing anything. False if the set is refused.
  bool rehearse() {
    for (const auto& [loader, files] : newcomers_by_loader()) {
      if (const auto complaint = try_in_sandbox(jni_, loader_of(newcomers_.at(files[0]).neighbour), files).complaint)
        return refuse("", "", *complaint);
    }
    const auto refusal = batch_.rehearse();
    if (!refusal) return true;
    const Trial trial = trial_behind(*refusal);
    // The verifier may have failed only for want of a class that is yet to be defined.
    if (refusal->error == JVMTI_ERROR_FAILS_VERIFICATION && !newcomers_.empty() && trial.passed) return true;
    return refuse(*refusal, trial.complaint);
  }

  // Whether verifying has made the JVM load the old version of a newcomer.
  bool is_outdated() {
    ClassCatalogue now(session_);
    now.pick_requested();
    return now.picked.size() != catalogue_.picked.size();
  }

  void report_newcomers() {
    for (const auto& [file, newcomer] : newcomers_) report(*file, newcomer);
  }

  void apply() {
    const std::string user = wire::text_at(session_.request(), "user");
    for (const auto& [loader, files] : newcomers_by_loader()) {
      for (const ClassFile* file : supertypes_first(files)) define(*file, user);
    }
    if (const auto refusal = batch_.apply(user)) refuse(*refusal, trial_behind(*refusal).complaint);
  }

 private:
  [[nodiscard]] jobject loader_of(jclass type) const { return catalogue_.jvmti.loader(type); }

  std::string loader_label(jclass type) {
    return catalogue_.table.loaders[catalogue_.loader_number(loader_of(type))].label;
  }

  // False if its loader would load that very class anyway.
  bool add_newcomer(const std::string& name, const ClassFile& file) {
    Newcomer newcomer{find_neighbour(catalogue_, name), {}};
    newcomer.on_disk = class_on_disk(jni_, loader_of(newcomer.neighbour), file.name());
    if (newcomer.on_disk && is_same_class(*newcomer.on_disk, file)) return false;
    newcomers_.emplace(&file, std::move(newcomer));
    return true;
  }

  std::map<std::uint32_t, Files> newcomers_by_loader() {
    std::map<std::uint32_t, Files> groups;
    for (const auto& [file, newcomer] : newcomers_)
      groups[catalogue_.loader_number(loader_of(newcomer.neighbour))].push_back(file);
    return groups;
  }

  Trial trial_behind(const SwapBatch::Refusal& refusal) {
    const bool is_about_the_bytes = refusal.error == JVMTI_ERROR_FAILS_VERIFICATION ||
                                    refusal.error == JVMTI_ERROR_INVALID_CLASS_FORMAT ||
                                    refusal.error == JVMTI_ERROR_UNSUPPORTED_VERSION;
    return is_about_the_bytes ? try_in_sandbox(jni_, loader_of(refusal.type), all_) : Trial{};
  }

  bool refuse(const SwapBatch::Refusal& refusal, const std::optional<std::string>& complaint) {
    return refuse(refusal.name, catalogue_.jvmti.error_name(refusal.error), complaint.value_or(""));
  }

  bool refuse(const std::string& name, const std::string& error, const std::string& complaint) {
    session_.send({{"type", "refused"}, {"class", name}, {"error", error}, {"complaint", complaint}});
    return false;
  }

  void report(const ClassFile& file, const Newcomer& newcomer) {
    session_.send({{"type", "defined"},
                   {"class", classfile::binary_name(file.name())},
                   {"loader", loader_label(newcomer.neighbour)},
                   {"added", !newcomer.on_disk}});
  }

  void define(const ClassFile& file, const std::string& user) {
    const Newcomer& newcomer = newcomers_.at(&file);
    const jvm::LocalFrame frame(jni_);
    SwapState state;
    state.original = newcomer.on_disk;
    state.original_is_from_disk = newcomer.on_disk.has_value();
    state.added = !newcomer.on_disk;
    state.swaps = newcomer.on_disk ? 1 : 0;
    state.user = user;
    state.since = Clock::now();
    store_.set(define_beside(catalogue_, newcomer.neighbour, file), classfile::binary_name(file.name()),
               loader_label(newcomer.neighbour), std::move(state));
    report(file, newcomer);
  }

  Session& session_;
  const jvm::Jni& jni_;
  ClassCatalogue catalogue_;
  jvm::LocalFrame frame_;
  SwapStore store_;
  SwapBatch batch_;
  Files all_;
  std::map<const ClassFile*, Newcomer> newcomers_;
};

}  // namespace

void redefine_classes(Session& session) {
  std::vector<ClassFile> files;
  for (const std::string& bytes : wire::unpack_files(session.payload())) files.push_back(ClassFile::parse(bytes));
  const jvm::ClassLock lock([&] { session.check_wanted(); });
  // Each further round has fewer classes that are not loaded, so this ends.
  for (;;) {
    Redefinition redefinition(session, lock, files);
    if (!redefinition.rehearse()) return;
    if (redefinition.is_outdated()) continue;
    if (wire::flag_at(session.request(), "dry_run")) return redefinition.report_newcomers();
    session.check_wanted();
    return redefinition.apply();
  }
}

void undo_swaps(Session& session) {
  const jvm::Jni& jni = session.jni();
  const jvm::ClassLock lock([&] { session.check_wanted(); });
  ClassCatalogue catalogue(session);
  catalogue.pick_requested();
  SwapStore store(lock, jni);
  SwapBatch batch(lock, catalogue, store, SwapBatch::Direction::undo);
  std::vector<json::object> records;
  for (std::size_t index = 0; index < catalogue.picked.size(); ++index) {
    const wire::LoadedClass& entry = catalogue.table.classes[index];
    const SwapState state = store.state_of(catalogue.picked[index]);
    if (!state.original && !state.added) continue;
    json::object& record = records.emplace_back(
        json::object{{"type", "undone"}, {"class", entry.name}, {"loader", catalogue.table.loader_of(entry)}});
    if (!state.original) {
      record["stays"] = "it was added, and a class cannot be unloaded";
      continue;
    }
    const ClassFile original = ClassFile::parse(*state.original);
    // A class that was not loaded could take any shape, and the JVM may not allow the way back.
    const auto is_refused_alone = [&] {
      SwapBatch alone(lock, catalogue, store, SwapBatch::Direction::undo);
      alone.add(index, original);
      return alone.rehearse().has_value();
    };
    if (state.original_is_from_disk && is_refused_alone()) {
      constexpr const char* kWhy =
          "it was first loaded in the new version, whose fields or methods differ from the old one's";
      if (!wire::flag_at(session.request(), "partly")) {
        throw Failure(
            Exit::failed, fmt::format("{} cannot be restored, so nothing was changed: {}", entry.name, kWhy),
            "The other classes' originals may need what it has lost. To restore them all the same, add --yes.");
      }
      record["stays"] = kWhy;
    } else {
      batch.add(index, original);
    }
  }
  const bool dry_run = wire::flag_at(session.request(), "dry_run");
  if (const auto refusal = dry_run ? std::nullopt : batch.apply("")) {
    throw Failure(Exit::failed, fmt::format("the JVM refused the original of {} with {}, so nothing was changed",
                                            refusal->name, catalogue.jvmti.error_name(refusal->error)));
  }
  for (const json::object& record : records) session.send(record);
}

}  // namespace inject::agent
