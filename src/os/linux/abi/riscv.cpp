#include "arch/riscv.h"

#include "os/linux/abi/families.h"

namespace clew {

Abi riscv_abi(const Arch& arch) {
  Abi abi = common_abi(arch);
  abi.call_names = {generic_calls, "259:riscv_flush_icache "};
  abi.platform = {};
  abi.layout = {0x2aaaaaa000, 0x3ff8000000, 0x4000000000};
  // jal, jalr and c.jalr
  abi.call_patterns = {{4, 4, 0xfff, 0x0ef}, {4, 4, 0x7fff, 0x00e7}, {2, 2, 0xf07f, 0x9002}};
  abi.action = {.handler = 0, .flags = 8, .flags_size = 8, .mask = 16};
  // li a7, 139; ecall
  abi.frame = {.size = 1088,
               .info = 0,
               .context = 128,
               .pc = 304,
               .mask = 168,
               .trampoline = {0x08b00893, 0x00000073}};
  abi.frame.save(riscv_slot::ra, 31, 312, 8);
  return abi;
}

} // namespace clew
