#include "lift/vex/library.h"

#include "arch/powerpc.h"

#include <stdexcept>

namespace clew::lift {

std::mutex& vex_mutex() {
  static std::mutex mutex;
  return mutex;
}

const IRSB* vex_block(const Arch& arch, uint64_t address, const uint8_t* code, size_t size,
                      unsigned most_instructions) {
  static const bool ready = vex_init() != 0;
  if (!ready) throw std::runtime_error("VEX could not be initialised");
  VexArchInfo host;
  LibVEX_default_VexArchInfo(&host);
  host.endness = arch.big_endian ? VexEndnessBE : VexEndnessLE;
  host.ppc_dcbz_szB = host.ppc_dcbzl_szB = powerpc_slot::cache_line(arch.word_bits);
  host.x86_cr0 = 0xffffffff;
  // In the order of `ArchId`.
  constexpr VexArch names[] = {VexArchAMD64,  VexArchX86,   VexArchARM64, VexArchARM,     VexArchMIPS32,
                               VexArchMIPS64, VexArchPPC32, VexArchPPC64, VexArchRISCV64, VexArchS390X};
  // For Thumb code, the pointer is odd too.
  code += address & arch.mode_bit();
  // Unless all registers are updated at each instruction, VEX drops writes and whole loads.
  const VEXLiftResult* result = vex_lift(
      names[static_cast<size_t>(arch.id)], host, const_cast<uint8_t*>(code), address, most_instructions, size,
      /*opt_level=*/0, 0,
      /*allow_arch_optimizations=*/0, /*strict_block_end=*/1, 0, 0, 0, VexRegUpdAllregsAtEachInsn, 0);
  return result ? result->irsb : nullptr;
}

std::string vex_name(IROp op) {
  clear_log();
  ppIROp(op);
  return {msg_buffer, msg_current_size};
}

unsigned vex_width(IRType type) {
  switch (type) {
  case Ity_I1: return 1;
  case Ity_I8: return 8;
  case Ity_I16: return 16;
  case Ity_I32:
  case Ity_F32: return 32;
  case Ity_I64:
  case Ity_F64: return 64;
  case Ity_I128:
  case Ity_V128: return 128;
  case Ity_V256: return 256;
  default: return 0;
  }
}

} // namespace clew::lift
