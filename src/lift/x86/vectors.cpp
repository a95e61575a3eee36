#include "lift/x86/vectors.h"

#include "arch/x86.h"
#include "base/bits.h"
#include "lift/x86/float_state.h"
#include "lift/x86/sse4.h"
#include "lift/x86/vector_floats.h"
#include "lift/x86/vector_operands.h"

namespace clew::lift::x86 {
namespace {

using ir::Expr;
using namespace x86_slot;

/// Whether the operand has 16 bytes and must be aligned. VEX checks that for moves, and few others.
bool needs_alignment(const Instruction& in) {
  const bool is_scalar = in.has_repeat_prefix || in.has_repeat_unless_prefix;
  switch (in.opcode) {
  case 0x0f14 ... 0x0f15:
  case 0x0f54 ... 0x0f57:
  case 0x0f5b:
  case 0x0f7c ... 0x0f7d:
  case 0x0fc6:
  case 0x0fd0: return true;
  case 0x0f51 ... 0x0f53:
  case 0x0f58 ... 0x0f59:
  case 0x0f5c ... 0x0f5f:
  case 0x0fc2: return !is_scalar;
  case 0x0f12:
  case 0x0f16: return in.has_repeat_prefix;
  case 0x0f70: return in.has_size_prefix || is_scalar;
  case 0x0fe6: return !in.has_repeat_prefix;
  case 0x0f2c ... 0x0f2d:
  case 0x0f5a:
  case 0x0f60 ... 0x0f6d:
  case 0x0f74 ... 0x0f76:
  case 0x0fd1 ... 0x0fd5:
  case 0x0fd8 ... 0x0fe5:
  case 0x0fe8 ... 0x0fef:
  case 0x0ff1 ... 0x0ffe:
  case 0x0f3800 ... 0x0f381e:
  case 0x0f3828 ... 0x0f382b:
  case 0x0f3837 ... 0x0f3841:
  case 0x0f38db ... 0x0f38df:
  case 0x0f3adf:
  case 0x0f3a08 ... 0x0f3a09:
  case 0x0f3a0c ... 0x0f3a0f:
  case 0x0f3a40 ... 0x0f3a44: return in.has_size_prefix && !is_scalar;
  default: return false;
  }
}

/// Reads a copy of the instruction, which is still to be lifted.
void check_alignment(Instruction in) {
  const bool has_immediate =
      in.opcode == 0x0f70 || in.opcode == 0x0fc2 || in.opcode == 0x0fc6 || in.opcode >> 8 == 0x0f3a;
  in.read_operands(has_immediate ? 1 : 0);
  in.builder.exit_if(ne(in.memory_address().low(4), 0), in.here(), ir::Jump::Protection);
}

void start_mmx(ir::Builder& builder) {
  builder.put(x87_top, 0);
  builder.put(x87_used, 0xff);
}

/// In 32-bit code VEX looks at only half of the count's 64 bits.
void shift_by_operand(Instruction& in) {
  in.read_operands();
  ir::Builder& builder = in.builder;
  const bool is_mmx = !in.has_size_prefix;
  const unsigned lane_width = 8 << (in.opcode & 3);
  const Op op = in.opcode < 0x0fe0 ? Op::LShr : in.opcode < 0x0ff0 ? Op::AShr : Op::Shl;
  const Expr count = is_mmx && !in.has_memory_operand()
                         ? builder.get(x87_significands + in.operand_register())
                         : in.get_vector_operand(0);
  const Expr amounts =
      ite(ult(count, lane_width), count, count.like(lane_width)) * (~uint64_t{0} / low_mask(lane_width));
  const auto shift = [&](Slot slot) {
    builder.put(slot, builder.lanes(op, lane_width, builder.get(slot), amounts));
  };
  if (is_mmx) {
    start_mmx(builder);
    shift(x87_significands + in.reg());
    builder.put(x87_exponents + in.reg(), 0xffff);
  } else {
    for (const unsigned part : {0, 1}) shift(in.vector_slot(in.reg(), part));
  }
}

/// A move between registers that is encoded as a store. VEX lacks most of them, and moves too much for movss.
void store_in_register(Instruction& in) {
  in.read_operands();
  ir::Builder& builder = in.builder;
  const auto source = [&](unsigned part) { return builder.get(in.vector_slot(in.reg(), part)); };
  const Slot low = in.vector_slot(in.operand_register(), 0), high = low + 1;
  if (in.opcode == 0x0f11 && (in.has_repeat_prefix || in.has_repeat_unless_prefix))
    return builder.put(low, insert(builder.get(low), 0, source(0).low(in.has_repeat_prefix ? 32 : 64)));
  builder.put(low, source(0));
  builder.put(high, in.opcode == 0x0fd6 ? builder.constant(0, 64) : source(1));
}

/// Lanes that are masked out must neither fault nor be seen by a checker, so they go where a lane in use
/// does. A symbolic mask needs a fork for each lane only across two pages.
std::vector<Expr> masked_places(const Instruction& in, Expr start, const Wide& mask, unsigned width) {
  ir::Builder& builder = in.builder;
  const unsigned count = mask.width() / width;
  const auto is_used = [&](unsigned i) { return mask.lane(i, width).sign(); };
  Expr has_use = is_used(0);
  for (unsigned i = 1; i < count; ++i) has_use = has_use | is_used(i);
  constexpr unsigned page_bits = 12;
  const Expr is_safe =
      builder.decided(has_use & ule(start.low(page_bits), (1U << page_bits) - mask.width() / 8));

  // A lane that might fault goes to the top of the stack instead.
  std::vector<Expr> places(count);
  // A chain of choices would be taken for a search, and fork for each lane.
  Expr uses = builder.constant(0, 32);
  for (unsigned i = 0; i < count; ++i) uses = uses | is_used(i).zero_extend(32) << i;
  const Expr first_used = builder.apply(operation(Op::TrailingZeros, 32), uses).low(8) & (count - 1);
  for (unsigned i = 0; i < count; ++i) {
    const Expr lane = first_used ^ ((first_used ^ i) & is_used(i).sign_extend(8));
    places[i] = ite(builder.decided(is_safe | is_used(i)),
                    start + (lane.zero_extend(start.width) << std::countr_zero(width / 8)),
                    in.get_register(sp, start.width));
  }
  return places;
}

void store_masked(const Instruction& in, Expr start, const Wide& mask, const Wide& data, unsigned width) {
  ir::Builder& builder = in.builder;
  const std::vector<Expr> places = masked_places(in, start, mask, width);
  // This brings on any fault before the first write.
  for (const Expr place : places) builder.load(place, width);
  for (unsigned i = 0; i < places.size(); ++i)
    builder.store(places[i],
                  ite(mask.lane(i, width).sign(), data.lane(i, width), builder.load(places[i], width)));
}

void move_masked(Instruction& in) {
  in.read_operands();
  const bool has_integers = in.opcode >= 0x0f388c, stores = (in.opcode & 2) != 0;
  const unsigned width = (has_integers ? in.operand_width() == 64 : (in.opcode & 1) != 0) ? 64 : 32;
  const Wide mask = first_source(in, vector_width(in));
  if (stores)
    return store_masked(in, in.memory_address(), mask, get_vector(in, in.reg(), mask.width()), width);
  const std::vector<Expr> places = masked_places(in, in.memory_address(), mask, width);
  put_vector(in, in.reg(), Wide::of(places.size(), [&](unsigned i) {
               return in.builder.load(places[i], width) & mask.lane(i, width).sign().sign_extend(width);
             }));
}

/// `maskmovq` and `maskmovdqu`.
void store_masked_bytes(Instruction& in) {
  in.read_operands();
  const auto operand = [&](unsigned number) {
    return in.has_size_prefix ? get_vector(in, number, 128)
                              : Wide(in.builder.get(x87_significands + number % 8));
  };
  store_masked(in, in.linear_address(in.get_register(di, in.guest.arch.word_bits)),
               operand(in.operand_register()), operand(in.reg()), 8);
  if (!in.has_size_prefix) start_mmx(in.builder);
}

} // namespace

bool lift_sse(Instruction& in) {
  const bool has_register_operand = in.peek() >= 0xc0;
  if (!has_register_operand && needs_alignment(in)) check_alignment(in);
  switch (in.opcode) {
  case 0x0f11:
  case 0x0f29: return has_register_operand && (store_in_register(in), true);
  case 0x0f7f: return has_register_operand && in.has_repeat_prefix && (store_in_register(in), true);
  case 0x0fd6: return has_register_operand && in.has_size_prefix && (store_in_register(in), true);
  case 0x0fd1 ... 0x0fd3:
  case 0x0fe1 ... 0x0fe2:
  case 0x0ff1 ... 0x0ff3: return !in.is_long_mode() && (shift_by_operand(in), true);
  case 0x0ff7: return has_register_operand && (store_masked_bytes(in), true);
  case 0x0fe7: // movntq
    if (!in.has_size_prefix) start_mmx(in.builder);
    return false;
  default: return lift_sse4(in);
  }
}

bool lift_avx(Instruction& in) {
  switch (in.opcode) {
  case 0x0fae: return in.peek() < 0xc0 && (in.peek() >> 4 & 3) == 1 && (lift_sse_state(in), true);
  case 0x0fc2: return compare_floats(in), true;
  case 0x0ff7:
    return in.has_size_prefix && !in.avx->is_wide && in.peek() >= 0xc0 && (store_masked_bytes(in), true);
  case 0x0f3813: return in.has_size_prefix && (convert_from_half(in), true);
  case 0x0f382c ... 0x0f382f:
  case 0x0f388c:
  case 0x0f388e: return in.has_size_prefix && in.peek() < 0xc0 && (move_masked(in), true);
  case 0x0f3a1d: return in.has_size_prefix && (convert_to_half(in), true);
  case 0x0f3896 ... 0x0f389f:
  case 0x0f38a6 ... 0x0f38af:
  case 0x0f38b6 ... 0x0f38bf: return in.has_size_prefix && (multiply_and_add(in), true);
  default: return lift_sse4(in);
  }
}

} // namespace clew::lift::x86
