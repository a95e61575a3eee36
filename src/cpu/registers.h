#pragma once

#include "arch/arch.h"
#include "term/relocator.h"

namespace clew {

/// One word for each slot: its number, or its term if the slot is symbolic.
class Registers {
public:
  explicit Registers(const Arch& arch) : arch_(&arch) {
    words_.reserve(arch.slots.size());
    for (const SlotInfo& slot : arch.slots) words_.push_back(slot.initial);
  }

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
  void make_concrete(const SlotSet& overwritten) { symbolic_ = symbolic_ - overwritten; }

  void relocate(Relocator& relocator) {
    symbolic_.for_each([&](Slot slot) { set(slot, relocator.copy(get(slot).term())); });
  }

private:
  unsigned width(Slot slot) const { return arch_->slots[slot].width; }

  const Arch* arch_;
  std::vector<uint64_t> words_;
  SlotSet symbolic_;
};

} // namespace clew
