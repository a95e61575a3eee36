#include "arch/arm.h"

#include "arch/describe.h"

#include <elf.h>

namespace clew {

Arch describe_arm() {
  using namespace arm_slot;
  std::vector<SlotInfo> slots = lazy_flag_slots(32);
  add_numbered(slots, "r", 13, 32);
  slots.insert(slots.end(), {{"sp", 32}, {"lr", 32}, {"it_state", 32}, {"q", 32}});
  add_numbered(slots, "ge", 4, 32);
  slots.insert(slots.end(), {{"fpscr_mode", 32},
                             {"fpscr_status", 32},
                             {"tpidruro", 32},
                             {"reservation", 1},
                             {"primask", 1},
                             {"basepri", 8},
                             {"faultmask", 1},
                             {"control", 3},
                             {"other_sp", 32},
                             {"traps", 3}});
  add_numbered(slots, "d", 32, 64);
  // Half words, Thumb, fast multiplication, VFP, DSP, NEON, VFPv3, the TLS register and 32 doubles.
  constexpr uint64_t capabilities = 0x2 | 0x4 | 0x10 | 0x40 | 0x80 | 0x1000 | 0x2000 | 0x8000 | 0x80000;
  return {
      .id = ArchId::Arm,
      .name = "arm",
      .triplet = "arm-linux-gnueabihf",
      .elf_machine = EM_ARM,
      .word_bits = 32,
      .slots = slots,
      .flags = lazy_flags(),
      .busiest = {r(3), r(0), r(2), r(1), r(4), sp},
      .stack_pointer = sp,
      .thread_pointer = tpidruro,
      .reservation = reservation,
      .calls = {.arguments = slot_run(r0, 4),
                .float_arguments = slot_run(d0, 8),
                .result = r(0),
                .second_result = r(1),
                .scratch = {r(0), r(1), r(2), r(3), r(12)},
                .link = lr,
                .aligns_pairs = true},
      .system_calls = {.number = r(7), .arguments = slot_run(r0, 7), .result = r(0), .instruction_size = 4},
      .hardware_capabilities = capabilities};
}

} // namespace clew
