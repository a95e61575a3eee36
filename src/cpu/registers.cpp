#include "cpu/registers.h"

#include "cpu/archive.h"

namespace clew {

Registers::Registers(const Arch& arch) : arch_(&arch) {
  words_.reserve(arch.slots.size());
  for (const SlotInfo& slot : arch.slots) words_.push_back(slot.initial);
}

void Registers::pack() {
  if (is_packed()) return;
  std::vector<uint64_t> kept;
  kept.reserve(words_.size());
  for (size_t slot = 0; slot < words_.size(); ++slot)
    if (words_[slot] != arch_->slots[slot].initial) changed_.insert(slot), kept.push_back(words_[slot]);
  words_ = std::vector(kept.begin(), kept.end());
}

void Registers::unpack() {
  if (!is_packed()) return;
  const std::vector<uint64_t> kept = std::exchange(words_, Registers(*arch_).words_);
  size_t next = 0;
  std::exchange(changed_, {}).for_each([&](Slot slot) { words_[slot] = kept[next++]; });
}

void Registers::relocate(Relocator& relocator) {
  unpack();
  symbolic_.for_each([&](Slot slot) { set(slot, relocator.copy(get(slot).term())); });
}

bool Registers::merge(const Registers& other, Value guard) {
  for (size_t slot = 0; slot < words_.size(); ++slot)
    if (get(slot) != other.get(slot)) set(slot, ite(guard, get(slot), other.get(slot)));
  return true;
}

void Registers::serialise(Archive& archive) {
  const std::string name = archive.passed(std::string(arch_ ? arch_->name : ""));
  if (archive.is_loading()) *this = Registers(*arch_named(name));
  for (size_t slot = 0; slot < words_.size(); ++slot) set(slot, archive.passed(get(slot)));
}

} // namespace clew
