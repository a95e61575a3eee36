#include "lift/x86/sse4.h"

#include "base/bits.h"
#include "lift/x86/aes.h"
#include "lift/x86/helpers.h"
#include "lift/x86/text.h"
#include "lift/x86/vector_floats.h"
#include "lift/x86/vector_operands.h"

#include <fmt/core.h>

namespace clew::lift::x86 {
namespace {

using ir::Expr;

/// For an instruction that computes its register from that and its other operand.
template <Wide (*Compute)(const Instruction&, const Wide&, const Wide&, uint8_t immediate)>
void binary(Instruction& in) {
  const bool has_immediate = in.opcode >> 8 == 0x0f3a;
  in.read_operands(has_immediate ? 1 : 0);
  const Wide first = first_source(in, vector_width(in)), last = last_source(in, vector_width(in));
  put_vector(in, in.reg(), Compute(in, first, last, has_immediate ? in.next_byte() : 0));
}

Wide sliding_distances(const Instruction& in, const Wide& a, const Wide& b, uint8_t immediate) {
  return Wide::of(a.width() / 16, [&](unsigned i) {
    const unsigned half = i / 8, control = immediate >> 3 * half;
    const auto four_bytes = [&](const Wide& from, unsigned first) {
      return Wide::of(4, [&](unsigned j) { return from.lane(16 * half + first + j, 8); })
          .scalar()
          .zero_extend(64);
    };
    const Expr blocks[] = {four_bytes(a, (control & 4) + i % 8), four_bytes(b, 4 * (control & 3))};
    return call_helper(in.guest, "calculate_mmx_psadbw", blocks);
  });
}

Wide signed_products(const Instruction&, const Wide& a, const Wide& b, uint8_t) {
  return Wide::of(
      2, [&](unsigned i) { return a.part(i).low(32).sign_extend(64) * b.part(i).low(32).sign_extend(64); });
}

Wide greater_quadwords(const Instruction&, const Wide& a, const Wide& b, uint8_t) {
  return Wide::of(2, [&](unsigned i) { return slt(b.part(i), a.part(i)).sign_extend(64); });
}

Wide pack_to_unsigned_words(const Instruction&, const Wide& a, const Wide& b, uint8_t) {
  return Wide::of(8, [&](unsigned i) {
    const Expr lane = (i < 4 ? a : b).lane(i % 4, 32), low = lane.low(16);
    return ite(lane.sign(), low.like(0), ite(ule(lane, 0xffff), low, low.like(0xffff)));
  });
}

Wide least_word(const Instruction& in, const Wide&, const Wide& b, uint8_t) {
  const Expr parts[] = {b.part(0), b.part(1)};
  return call_helper(in.guest, "calculate_sse_phminposuw", parts).zero_extend(64);
}

Wide carryless_product(const Instruction& in, const Wide& a, const Wide& b, uint8_t immediate) {
  return Wide::of(2, [&](unsigned half) {
    const Expr arguments[] = {a.part(immediate & 1), b.part(immediate >> 4 & 1), in.guest.word(half)};
    return call_helper(in.guest, "calculate_pclmul", arguments);
  });
}

void extend_lanes(Instruction& in) {
  constexpr std::pair<unsigned, unsigned> widths[] = {{8, 16},  {8, 32},  {8, 64},
                                                      {16, 32}, {16, 64}, {32, 64}};
  const unsigned from = widths[in.opcode & 7].first, to = widths[in.opcode & 7].second;
  in.read_operands();
  const Wide source = last_source(in, 128 / to * from);
  put_vector(in, in.reg(), Wide::of(128 / to, [&](unsigned i) {
               const Expr lane = source.lane(i, from);
               return (in.opcode & 0x10) != 0 ? lane.zero_extend(to) : lane.sign_extend(to);
             }));
}

void extract_lane(Instruction& in) {
  const unsigned width = std::min(32U, 8U << (in.opcode & 3));
  in.read_operands(1);
  const Expr lane = get_vector(in, in.reg(), 128).lane(in.next_byte() % (128 / width), width);
  in.put_operand(in.has_memory_operand() ? lane : lane.zero_extend(32));
}

void insert_byte(Instruction& in) {
  in.read_operands(1);
  const Expr byte = in.get_operand(in.has_memory_operand() ? 8 : 32).low(8);
  const unsigned place = in.next_byte() % 16;
  const Slot slot = in.vector_slot(in.reg(), place / 8);
  in.builder.put(slot, insert(in.builder.get(slot), place % 8 * 8, byte));
}

void insert_float(Instruction& in) {
  in.read_operands(1);
  const unsigned control = in.next_byte();
  const Expr lane =
      in.has_memory_operand() ? in.get_operand(32) : last_source(in, 128).lane(control >> 6, 32);
  const Wide old = first_source(in, 128);
  put_vector(
      in, in.reg(), Wide::of(4, [&](unsigned i) {
        return (control >> i & 1) != 0 ? lane.like(0) : i == (control >> 4 & 3) ? lane : old.lane(i, 32);
      }));
}

void accumulate_crc(Instruction& in) {
  in.read_operands();
  const unsigned width = in.opcode == 0x0f38f0 ? 8 : in.operand_width();
  const Expr arguments[] = {in.get_register(in.reg(), 32), in.get_operand(width)};
  in.put_register(in.reg(),
                  call_helper(in.guest, fmt::format("calc_crc32{}", "bw l"[width / 8 - 1]), arguments));
}

using Lifting = void (*)(Instruction&);

Lifting missing_in_all_code(unsigned opcode) {
  switch (opcode) {
  case 0x0f38db ... 0x0f38df:
  case 0x0f3adf: return lift_aes;
  case 0x0f3a42: return binary<sliding_distances>;
  case 0x0f3a60 ... 0x0f3a63: return compare_strings;
  default: return nullptr;
  }
}

Lifting missing_in_32_bit_code(unsigned opcode) {
  switch (opcode) {
  case 0x0f3820 ... 0x0f3825:
  case 0x0f3830 ... 0x0f3835: return extend_lanes;
  case 0x0f3828: return binary<signed_products>;
  case 0x0f382b: return binary<pack_to_unsigned_words>;
  case 0x0f3837: return binary<greater_quadwords>;
  case 0x0f3841: return binary<least_word>;
  case 0x0f3a08 ... 0x0f3a0b: return round_floats;
  case 0x0f3a14 ... 0x0f3a17: return extract_lane;
  case 0x0f3a20: return insert_byte;
  case 0x0f3a21: return insert_float;
  case 0x0f3a40 ... 0x0f3a41: return dot_product;
  case 0x0f3a44: return binary<carryless_product>;
  default: return nullptr;
  }
}

Lifting lifting_of(const Instruction& in) {
  if (in.has_repeat_unless_prefix && (in.opcode & ~1U) == 0x0f38f0 && !in.is_long_mode())
    return accumulate_crc;
  if (!in.has_size_prefix || in.has_repeat_prefix || in.has_repeat_unless_prefix) return nullptr;
  const Lifting common = missing_in_all_code(in.opcode);
  return common || in.is_long_mode() ? common : missing_in_32_bit_code(in.opcode);
}

} // namespace

bool lift_sse4(Instruction& in) {
  const Lifting lift = lifting_of(in);
  return lift && (lift(in), true);
}

} // namespace clew::lift::x86
