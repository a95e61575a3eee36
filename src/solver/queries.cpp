#include "solver/queries.h"

namespace clew {

bool try_assume(Solver& solver, PathCondition& path, Value condition) {
  const Verdict verdict = solver.assume(path, condition);
  if (verdict == Verdict::Unknown) throw Undecided();
  return verdict == Verdict::Sat;
}

BitVector evaluate(const Model& model, const BitVector& value) {
  return value.map([&](Value limb) { return Value(model.evaluate(limb), limb.width()); });
}

std::vector<BitVector> solutions(Solver& solver, PathCondition path, const BitVector& value, size_t limit) {
  std::vector<BitVector> found;
  while (found.size() < limit && (found.empty() || try_assume(solver, path, ~eq(value, found.back()))))
    found.push_back(evaluate(path.model(), value));
  return found;
}

BitVector extreme(Solver& solver, PathCondition path, const BitVector& value, Extreme which, bool is_signed) {
  for (size_t index = value.limbs().size(); index-- > 0;) {
    Value rank = value.limbs()[index];
    if (is_signed && index + 1 == value.limbs().size()) rank = rank ^ sign_bit(rank.width());
    if (which == Extreme::Greatest) rank = ~rank;
    // `minimize` passes over steps that it cannot decide, so its answer is checked.
    do solver.minimize(path, rank);
    while (try_assume(solver, path, ult(rank, path.model().evaluate(rank))));
    try_assume(solver, path, eq(rank, path.model().evaluate(rank)));
  }
  return evaluate(path.model(), value);
}

} // namespace clew
