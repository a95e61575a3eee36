#include "arch/mips.h"

#include "arch/describe.h"

#include <elf.h>

namespace clew {

Arch describe_mips(uint8_t word_bits, bool big_endian) {
  using namespace mips_slot;
  const bool is_wide = word_bits == 64;
  std::vector<SlotInfo> slots;
  add_numbered(slots, "r", 32, word_bits);
  slots.insert(
      slots.end(),
      {{"hi", word_bits}, {"lo", word_bits}, {"user_local", word_bits}, {"reservation", 1}, {"fcsr", 32}});
  add_numbered(slots, "fcc", 8, 1);
  add_numbered(slots, "f", 32, 64);
  constexpr std::string_view names[] = {"mipsel", "mips", "mips64el", "mips64"};
  constexpr std::string_view triplets[] = {"mipsel-linux-gnu", "mips-linux-gnu", "mips64el-linux-gnuabi64",
                                           "mips64-linux-gnuabi64"};
  const unsigned variant = 2 * is_wide + big_endian;
  const std::vector<Slot> arguments = slot_run(a0, is_wide ? 8 : 4);
  return {.id = is_wide ? ArchId::Mips64 : ArchId::Mips32,
          .name = names[variant],
          .triplet = triplets[variant],
          .elf_machine = EM_MIPS,
          .word_bits = word_bits,
          .big_endian = big_endian,
          .slots = slots,
          .busiest = {v0, v1, a0, r(5), sp, r(6)},
          .stack_pointer = sp,
          .thread_pointer = user_local,
          .reservation = reservation,
          .calls = {.arguments = arguments,
                    .float_arguments = is_wide ? slot_run(f(12), 8) : slot_run(f(12), 2, 2),
                    .result = v0,
                    .second_result = v1,
                    .scratch = slot_run(r(1), 15),
                    .link = ra,
                    .own_address = t9,
                    .first_stack_argument = static_cast<uint8_t>(is_wide ? 0 : 16),
                    .aligns_pairs = !is_wide,
                    .extends_integers = is_wide},
          .system_calls =
              {.number = v0, .arguments = arguments, .result = v0, .instruction_size = 4, .failure = a3},
          .hardware_capabilities = 0};
}

} // namespace clew
