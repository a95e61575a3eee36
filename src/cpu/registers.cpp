#include "cpu/registers.h"

#include <boost/container/static_vector.hpp>

namespace clew {

Registers::Registers(const Arch& arch) : arch_(&arch) {
  words_.reserve(arch.slots.size());
  for (const SlotInfo& slot : arch.slots) words_.push_back(slot.initial);
}

void Registers::pack(Template& usual) {
  if (usual_) return;
  boost::container::static_vector<uint64_t, 20> kept;
  bool is_alike = usual && usual->size() == words_.size();
  for (size_t slot = 0; is_alike && slot < words_.size(); ++slot)
    if (words_[slot] != (*usual)[slot] && (is_alike = kept.size() < kept.capacity()))
      changed_.insert(slot), kept.push_back(words_[slot]);
  // The search has moved on from the template, and this thread's relatives are more like this one.
  if (!is_alike) usual = Template::make(words_), changed_ = {}, kept.clear();
  usual_ = usual;
  words_ = std::vector(kept.begin(), kept.end());
}

void Registers::unpack() {
  if (!usual_) return;
  const std::vector<uint64_t> kept = std::exchange(words_, *std::exchange(usual_, {}));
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

} // namespace clew
