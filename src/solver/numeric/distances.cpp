#include "solver/numeric/distances.h"

#include "solver/float/rank.h"

#include <algorithm>
#include <bit>

namespace clew {
namespace {

constexpr Rank far = Rank{1} << 90;

/// 1 plus a logarithm that is linear between powers of two.
double score(Rank distance) {
  const auto bits = std::bit_cast<uint64_t>(static_cast<double>(distance) + 2);
  return static_cast<double>(bits - std::bit_cast<uint64_t>(1.0)) * 0x1p-52;
}

Rank apart(Rank a, Rank b) { return a < b ? b - a : a - b; }

Rank floats_apart(Rank a, Rank b, FloatFormat format) {
  return is_nan(a, format) != is_nan(b, format) ? far : apart(a, b);
}

Rank integers_apart(uint64_t a, uint64_t b, unsigned width) {
  return std::min((a - b) & low_mask(width), (b - a) & low_mask(width));
}

Rank operands_apart(Term comparison, uint64_t a, uint64_t b, uint64_t last) {
  const unsigned width = comparison->operands[0]->width();
  if (comparison->is(Op::ExtendedCompare))
    return floats_apart(extended_rank(a, last), extended_rank(b, last >> 16), extended);
  if (comparison->is(Op::FloatCompare))
    return floats_apart(rank_of(a, width), rank_of(b, width), binary_format(width));
  return comparison->is(Op::Ult) ? apart(a, b) : integers_apart(a, b, width);
}

} // namespace

Distances::Distances(const Problem& problem) {
  constexpr unsigned deepest_logic = 5;
  for (const auto* group : {&problem.domains, &problem.constraints})
    for (const Constraint& constraint : *group)
      if (!constraint.is_trivial()) tops_.push_back(add(constraint, deepest_logic));
}

size_t Distances::add(Constraint constraint, unsigned depth) {
  constraint = peeled(std::move(constraint));
  const Term term = constraint.term;
  Goal goal{constraint, holds_binary_float(term) ? Kind::Float : Kind::Integer, roots_.size()};
  if (depth > 0 && term->width() == 1 && constraint.allowed.is_single() &&
      (term->is(Op::And) || term->is(Op::Or))) {
    goal.kind = term->is(Op::And) == constraint.allowed.contains(1) ? Kind::Both : Kind::Either;
    goal.first = add({term->operands[0], constraint.allowed}, depth - 1);
    goal.second = add({term->operands[1], constraint.allowed}, depth - 1);
  } else {
    roots_.push_back(term);
    if (is_float_comparison(term) || term->is(Op::Eq) || term->is(Op::Ult) || term->is(Op::Slt)) {
      goal.kind = Kind::Comparison;
      roots_.insert(roots_.end(), {term->operands[0], term->operands[1], term->children().back()});
    }
  }
  goals_.push_back(std::move(goal));
  return goals_.size() - 1;
}

double Distances::of(const Goal& goal, const Batch& batch, size_t row) const {
  if (goal.kind == Kind::Both || goal.kind == Kind::Either) {
    const double first = of(goals_[goal.first], batch, row), second = of(goals_[goal.second], batch, row);
    return goal.kind == Kind::Both ? first + second : std::min(first, second);
  }
  const auto& [term, allowed] = goal.constraint;
  const auto root = [&](size_t offset) { return batch.result(goal.first + offset, row); };
  const uint64_t number = root(0);
  if (allowed.contains(number)) return 0;
  if (goal.kind == Kind::Comparison) return score(operands_apart(term, root(1), root(2), root(3)));

  const unsigned width = term->width();
  Rank least = far;
  for (const auto [first, last] : allowed.intervals())
    for (const uint64_t end : {first, last})
      least = std::min(least,
                       goal.kind == Kind::Float
                           ? floats_apart(rank_of(number, width), rank_of(end, width), binary_format(width))
                           : integers_apart(number, end, width));
  return score(least);
}

} // namespace clew
