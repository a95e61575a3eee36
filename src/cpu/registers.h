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

  /// Keeps only the words that differ from their initial values. Until `unpack`, there are only copying and
  /// relocating.
  void pack() {
    if (is_packed()) return;
    std::vector<uint64_t> kept;
    kept.reserve(words_.size());
    for (size_t slot = 0; slot < words_.size(); ++slot)
      if (words_[slot] != arch_->slots[slot].initial) changed_.insert(slot), kept.push_back(words_[slot]);
    words_ = {kept.begin(), kept.end()};
    words_.shrink_to_fit();
  }
  void unpack() {
    if (!is_packed()) return;
    const std::vector<uint64_t> kept = std::exchange(words_, Registers(*arch_).words_);
    size_t next = 0;
    std::exchange(changed_, {}).for_each([&](Slot slot) { words_[slot] = kept[next++]; });
  }

  void relocate(Relocator& relocator) {
    unpack();
    symbolic_.for_each([&](Slot slot) { set(slot, relocator.copy(get(slot).term())); });
  }

private:
  bool is_packed() const { return !changed_.empty() || words_.empty(); }
  unsigned width(Slot slot) const { return arch_->slots[slot].width; }

  const Arch* arch_;
  std::vector<uint64_t> words_;
  SlotSet symbolic_;
  SlotSet changed_; ///< the slots that `words_` has while it is packed
};

} // namespace clew
