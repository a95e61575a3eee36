#include "arch/s390x.h"

#include "arch/describe.h"

#include <elf.h>

namespace clew {

Arch describe_s390x() {
  using namespace s390x_slot;
  std::vector<SlotInfo> slots = lazy_flag_slots(64);
  add_numbered(slots, "r", 16, 64);
  add_numbered(slots, "access", 8, 64);
  slots.insert(slots.end(), {{"fpc", 32}, {"progress", 64}, {"step", 64}, {"call_number", 64}});
  add_vectors(slots, "v", 32);
  constexpr uint64_t esa = 1, z_architecture = 2, long_displacement = 16, extended_immediate = 32;
  return {.id = ArchId::S390x,
          .name = "s390x",
          .triplet = "s390x-linux-gnu",
          .elf_machine = EM_S390,
          .word_bits = 64,
          .big_endian = true,
          .slots = slots,
          .flags = lazy_flags(),
          .busiest = {r(1), r(2), r(3), r(4), r(15), r(5)},
          .stack_pointer = r(15),
          .thread_pointer = access,
          .calls = {.arguments = slot_run(r(2), 5),
                    .float_arguments = slot_run(f(0), 4, 4),
                    .result = r(2),
                    .second_result = r(3),
                    .scratch = slot_run(r0, 6),
                    .link = r(14),
                    .first_stack_argument = 160,
                    .extends_integers = true},
          .system_calls = {.number = call_number,
                           .arguments = slot_run(r(2), 6),
                           .result = r(2),
                           .instruction_size = 2},
          .hardware_capabilities = esa | z_architecture | long_displacement | extended_immediate};
}

} // namespace clew
