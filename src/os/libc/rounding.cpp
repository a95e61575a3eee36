#include "os/libc/rounding.h"

#include "arch/aarch64.h"
#include "arch/arm.h"
#include "arch/mips.h"
#include "arch/powerpc.h"
#include "arch/riscv.h"
#include "arch/s390x.h"
#include "arch/x86.h"

namespace clew::libc {

RoundingField rounding_field(const Arch& arch) {
  constexpr std::array<uint32_t, 4> of_arm = {0, 2 << 22, 1 << 22, 3 << 22}, usual = {0, 3, 2, 1};
  switch (arch.id) {
  case ArchId::AArch64: return {aarch64_slot::fpcr, 3 << 22, of_arm};
  case ArchId::Arm: return {arm_slot::fpscr_mode, 3 << 22, of_arm};
  case ArchId::Mips32:
  case ArchId::Mips64: return {mips_slot::fcsr, 3, usual};
  case ArchId::PowerPc32:
  case ArchId::PowerPc64: return {powerpc_slot::fpscr_mode, 3, usual};
  case ArchId::RiscV64: return {riscv_slot::frm, 7, {0, 2, 3, 1}};
  case ArchId::S390x: return {s390x_slot::fpc, 7, usual};
  default: return {x86_slot::x87_control, 3 << 10, {0, 1 << 10, 2 << 10, 3 << 10}};
  }
}

} // namespace clew::libc
