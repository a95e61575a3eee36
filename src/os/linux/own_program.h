#pragma once

#include "os/linux/system.h"

namespace clew {

/// Whether the memory is that of the program under analysis. After `execve` the same addresses hold other
/// things.
inline bool holds_own_program(const System& system, const AddressSpace& memory) {
  const Mapping* first = memory.mappings().find(system.program_module.bias + system.program->layout().start);
  return first && first->file == system.program->file();
}

} // namespace clew
