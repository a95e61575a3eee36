#include "arch/aarch64.h"

#include "os/linux/abi/families.h"

namespace clew {

Abi aarch64_abi(const Arch& arch) {
  Abi abi = common_abi(arch);
  abi.call_names = {generic_calls, "38:renameat "};
  abi.layout = {0xaaaaaaaa0000, 0xfffff8000000, 0x1000000000000};
  // bl and blr
  abi.call_patterns = {{4, 4, 0xfc000000, 0x94000000}, {4, 4, 0xfffffc1f, 0xd63f0000}};
  use_arm_open_flags(abi);
  // mov x8, #139; svc #0
  abi.frame = {.size = 4688,
               .info = 0,
               .context = 128,
               .pc = 568,
               .mask = 168,
               .fault_address = 304,
               .status = 576,
               .trampoline = {0xd2801168, 0xd4000001}};
  abi.frame.save(aarch64_slot::x0, 32, 312, 8);
  return abi;
}

} // namespace clew
