#pragma once

#include "solver/circuit.h"

#include <map>
#include <vector>

namespace clew {

/// The bits of a word, lowest first.
using Bits = std::vector<Literal>;

/// Builds the circuits of operations on words.
class Words {
public:
  explicit Words(Circuit& circuit) : circuit_(circuit) {}

  static Bits number(uint64_t number, size_t width);
  Bits inputs(size_t width);
  Bits apply(Operation operation, const Bits& a, const Bits& b, const Bits& c);
  Bits lookup(const Table& table, unsigned width, const Bits& index);
  Literal less(const Bits& a, const Bits& b);
  Literal equal(const Bits& a, const Bits& b);

private:
  struct Division {
    Bits quotient;
    Bits remainder;
  };

  Bits choose(Literal condition, const Bits& then, const Bits& otherwise);
  Bits add(const Bits& a, const Bits& b, Literal carry = Circuit::zero);
  Bits subtract(const Bits& a, const Bits& b);
  Bits negate_if(Literal condition, const Bits& a);
  Bits multiply(const Bits& a, const Bits& b);
  Bits multiply_by_number(const Bits& a, const Bits& factor);
  Division divide(const Bits& a, const Bits& b);
  Division divide_by_number(const Bits& a, const Bits& divisor);
  Division divide_signed(const Bits& a, const Bits& b);
  Bits shift(Op op, Bits a, const Bits& amount);
  Bits rotate(Bits a, const Bits& amount);
  Bits trailing_zeros(const Bits& a);
  Bits population(std::span<const Literal> bits, size_t width);
  Bits select_entry(const Table& table, unsigned width, std::span<const Literal> index, uint64_t first);

  Circuit& circuit_;
  std::map<std::pair<Bits, Bits>, Division> divisions_; ///< by a number: quotient and remainder share them
};

} // namespace clew
