#pragma once

#include "lift/guest.h"

namespace clew::lift::s390x {

/// VEX's numbers for what last set the condition code.
enum class Setter : uint8_t {
  Bitwise,
  SignedCompare,
  UnsignedCompare,
  Add32,
  Add64,
  LogicalAdd32,
  LogicalAdd64,
  AddWithCarry32,
  AddWithCarry64,
  Subtract32,
  Subtract64,
  LogicalSubtract32,
  LogicalSubtract64,
  SubtractWithBorrow32,
  SubtractWithBorrow64,
  LoadAndTest,
  LoadPositive32,
  LoadPositive64,
  TestByte,
  TestHalfWord,
  ShiftLeft32,
  ShiftLeft64,
  InsertCharacters,
  Float32,
  Float64,
  FloatToInt32From32 = 26,
  FloatToInt32From64,
  FloatToInt64From32 = 29,
  FloatToInt64From64,
  FloatClass32 = 32,
  FloatClass64,
  Set = 35,
  FloatToUnsigned32From32,
  FloatToUnsigned32From64,
  FloatToUnsigned64From32 = 39,
  FloatToUnsigned64From64,
  Multiply32 = 61,
  Multiply64,
  TestBit,
};

/// The slot `cc_op` holds a setter's number with these bits flipped, so that 0 means `Set`.
inline constexpr uint64_t setter_key = static_cast<uint64_t>(Setter::Set);

/// Whether the condition code is one of those in `mask`, where 8 stands for code 0 and 1 for code 3.
ir::Expr condition(Guest& guest, unsigned mask);
/// The same for the code that `setter` would give.
ir::Expr condition_after(Guest& guest, unsigned mask, Setter setter, ir::Expr a, ir::Expr b, ir::Expr carry);
/// Two bits.
ir::Expr condition_code(Guest& guest);
void set_condition(Guest& guest, Setter setter, ir::Expr a, ir::Expr b = {});

} // namespace clew::lift::s390x
