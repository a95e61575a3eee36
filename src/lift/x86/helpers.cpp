#include "lift/x86/helpers.h"

#include "arch/x86.h"
#include "base/bits.h"
#include "lift/checksum.h"
#include "lift/vex/wide.h"
#include "lift/x86/flags.h"

namespace clew::lift::x86 {
namespace {

using ir::Expr;
using Arguments = std::span<const Expr>;

Expr all_flags(Guest& guest, Arguments) { return Flags(guest).all(); }
Expr carry_flag(Guest& guest, Arguments) { return Flags(guest).condition(2); }
Expr condition(Guest& guest, Arguments in) { return Flags(guest).condition(guest.assumed(in[0].known())); }

/// (ldt, gdt, selector, offset). Under Linux only fs and gs have a base, and no segment has a limit.
Expr segment_address(Guest& guest, Arguments in) {
  const auto is_selector = [&](unsigned number) {
    return in[2].low(16).ref == guest.builder.get(x86_slot::selectors + number).ref;
  };
  if (is_selector(5)) return guest.builder.get(x86_slot::gs_base) + in[3];
  return is_selector(4) ? guest.builder.get(x86_slot::fs_base) + in[3] : in[3];
}

/// (value, count, flags, size). The 64-bit helper gives the flags for a negative size, and otherwise the
/// value; the 32-bit one gives both.
template <bool Left>
Expr rotate_through_carry(Guest& guest, Arguments in) {
  const int64_t size = to_signed(guest.assumed(in[3].known()), in[3].width);
  const unsigned width = std::max<unsigned>(8, 8 * std::abs(size)), word = in[2].width;
  const Expr value = in[0].low(width), carry = in[2].bit(0), wide_carry = carry.zero_extend(width);
  const Expr masked = in[1].low(8) & (width == 64 ? 63 : 31);
  const Expr count =
      (width < 32 ? apply(Op::URem, masked, masked.like(width + 1)) : masked).zero_extend(width);
  const Expr rest = count.like(width) - count;
  const Expr rotated = Left ? value << count | wide_carry << (count - 1) | value >> (rest + 1)
                            : value >> count | wide_carry << rest | value << (rest + 1);
  const Expr carry_out = ite(eq(count, 0), carry, (value >> (Left ? rest : count - 1)).bit(0));
  const Expr overflow = Left ? rotated.sign() ^ carry_out : value.sign() ^ carry;
  const Expr changed =
      (in[2] & ~uint64_t{0x801}) | carry_out.zero_extend(word) | at_bit(overflow, Flags::overflow_bit, word);
  const Expr flags = ite(eq(masked, 0), in[2], changed);
  if (word == 32) return concat(flags, rotated.zero_extend(32));
  return size < 0 ? flags : rotated;
}

/// (flags : ax, opcode) gives the same, for daa, das, aaa and aas.
Expr adjust_decimal(Guest& guest, Arguments in) {
  const uint64_t opcode = guest.assumed(in[1].known());
  const bool subtracts = (opcode & 8) != 0, unpacked = opcode >= 0x37;
  const auto step = [&](Expr value, Expr condition, uint64_t by) {
    return ite(condition, subtracts ? value - by : value + by, value);
  };
  const Expr ax = in[0].low(16), al = ax.low(8);
  const Expr low_digit = in[0].bit(16 + Flags::adjust_bit) | ~ult(al.low(4), 10);
  const Expr high_digit = in[0].bit(16 + Flags::carry_bit) | ~ult(al, 0x9a);
  const Expr result = unpacked ? step(ax, low_digit, 0x106) & 0xff0f
                               : concat(ax.bits(8, 8), step(step(al, low_digit, 6), high_digit, 0x60));
  const Expr carry = unpacked ? low_digit : subtracts ? high_digit | (low_digit & ult(al, 6)) : high_digit;
  return concat(result_flags(result.low(8), 16) | carry.zero_extend(16) |
                    at_bit(low_digit, Flags::adjust_bit, 16),
                result);
}

Expr multiply_and_add_words(Guest&, Arguments in) {
  const auto product = [&](unsigned i) {
    return in[0].bits(16 * i, 16).sign_extend(32) * in[1].bits(16 * i, 16).sign_extend(32);
  };
  return Wide::of(2, [&](unsigned i) { return product(2 * i) + product(2 * i + 1); }).scalar();
}

Expr sum_of_distances(Guest& guest, Arguments in) {
  Expr sum = guest.builder.constant(0, 16);
  for (unsigned at = 0; at < 64; at += 8) {
    const Expr a = in[0].bits(at, 8), b = in[1].bits(at, 8);
    sum = sum + ite(ult(a, b), b - a, a - b).zero_extend(16);
  }
  return sum;
}

Expr least_word_and_index(Guest&, Arguments in) {
  Expr best = in[0].low(16).zero_extend(32);
  for (unsigned i = 1; i < 8; ++i) {
    const Expr word = in[i / 4].bits(i % 4 * 16, 16);
    best = ite(ult(word, best.low(16)), concat(word.like(i), word), best);
  }
  return best;
}

template <unsigned Bits>
Expr crc32c(Guest&, Arguments in) {
  return crc32_step(in[0].low(32), in[1].low(Bits), castagnoli_polynomial);
}

/// (a, b, which half)
Expr carryless_product(Guest&, Arguments in) {
  Expr product = in[0].like(0);
  for (unsigned bit = 0; bit < 64; ++bit) {
    const Expr row = in[2].known() == 0 ? in[0] << bit : in[0] >> (64 - bit);
    product = product ^ (row & in[1].bit(bit).sign_extend(64));
  }
  return product;
}

/// (value, mask)
template <bool Deposits>
Expr move_masked_bits(Guest&, Arguments in) {
  Expr result = in[0].like(0), packed = in[0].like(0);
  for (unsigned bit = 0; bit < 64; ++bit) {
    const Expr chosen = in[1].bit(bit).zero_extend(64);
    result = result | (Deposits ? (in[0] >> packed & chosen) << bit : (in[0] >> bit & chosen) << packed);
    packed = packed + chosen;
  }
  return result;
}

constexpr std::pair<std::string_view, Expr (*)(Guest&, Arguments)> helpers[] = {
    {"calculate_condition", condition},
    {"calculate_rflags_c", carry_flag},
    {"calculate_eflags_c", carry_flag},
    {"calculate_rflags_all", all_flags},
    {"calculate_eflags_all", all_flags},
    {"use_seg_selector", segment_address},
    {"calculate_RCL", rotate_through_carry<true>},
    {"calculate_RCR", rotate_through_carry<false>},
    {"calculate_daa_das_aaa_aas", adjust_decimal},
    {"calculate_mmx_pmaddwd", multiply_and_add_words},
    {"calculate_mmx_psadbw", sum_of_distances},
    {"calculate_sse_phminposuw", least_word_and_index},
    {"calc_crc32b", crc32c<8>},
    {"calc_crc32w", crc32c<16>},
    {"calc_crc32l", crc32c<32>},
    {"calc_crc32q", crc32c<64>},
    {"calculate_pclmul", carryless_product},
    {"calculate_pdep", move_masked_bits<true>},
    {"calculate_pext", move_masked_bits<false>},
};

} // namespace

Expr call_helper(Guest& guest, std::string_view name, Arguments arguments) {
  for (const auto& [known, lower] : helpers)
    if (known == name) return lower(guest, arguments);
  return guest.give_up(Guest::Trouble::Unsupported);
}

} // namespace clew::lift::x86
