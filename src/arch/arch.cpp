#include "arch/arch.h"

namespace clew {

const Arch* arch_of_elf(uint16_t machine, unsigned word_bits) {
  for (const auto& describe : {amd64, x86})
    if (const Arch& arch = describe(); arch.elf_machine == machine && arch.word_bits == word_bits)
      return &arch;
  return nullptr;
}

} // namespace clew
