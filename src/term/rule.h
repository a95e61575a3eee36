// Rewrite rules. Each is one row of a table in a rules_*.cpp file: a name, the operations that it looks at,
// and a function that gives a simpler equal value or declines.
#pragma once

#include "term/value.h"

#include <optional>

namespace clew {

/// A value whose structure a rule can look into.
class Part : public Value {
public:
  Part() = default;
  explicit Part(Value value) : Value(value) {}

  using Value::is;
  bool is(Op op) const { return is_symbolic() && term()->is(op); }
  /// Whether this is `op` with a number as its second operand.
  bool is_by_number(Op op) const { return is(op) && term()->operands[1]->is_constant(); }
  bool is_extension() const { return is(Op::ZeroExtend) || is(Op::SignExtend); }
  bool is_lookup() const { return is_symbolic() && term()->kind == NodeKind::Lookup; }
  bool is_non_negative() const { return (facts().zeros & sign_bit(width())) != 0; }
  /// The bits that may be set.
  uint64_t live_bits() const { return ~facts().zeros & low_mask(width()); }

  Part operator[](unsigned operand) const { return Part(term()->operands[operand]); }
  Operation operation() const { return term()->operation; }
  unsigned low_bit() const { return operation().low_bit; }
};

/// An operation about to be built. Some operand is symbolic, and if the operation is commutative, the first
/// is.
struct Application {
  Operation operation;
  Part a, b, c;

  Op op() const { return operation.op; }
  unsigned width() const { return operation.width; }
  Value number(uint64_t bits) const { return {bits, operation.width}; }
  /// The same operation at the width of other operands.
  Value on(Value x, Value y = {}) const { return apply(clew::operation(op(), x.width()), x, y); }
};

using Rewritten = std::optional<Value>;
inline constexpr std::nullopt_t declined = std::nullopt;

struct Rule {
  std::string_view name;
  std::vector<Op> ops;
  Rewritten (*rewrite)(const Application&);
};

std::vector<Rule> arithmetic_rules();
std::vector<Rule> bitwise_rules();
std::vector<Rule> comparison_rules();
std::vector<Rule> equation_rules();
std::vector<Rule> float_rules();
std::vector<Rule> nan_rules();
std::vector<Rule> swap_rules();
std::vector<Rule> width_rules();

const std::vector<Rule>& all_rules();
/// In the order in which they are tried.
std::span<const Rule* const> rules_for(Op op);

/// The inverse of an odd number modulo 2^64.
constexpr uint64_t odd_inverse(uint64_t odd) {
  uint64_t inverse = odd;
  for (unsigned right_bits = 3; right_bits < 64; right_bits *= 2) inverse *= 2 - odd * inverse;
  return inverse;
}

} // namespace clew
