// Notation for bit vectors that are too wide for terms. They become gates, or SMT-LIB text.
#pragma once

#include "op/op.h"

#include <cstddef>

namespace clew {

class Netlist;

/// A bit vector of 1 to 255 bits.
struct Wire {
  Netlist* netlist = nullptr;
  size_t id = 0;
  unsigned width = 0;

  Wire number(uint64_t bits, unsigned count) const;
  Wire like(uint64_t bits) const { return number(bits, width); }
  Wire bits(unsigned low_bit, unsigned count) const;
  Wire low(unsigned count) const { return bits(0, count); }
  Wire high(unsigned count) const { return bits(width - count, count); }
  Wire bit(unsigned place) const { return bits(place, 1); }
  Wire top() const { return high(1); }
  /// These truncate if `to` is narrower.
  Wire zero_extend(unsigned to) const;
  Wire sign_extend(unsigned to) const;
};

class Netlist {
public:
  virtual ~Netlist() = default;
  /// Bits beyond the 64th are 0.
  virtual Wire number(uint64_t bits, unsigned width) = 0;
  /// For an integer operation.
  virtual Wire apply(Operation operation, Wire a, Wire b = {}, Wire c = {}) = 0;
};

inline Wire Wire::number(uint64_t bits, unsigned count) const { return netlist->number(bits, count); }

inline Wire Wire::bits(unsigned low_bit, unsigned count) const {
  return count == width ? *this : netlist->apply(operation(Op::Extract, width, count, low_bit), *this);
}

inline Wire Wire::zero_extend(unsigned to) const {
  return to <= width ? low(to) : netlist->apply(operation(Op::ZeroExtend, width, to), *this);
}

inline Wire Wire::sign_extend(unsigned to) const {
  return to <= width ? low(to) : netlist->apply(operation(Op::SignExtend, width, to), *this);
}

#define CLEW_WIRE_BINARY(name, op)                                                                           \
  inline Wire name(Wire a, Wire b) { return a.netlist->apply(operation(Op::op, a.width), a, b); }            \
  inline Wire name(Wire a, uint64_t b) { return name(a, a.like(b)); }
CLEW_WIRE_BINARY(operator+, Add)
CLEW_WIRE_BINARY(operator-, Sub)
CLEW_WIRE_BINARY(operator*, Mul)
CLEW_WIRE_BINARY(operator&, And)
CLEW_WIRE_BINARY(operator|, Or)
CLEW_WIRE_BINARY(operator^, Xor)
CLEW_WIRE_BINARY(eq, Eq)
CLEW_WIRE_BINARY(ne, Ne)
CLEW_WIRE_BINARY(ult, Ult)
CLEW_WIRE_BINARY(slt, Slt)
#undef CLEW_WIRE_BINARY

inline Wire operator~(Wire a) { return a.netlist->apply(operation(Op::Not, a.width), a); }

inline Wire ite(Wire condition, Wire then, Wire otherwise) {
  return condition.netlist->apply(operation(Op::Ite, 1, then.width), condition, then, otherwise);
}

template <class... Rest>
Wire concat(Wire high, Wire next, Rest... rest) {
  if constexpr (sizeof...(rest) > 0) next = concat(next, rest...);
  return high.netlist->apply(operation(Op::Concat, high.width, high.width + next.width), high, next);
}

} // namespace clew
