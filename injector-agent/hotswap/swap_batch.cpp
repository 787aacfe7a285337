#include "hotswap/swap_batch.hpp"

#include "classfile/differences.hpp"
#include "classfile/records.hpp"
#include "hotswap/parameter_names.hpp"

namespace inject::agent {

using classfile::ClassFile;

SwapBatch::SwapBatch(const jvm::ClassLock& lock, ClassCatalogue& catalogue, SwapStore& store, Direction direction)
    : lock_(lock),
      catalogue_(catalogue),
      jni_(catalogue.objects.jni),
      store_(store),
      direction_(direction),
      last_hook_(jni_) {}

void SwapBatch::add(std::size_t picked, ClassFile file) {
  const wire::LoadedClass& entry = catalogue_.table.classes[picked];
  jclass type = catalogue_.picked[picked];
  store_.require_ours(type, entry.name);
  SwapState before = store_.state_of(type);
  const auto present = before.pinned      ? before.current
                       : entry.modifiable ? store_.read_unpinned({&type, 1})[0]
                                          : std::nullopt;
  if (!present) throw Failure(Exit::failed, "the JVM does not allow " + entry.name + " to be modified");
  carry_parameter_names(catalogue_.objects, type, ClassFile::parse(*present), file);
  classfile::drop_record_type_annotations(file);
  definitions_.push_back({type, file.write()});
  items_.push_back({entry, std::move(before), *present});
}

std::optional<SwapBatch::Refusal> SwapBatch::explain(const std::optional<jvm::ClassHook::Refusal>& refusal) const {
  if (!refusal) return std::nullopt;
  return Refusal{items_[refusal->index].entry.name, definitions_[refusal->index].type, refusal->error};
}

std::optional<SwapBatch::Refusal> SwapBatch::rehearse() {
  // Or the store's hook would put a pinned class's present bytes in place of those that are to be tried.
  const auto unpinned = [this, next = std::size_t{0}](JNIEnv*, jclass, std::string_view) mutable {
    const std::size_t index = next++;  // the JVM takes the classes in order
    return index < items_.size() && items_[index].before.pinned ? std::optional(definitions_[index].bytes)
                                                                : std::nullopt;
  };
  return explain(last_hook_.rehearse(lock_, jni_, definitions_, unpinned));
}

void SwapBatch::remember(std::size_t index, SwapState state) {
  const wire::LoadedClass& entry = items_[index].entry;
  store_.set(definitions_[index].type, entry.name, catalogue_.table.loader_of(entry), std::move(state));
}

// The state is stored before the JVM is asked, so that a retransformation right after the swap finds it.
SwapState SwapBatch::state_during(std::size_t index, const std::string& user) const {
  SwapState state = items_[index].before;
  state.being_swapped_by = jni_.env();
  if (direction_ == Direction::swap) {
    if (!state.original) state.original = items_[index].present_bytes;
    state.user = user;
    state.since = Clock::now();
    ++state.swaps;
    return state;
  }
  if (!state.original_is_from_disk) {
    // Earlier agents' changes are in the original already. Whatever they make of it again must not count.
    state.being_swapped_by = nullptr;
    state.current = definitions_[index].bytes;
    state.pinned = true;
  }
  state.original.reset();
  state.original_is_from_disk = false;
  state.swaps = 0;
  return state;
}

// A pin shuts out earlier agents' later changes to the class, so it stays only where the JVM's own copy is stale.
void SwapBatch::unpin_where_safe() {
  for (std::size_t index = 0; index < items_.size(); ++index) {
    jclass type = definitions_[index].type;
    SwapState state = store_.state_of(type);
    state.being_swapped_by = nullptr;
    remember(index, state);
    const auto unpinned = store_.read_unpinned({&type, 1})[0];
    if (!unpinned || !classfile::differences(ClassFile::parse(*unpinned), ClassFile::parse(state.current)).none())
      continue;
    state.pinned = false;
    state.current.clear();
    remember(index, std::move(state));
  }
}

std::optional<SwapBatch::Refusal> SwapBatch::apply(const std::string& user) {
  const auto put_back = [this] {
    for (std::size_t index = 0; index < items_.size(); ++index) remember(index, items_[index].before);
  };
  std::optional<Refusal> refusal;
  try {
    for (std::size_t index = 0; index < items_.size(); ++index) remember(index, state_during(index, user));
    refusal = explain(last_hook_.redefine(lock_, jni_, definitions_));
  } catch (...) {
    put_back();
    throw;
  }
  refusal ? put_back() : unpin_where_safe();
  return refusal;
}

}  // namespace inject::agent
