#include "lift/vex/library.h"

#include <stdexcept>

namespace clew::lift {

std::mutex& vex_mutex() {
  static std::mutex mutex;
  return mutex;
}

const IRSB* vex_block(VexArch arch, uint64_t address, const uint8_t* code, size_t size) {
  static const bool ready = vex_init() != 0;
  if (!ready) throw std::runtime_error("VEX could not be initialised");
  VexArchInfo host;
  LibVEX_default_VexArchInfo(&host);
  host.endness = VexEndnessLE;
  host.x86_cr0 = 0xffffffff;
  constexpr unsigned most_instructions = 99;
  // Unless all registers are updated at each instruction, VEX drops writes and whole loads.
  const VEXLiftResult* result = vex_lift(
      arch, host, const_cast<uint8_t*>(code), address, most_instructions, size, /*opt_level=*/0, 0,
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
