// What each operation means on numbers. Operands and results are zero-extended to 64 bits.
#pragma once

#include "base/bits.h"
#include "op/op.h"

#include <bit>

namespace clew {

uint64_t evaluate_wide_division(Operation operation, uint64_t high, uint64_t low, uint64_t divisor);
uint64_t evaluate_float(Operation operation, uint64_t a, uint64_t b, uint64_t c);

/// Always inlined, so that a caller who knows the operation keeps only its case.
[[gnu::always_inline]] inline uint64_t evaluate_inline(Operation operation, uint64_t a, uint64_t b,
                                                       uint64_t c) {
  const unsigned width = operation.width;
  const uint64_t mask = ~uint64_t{0} >> (64 - width);
  const auto as_signed = [&](uint64_t bits) { return to_signed(bits, operation.operand_width); };
  switch (operation.op) {
  case Op::Add: return (a + b) & mask;
  case Op::Sub: return (a - b) & mask;
  case Op::Mul: return (a * b) & mask;
  case Op::UMulHigh: return static_cast<uint64_t>((__uint128_t{a} * b) >> width);
  case Op::SMulHigh: return static_cast<uint64_t>((__int128_t{as_signed(a)} * as_signed(b)) >> width) & mask;
  case Op::UDiv: return b == 0 ? mask : a / b;
  case Op::URem: return b == 0 ? a : a % b;
  case Op::SDiv:
    if (b == 0) return as_signed(a) < 0 ? 1 : mask;
    return (b == mask ? 0 - a : static_cast<uint64_t>(as_signed(a) / as_signed(b))) & mask;
  case Op::SRem:
    if (b == 0) return a;
    return b == mask ? 0 : static_cast<uint64_t>(as_signed(a) % as_signed(b)) & mask;
  case Op::UDivWide:
  case Op::URemWide:
  case Op::SDivWide:
  case Op::SRemWide: return evaluate_wide_division(operation, a, b, c);
  case Op::And: return a & b;
  case Op::Or: return a | b;
  case Op::Xor: return a ^ b;
  case Op::Not: return a ^ mask;
  case Op::Shl: return b >= width ? 0 : (a << b) & mask;
  case Op::LShr: return b >= width ? 0 : a >> b;
  case Op::AShr: return static_cast<uint64_t>(as_signed(a) >> (b >= width ? width - 1 : b)) & mask;
  case Op::RotateLeft: return b % width == 0 ? a : (a << (b % width) | a >> (width - b % width)) & mask;
  case Op::LeadingZeros: return std::countl_zero(a) - (64 - width);
  case Op::TrailingZeros: return a == 0 ? width : std::countr_zero(a);
  case Op::PopCount: return std::popcount(a);
  case Op::ByteSwap: return __builtin_bswap64(a) >> (64 - width);
  case Op::Eq: return a == b;
  case Op::Ne: return a != b;
  case Op::Ult: return a < b;
  case Op::Ule: return a <= b;
  case Op::Slt: return as_signed(a) < as_signed(b);
  case Op::Sle: return as_signed(a) <= as_signed(b);
  case Op::Extract: return (a >> operation.low_bit) & mask;
  case Op::ZeroExtend: return a;
  case Op::SignExtend: return static_cast<uint64_t>(as_signed(a)) & mask;
  case Op::Concat: return a << (width - operation.operand_width) | b;
  case Op::SignBits: return ((a & 0x8080808080808080) * 0x0002040810204081) >> 56;
  case Op::Ite: return a != 0 ? b : c;
  default: return evaluate_float(operation, a, b, c);
  }
}

uint64_t evaluate(Operation operation, uint64_t a, uint64_t b = 0, uint64_t c = 0);

/// Applies `op` to each `lane_width`-bit lane of 64-bit operands. A comparison fills its lane with its
/// result, and Ite takes such lanes as its condition.
uint64_t evaluate_lanes(Op op, unsigned lane_width, uint64_t a, uint64_t b, uint64_t c);

} // namespace clew
