// The one table of operations. Terms, the IR, the interpreter and the JIT all draw on it.
#pragma once

#include "op/float_ops.h"

#include <cstdint>
#include <string_view>

namespace clew {

/// How the widths of an operation's operands and result relate.
enum class Shape : uint8_t {
  Uniform, ///< operands and result have one width
  Compare, ///< operands have one width; the result is one bit
  Resize,  ///< the result's width is chosen freely
  Select,  ///< a one-bit condition, then two values of the result's width
  Float,   ///< works on IEEE 754 bit patterns; see op/float_ops.h
};

// Division follows SMT-LIB: x / 0 is all ones and x % 0 is x. A shift amount has the width of the
// value, and shifts everything out when it is that large. The wide divisions take (high, low, divisor)
// and truncate their result. SignBits gathers the top bit of each of eight bytes.
//
//  name, operands, shape, commutative
#define CLEW_INTEGER_OPS(X)                                                                                  \
  X(Add, 2, Uniform, true)                                                                                   \
  X(Sub, 2, Uniform, false)                                                                                  \
  X(Mul, 2, Uniform, true)                                                                                   \
  X(UMulHigh, 2, Uniform, true)                                                                              \
  X(SMulHigh, 2, Uniform, true)                                                                              \
  X(UDiv, 2, Uniform, false)                                                                                 \
  X(URem, 2, Uniform, false)                                                                                 \
  X(SDiv, 2, Uniform, false)                                                                                 \
  X(SRem, 2, Uniform, false)                                                                                 \
  X(UDivWide, 3, Uniform, false)                                                                             \
  X(URemWide, 3, Uniform, false)                                                                             \
  X(SDivWide, 3, Uniform, false)                                                                             \
  X(SRemWide, 3, Uniform, false)                                                                             \
  X(And, 2, Uniform, true)                                                                                   \
  X(Or, 2, Uniform, true)                                                                                    \
  X(Xor, 2, Uniform, true)                                                                                   \
  X(Not, 1, Uniform, false)                                                                                  \
  X(Shl, 2, Uniform, false)                                                                                  \
  X(LShr, 2, Uniform, false)                                                                                 \
  X(AShr, 2, Uniform, false)                                                                                 \
  X(RotateLeft, 2, Uniform, false)                                                                           \
  X(LeadingZeros, 1, Uniform, false)                                                                         \
  X(TrailingZeros, 1, Uniform, false)                                                                        \
  X(PopCount, 1, Uniform, false)                                                                             \
  X(ByteSwap, 1, Uniform, false)                                                                             \
  X(Eq, 2, Compare, true)                                                                                    \
  X(Ne, 2, Compare, true)                                                                                    \
  X(Ult, 2, Compare, false)                                                                                  \
  X(Ule, 2, Compare, false)                                                                                  \
  X(Slt, 2, Compare, false)                                                                                  \
  X(Sle, 2, Compare, false)                                                                                  \
  X(Extract, 1, Resize, false)                                                                               \
  X(ZeroExtend, 1, Resize, false)                                                                            \
  X(SignExtend, 1, Resize, false)                                                                            \
  X(Concat, 2, Resize, false)                                                                                \
  X(SignBits, 1, Resize, false)                                                                              \
  X(Ite, 3, Select, false)

#define CLEW_OPS(X) CLEW_INTEGER_OPS(X) CLEW_FLOAT_OPS(X)

enum class Op : uint8_t {
#define CLEW_OP_NAME(name, ...) name,
  CLEW_OPS(CLEW_OP_NAME)
#undef CLEW_OP_NAME
};

struct OpInfo {
  std::string_view name;
  uint8_t arity;
  Shape shape;
  bool commutative;
};

inline constexpr OpInfo op_table[] = {
#define CLEW_OP_ROW(name, arity, shape, commutative) {#name, arity, Shape::shape, commutative},
    CLEW_OPS(CLEW_OP_ROW)
#undef CLEW_OP_ROW
};

constexpr const OpInfo& info(Op op) { return op_table[static_cast<uint8_t>(op)]; }

/// An operation at particular widths, each from 1 to 64 bits.
struct Operation {
  Op op;
  uint8_t width;         ///< of the result
  uint8_t operand_width; ///< of the first operand, which for Concat is the high part
  uint8_t low_bit = 0;   ///< where Extract starts

  bool operator==(const Operation&) const = default;
};

/// The operation on a first operand of `operand_width` bits. A comparison's result is one bit; any
/// other has `width` bits, or by default those of the operand.
constexpr Operation operation(Op op, unsigned operand_width, unsigned width = 0, unsigned low_bit = 0) {
  if (width == 0) width = info(op).shape == Shape::Compare ? 1 : operand_width;
  return {op, static_cast<uint8_t>(width), static_cast<uint8_t>(operand_width),
          static_cast<uint8_t>(low_bit)};
}

} // namespace clew
