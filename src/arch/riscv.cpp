#include "arch/riscv.h"

#include "arch/describe.h"

#include <elf.h>

namespace clew {

Arch describe_riscv64() {
  using namespace riscv_slot;
  std::vector<SlotInfo> slots;
  add_numbered(slots, "x", 32, 64);
  slots.insert(slots.end(), {{"frm", 3}, {"fflags", 5}, {"reservation", 1}});
  add_numbered(slots, "f", 32, 64);
  uint64_t extensions = 0;
  for (const char letter : std::string_view("imafdc")) extensions |= uint64_t{1} << (letter - 'a');
  return {.id = ArchId::RiscV64,
          .name = "riscv64",
          .triplet = "riscv64-linux-gnu",
          .elf_machine = EM_RISCV,
          .word_bits = 64,
          .slots = slots,
          .busiest = {x(15), x(14), a0, x(13), sp, x(12)},
          .stack_pointer = sp,
          .thread_pointer = tp,
          .reservation = reservation,
          .calls = {.arguments = slot_run(a0, 8),
                    .float_arguments = slot_run(f(10), 8),
                    .result = a0,
                    .second_result = x(11),
                    .scratch = slot_run(a0, 8),
                    .link = ra,
                    .extends_integers = true},
          .system_calls = {.number = a7, .arguments = slot_run(a0, 6), .result = a0, .instruction_size = 4},
          .hardware_capabilities = extensions};
}

} // namespace clew
