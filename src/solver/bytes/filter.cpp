#include "solver/bytes/filter.h"

#include "term/walk.h"

#include <boost/unordered/unordered_flat_map.hpp>

namespace clew {
namespace {

/// In operations: that of a call before any trial, for each byte, and of a step that serves only one row.
constexpr uint64_t cost_a_byte = 100, cost_of_lone_step = 16;

using Dependence = boost::unordered_flat_map<Term, bool>;

Dependence dependence_on(Term variable, Term root) {
  Dependence depends;
  walk(
      root, [&](Term term) { return depends.contains(term); },
      [&](Term term) {
        const bool does = std::ranges::any_of(term->children(), [&](Term part) { return depends[part]; });
        depends[term] = does || term == variable;
      });
  return depends;
}

/// What operand `which` must be if the term is to be `target`, where no two values of it give one result.
std::optional<Value> undo(Term term, unsigned which, Value target) {
  if (term->kind != NodeKind::Apply) return std::nullopt;
  const Value other = term->operands[term->arity == 2 ? 1 - which : which];
  const unsigned width = term->operands[which]->width();
  switch (term->operation.op) {
  case Op::Add: return target - other;
  case Op::Sub: return which == 0 ? target + other : other - target;
  case Op::Xor: return target ^ other;
  case Op::Not: return ~target;
  case Op::Mul: {
    const bool wraps = __uint128_t{term->operands[which]->facts.max} * other.facts().max > low_mask(width);
    if (wraps || (other.facts().min == 0 && target.facts().min == 0)) return std::nullopt;
    return udiv(target, other);
  }
  case Op::ZeroExtend:
  case Op::SignExtend: return extract(target, 0, width);
  case Op::Concat: return extract(target, which == 0 ? other.width() : 0, width);
  default: return std::nullopt;
  }
}

/// Null unless `term == target` leaves the variable at most one value, whatever the others are.
Term solved_for(Term variable, Term term, Value target) {
  Dependence depends = dependence_on(variable, term);
  while (term != variable) {
    const auto leads_on = [&](Term part) { return depends[part]; };
    const std::span parts = term->children();
    if (std::ranges::count_if(parts, leads_on) != 1) return nullptr;
    const unsigned which = std::ranges::find_if(parts, leads_on) - parts.begin();
    const std::optional<Value> inner = undo(term, which, target);
    if (!inner) return nullptr;
    target = *inner;
    term = parts[which];
  }
  return target.term_in(variable->store());
}

/// Writes the next `rows` entries of a column that repeats each value `run` times, starting at entry `first`.
void fill_column(uint64_t* column, size_t rows, std::span<const uint8_t> values, uint64_t run,
                 uint64_t first) {
  size_t rank = first / run % values.size();
  for (uint64_t left = run - first % run; rows > 0; --rows) {
    *column++ = values[rank];
    if (--left > 0) continue;
    left = run;
    if (++rank == values.size()) rank = 0;
  }
}

} // namespace

ByteFilter::ByteFilter(const Constraint& constraint, std::vector<Term> bytes)
    : constraint_(constraint), bytes_(std::move(bytes)), batch_({&constraint.term, 1}, bytes_, {}) {}

bool ByteFilter::holds(std::span<const uint8_t> values, uint64_t& work) {
  for (size_t which = 0; which < values.size(); ++which) batch_.input(which, 0) = values[which];
  batch_.run(1);
  work += cost_of_lone_step * batch_.cost();
  return constraint_.allowed.contains(batch_.result(0, 0));
}

std::optional<size_t> ByteFilter::widest_solvable(std::span<const ByteSet> sets) {
  if (!constraint_.allowed.is_single()) return std::nullopt;
  if (solutions_.empty())
    for (const Term byte : bytes_)
      solutions_.push_back(
          {solved_for(byte, constraint_.term, Value(constraint_.allowed.min(), constraint_.term->width()))});
  std::optional<size_t> widest;
  for (size_t which = 0; which < sets.size(); ++which)
    if (solutions_[which].term && sets[which].size() > (widest ? sets[*widest].size() : 1)) widest = which;
  return widest;
}

void ByteFilter::keep_solutions(size_t rows, std::optional<size_t> solved, std::span<const ByteSet> sets,
                                std::span<ByteSet> kept, uint64_t& work) {
  if (solved) {
    auto& [term, batch] = solutions_[*solved];
    if (!batch) batch.emplace(std::span(&term, 1), bytes_, Model());
    for (size_t which = 0; which < sets.size(); ++which)
      if (which != *solved) std::copy_n(&batch_.input(which, 0), rows, &batch->input(which, 0));
    batch->run(rows);
    for (size_t row = 0; row < rows; ++row) batch_.input(*solved, row) = batch->result(0, row);
    work += rows * batch->cost();
  }
  batch_.run(rows);
  work += rows * (batch_.cost() + sets.size());
  const uint64_t least = constraint_.allowed.min(), range = constraint_.allowed.max() - least;
  for (size_t row = 0; row < rows; ++row) {
    const uint64_t result = batch_.result(0, row);
    if (result - least > range || (range > 0 && !constraint_.allowed.contains(result))) continue;
    if (solved && !sets[*solved].has(batch_.input(*solved, row))) continue;
    for (size_t which = 0; which < sets.size(); ++which) kept[which].insert(batch_.input(which, row));
  }
}

void ByteFilter::narrow(std::span<ByteSet> sets, uint64_t most_trials, uint64_t& work) {
  const std::optional<size_t> solved = widest_solvable(sets);
  work += cost_a_byte * sets.size();
  uint64_t trials = 1;
  for (size_t which = 0; which < sets.size(); ++which)
    if (which != solved && (trials *= sets[which].size()) > most_trials) return;

  std::vector<std::vector<uint8_t>> values;
  for (const ByteSet& set : sets) values.push_back(set.members());
  std::vector<ByteSet> kept(sets.size());
  for (uint64_t done = 0; done < trials; done += Batch::rows) {
    const size_t rows = std::min<uint64_t>(Batch::rows, trials - done);
    for (size_t which = 0, run = 1; which < sets.size(); ++which) {
      if (which == solved) continue;
      fill_column(&batch_.input(which, 0), rows, values[which], run, done);
      run *= values[which].size();
    }
    keep_solutions(rows, solved, sets, kept, work);
  }
  std::ranges::copy(kept, sets.begin());
}

} // namespace clew
