#include "arch/aarch64.h"

#include "arch/describe.h"

#include <elf.h>

namespace clew {

Arch describe_aarch64() {
  using namespace aarch64_slot;
  std::vector<SlotInfo> slots = lazy_flag_slots(64);
  add_numbered(slots, "x", 31, 64);
  slots.insert(slots.end(), {{"sp", 64}, {"tpidr", 64}, {"fpcr", 32}, {"fpsr", 32}, {"reservation", 1}});
  add_vectors(slots, "v", 32);
  constexpr uint64_t floats = 1 << 0, vector_unit = 1 << 1, atomics = 1 << 8;
  return {
      .id = ArchId::AArch64,
      .name = "aarch64",
      .triplet = "aarch64-linux-gnu",
      .elf_machine = EM_AARCH64,
      .word_bits = 64,
      .slots = slots,
      .flags = lazy_flags(),
      .busiest = {x(0), x(1), x(2), x(3), sp, x(4)},
      .stack_pointer = sp,
      .thread_pointer = tpidr,
      .reservation = reservation,
      .calls = {.arguments = slot_run(x0, 8),
                .float_arguments = slot_run(vectors, 8, 2),
                .result = x(0),
                .second_result = x(1),
                .scratch = slot_run(x0, 18),
                .link = x(30)},
      .system_calls = {.number = x(8), .arguments = slot_run(x0, 6), .result = x(0), .instruction_size = 4},
      .hardware_capabilities = floats | vector_unit | atomics};
}

} // namespace clew
