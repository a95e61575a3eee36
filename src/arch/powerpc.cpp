#include "arch/powerpc.h"

#include "arch/describe.h"

#include <elf.h>

namespace clew {

Arch describe_powerpc(uint8_t word_bits, bool big_endian) {
  using namespace powerpc_slot;
  const bool is_wide = word_bits == 64;
  std::vector<SlotInfo> slots;
  add_numbered(slots, "r", 32, word_bits);
  slots.insert(slots.end(), {{"lr", word_bits}, {"ctr", word_bits}});
  add_numbered(slots, "cr", 32, 1);
  slots.insert(slots.end(), {{"xer_so", 1},
                             {"xer_ov", 1},
                             {"xer_ca", 1},
                             {"xer_count", 8},
                             {"fpscr_mode", 8},
                             {"fpscr_status", 32},
                             {"vrsave", 32},
                             {"vscr", 32, 0x10000},
                             {"reservation", 1}});
  add_vectors(slots, "vs", 64);
  constexpr uint64_t narrow = 0x80000000, wide = 0x40000000, floats = 0x08000000, paging = 0x04000000;
  const uint8_t first_stack_argument = !is_wide ? 8 : big_endian ? 112 : 96;
  return {.id = is_wide ? ArchId::PowerPc64 : ArchId::PowerPc32,
          .name = !is_wide     ? "powerpc"
                  : big_endian ? "ppc64"
                               : "ppc64le",
          .triplet = !is_wide     ? "powerpc-linux-gnu"
                     : big_endian ? "powerpc64-linux-gnu"
                                  : "powerpc64le-linux-gnu",
          .elf_machine = static_cast<uint16_t>(is_wide ? EM_PPC64 : EM_PPC),
          .word_bits = word_bits,
          .big_endian = big_endian,
          .slots = slots,
          .busiest = {r(9), r(10), r(3), r(8), r(1), r(4)},
          .stack_pointer = r(1),
          .thread_pointer = r(is_wide ? 13 : 2),
          .reservation = reservation,
          .calls = {.arguments = slot_run(r(3), 8),
                    .float_arguments = slot_run(f(1), is_wide ? 13 : 8, 2),
                    .result = r(3),
                    .second_result = r(4),
                    .scratch = slot_run(r(3), 10),
                    .link = lr,
                    .own_address = is_wide ? std::optional(r(12)) : std::nullopt,
                    .first_stack_argument = first_stack_argument,
                    .red_zone = static_cast<uint16_t>(is_wide ? 512 : 0),
                    .aligns_pairs = !is_wide,
                    .extends_integers = is_wide},
          .system_calls = {.number = r(0),
                           .arguments = slot_run(r(3), 6),
                           .result = r(3),
                           .instruction_size = 4,
                           .failure = cr(3)},
          .hardware_capabilities = narrow | (is_wide ? wide : 0) | floats | paging};
}

} // namespace clew
