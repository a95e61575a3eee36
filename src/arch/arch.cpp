#include "arch/arch.h"

namespace clew {

std::optional<Slot> Arch::slot_named(std::string_view slot_name) const {
  for (size_t slot = 0; slot < slots.size(); ++slot)
    if (slots[slot].name == slot_name) return static_cast<Slot>(slot);
  return std::nullopt;
}

const Arch* arch_of_elf(uint16_t machine, unsigned word_bits) {
  for (const auto& describe : {amd64, x86})
    if (const Arch& arch = describe(); arch.elf_machine == machine && arch.word_bits == word_bits)
      return &arch;
  return nullptr;
}

} // namespace clew
