// A value is a number or a term. Arithmetic on numbers allocates nothing.
#pragma once

#include "base/bits.h"
#include "term/term.h"

#include <span>

namespace clew {

class Value {
public:
  /// The one-bit number 0.
  constexpr Value() = default;
  constexpr Value(uint64_t number, unsigned width) : payload_(number & low_mask(width)), width_(width) {}
  /// A constant term becomes a number.
  Value(Term term)
      : payload_(term->is_constant() ? term->number : reinterpret_cast<uintptr_t>(term)),
        width_(term->width()), symbolic_(!term->is_constant()) {}
  static constexpr Value truth(bool holds) { return {holds, 1}; }

  unsigned width() const { return width_; }
  bool is_symbolic() const { return symbolic_; }
  bool is_concrete() const { return !symbolic_; }
  /// Whether this is the given number.
  bool is(uint64_t number) const { return !symbolic_ && payload_ == number; }
  uint64_t number() const { return payload_; }
  Term term() const { return reinterpret_cast<Term>(payload_); }
  /// A term of `store` even for a number.
  Term term_in(TermStore& store) const;
  Facts facts() const {
    return symbolic_ ? term()->facts : Facts{~payload_ & low_mask(width_), payload_, payload_, payload_};
  }

  /// The same number or the same term. To compare what values stand for, use `eq`.
  bool operator==(const Value&) const = default;

private:
  uint64_t payload_ = 0;
  uint8_t width_ = 1;
  bool symbolic_ = false;
};

Value apply(Operation operation, Value a, Value b = {}, Value c = {});
/// The symbolic form of `evaluate_lanes`.
Value apply_lanes(Op op, unsigned lane_width, Value a, Value b, Value c);
/// `entries[index]`, of `width` bits; 0 past the end.
Value lookup(std::span<const uint64_t> entries, unsigned width, Value index);

// A plain number on the right takes the width of the value on the left.
#define CLEW_VALUE_BINARY(function, op)                                                                      \
  inline Value function(Value a, Value b) { return apply(operation(Op::op, a.width()), a, b); }              \
  inline Value function(Value a, uint64_t b) { return function(a, Value(b, a.width())); }
CLEW_VALUE_BINARY(operator+, Add)
CLEW_VALUE_BINARY(operator-, Sub)
CLEW_VALUE_BINARY(operator*, Mul)
CLEW_VALUE_BINARY(operator&, And)
CLEW_VALUE_BINARY(operator|, Or)
CLEW_VALUE_BINARY(operator^, Xor)
CLEW_VALUE_BINARY(operator<<, Shl)
CLEW_VALUE_BINARY(operator>>, LShr)
CLEW_VALUE_BINARY(ashr, AShr)
CLEW_VALUE_BINARY(udiv, UDiv)
CLEW_VALUE_BINARY(urem, URem)
CLEW_VALUE_BINARY(eq, Eq)
CLEW_VALUE_BINARY(ne, Ne)
CLEW_VALUE_BINARY(ult, Ult)
CLEW_VALUE_BINARY(ule, Ule)
CLEW_VALUE_BINARY(slt, Slt)
CLEW_VALUE_BINARY(sle, Sle)
#undef CLEW_VALUE_BINARY

inline Value operator~(Value a) { return apply(operation(Op::Not, a.width()), a); }
inline Value operator-(Value a) { return Value(0, a.width()) - a; }

inline Value ite(Value condition, Value then, Value otherwise) {
  if (condition.is_concrete()) return condition.is(1) ? then : otherwise;
  return apply(operation(Op::Ite, 1, then.width()), condition, then, otherwise);
}

inline Value extract(Value a, unsigned low_bit, unsigned width) {
  return width == a.width() ? a : apply(operation(Op::Extract, a.width(), width, low_bit), a);
}

inline Value concat(Value high, Value low) {
  return apply(operation(Op::Concat, high.width(), high.width() + low.width()), high, low);
}

/// Zero-extends or truncates.
inline Value resize(Value a, unsigned width) {
  return width <= a.width() ? extract(a, 0, width) : apply(operation(Op::ZeroExtend, a.width(), width), a);
}

/// Sign-extends or truncates.
inline Value resize_signed(Value a, unsigned width) {
  return width <= a.width() ? extract(a, 0, width) : apply(operation(Op::SignExtend, a.width(), width), a);
}

/// `low <= a <= high`, unsigned.
inline Value within(Value a, uint64_t low, uint64_t high) { return ule(a - low, high - low); }

} // namespace clew
