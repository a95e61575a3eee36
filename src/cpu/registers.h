#pragma once

#include "arch/arch.h"
#include "term/relocator.h"

namespace clew {

/// One word for each slot: its number, or its term if the slot is symbolic.
class Registers {
public:
  Registers() = default;
  explicit Registers(const Arch& arch);

  Value get(Slot slot) const {
    return symbolic_.contains(slot) ? Value(reinterpret_cast<Term>(words_[slot]))
                                    : Value(words_[slot], width(slot));
  }
  /// Zero-extends or truncates `value` to the slot's width.
  void set(Slot slot, Value value) {
    value = resize(value, width(slot));
    if (value.is_concrete()) return set(slot, value.number());
    words_[slot] = reinterpret_cast<uintptr_t>(value.term());
    symbolic_.insert(slot);
  }
  void set(Slot slot, uint64_t number) {
    words_[slot] = number & low_mask(width(slot));
    symbolic_.erase(slot);
  }

  const SlotSet& symbolic() const { return symbolic_; }
  /// For executors, which keep clear of the symbolic slots themselves.
  std::span<uint64_t> words() { return words_; }

  using Template = Shared<std::vector<uint64_t>>;
  /// Keeps only the words that differ from the template, which it may renew. Until `unpack`, there are only
  /// copying and relocating.
  void pack(Template& usual);
  void unpack();

  void relocate(Relocator& relocator);
  bool operator==(const Registers&) const = default;
  bool merge(const Registers& other, Value guard);

private:
  unsigned width(Slot slot) const { return arch_->slots[slot].width; }

  const Arch* arch_ = nullptr;
  std::vector<uint64_t> words_;
  SlotSet symbolic_;
  Template usual_;  ///< null unless it is packed
  SlotSet changed_; ///< the slots that `words_` has while it is packed
};

} // namespace clew
