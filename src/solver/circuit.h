#pragma once

#include "base/stop.h"
#include "solver/solver.h"

#include <memory>
#include <span>

namespace clew {

/// A SAT variable, or its negation if negative.
using Literal = int;

/// Boolean gates on a SAT solver. Gates with constant or repeated inputs fold, and equal gates are one.
class Circuit {
public:
  static constexpr Literal one = 1;
  static constexpr Literal zero = -1;

  explicit Circuit(const StopFlag& stop);
  ~Circuit();

  Literal input();
  Literal both(Literal a, Literal b);
  Literal either(Literal a, Literal b) { return -both(-a, -b); }
  Literal all(std::vector<Literal> literals);
  Literal differ(Literal a, Literal b);
  Literal parity(Literal a, Literal b, Literal c);
  Literal majority(Literal a, Literal b, Literal c);
  Literal choose(Literal condition, Literal then, Literal otherwise);

  /// Requires for good that one of the literals holds.
  void require(std::span<const Literal> clause);
  void require(std::initializer_list<Literal> clause) { require(std::span(clause)); }

  Verdict solve(std::span<const Literal> assumptions, uint64_t conflicts);
  /// After Sat.
  bool holds(Literal literal);

  size_t size() const;
  /// Over all searches so far. Here and in `solve`, one in a large circuit counts as several, as it takes
  /// longer.
  uint64_t conflicts() const;

private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

} // namespace clew
