#include "arch/x86_machine.h"

namespace clew {

const Arch& amd64_machine() {
  static const Arch machine = [] {
    Arch arch = amd64();
    arch.name = "x86_64-machine";
    arch.slots.insert(arch.slots.end(), {{"interrupt_flag", 1},
                                         {"system_flags", 32},
                                         {"kernel_gs_base", 64},
                                         {"interrupt_waits", 1},
                                         {"interrupt_shadow", 64},
                                         {"system_request", 32},
                                         {"system_operand", 64}});
    return arch;
  }();
  return machine;
}

} // namespace clew
