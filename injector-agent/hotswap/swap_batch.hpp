#pragma once

#include <optional>
#include <vector>

#include "hotswap/swap_store.hpp"
#include "inspect/class_catalogue.hpp"

namespace inject::agent {

// Loaded classes that are to get other bytes, all or none.
class SwapBatch {
 public:
  enum class Direction { swap, undo };

  SwapBatch(const jvm::ClassLock& lock, ClassCatalogue& catalogue, SwapStore& store, Direction direction);

  // `picked` is the class's place in the catalogue's table.
  void add(std::size_t picked, classfile::ClassFile file);

  struct Refusal {
    std::string name;
    jclass type;
    jvmtiError error;
  };

  // Changes nothing.
  std::optional<Refusal> rehearse();

  std::optional<Refusal> apply(const std::string& user);

 private:
  struct Item {
    wire::LoadedClass entry;
    SwapState before;
    std::string present_bytes;
  };

  void remember(std::size_t index, SwapState state);
  [[nodiscard]] SwapState state_during(std::size_t index, const std::string& user) const;
  void unpin_where_safe();
  [[nodiscard]] std::optional<Refusal> explain(const std::optional<jvm::ClassHook::Refusal>& refusal) const;

  const jvm::ClassLock& lock_;
  ClassCatalogue& catalogue_;
  const jvm::Jni& jni_;
  SwapStore& store_;
  Direction direction_;
  jvm::ClassHook last_hook_;
  std::vector<Item> items_;
  std::vector<jvm::Definition> definitions_;  // beside items_
};

}  // namespace inject::agent
