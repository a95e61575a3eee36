// Systems of linear equations modulo powers of two. An equation modulo 2^n is multiplied by 2^(64 - n), so
// that all have one modulus. Whatever is not a sum of multiples counts as an unknown.
#include "solver/lattice.h"
#include "solver/problem.h"
#include "solver/simplifier.h"
#include "term/rule.h"

#include <map>

namespace clew {
namespace {

struct ByAge {
  bool operator()(Term a, Term b) const { return a->index > b->index; }
};

class LinearSystem {
public:
  /// Adds that the low `bits` of `left - right` are 0.
  void add(Value left, Value right, unsigned bits) {
    Equation& equation = equations.emplace_back();
    // Going from later terms to earlier ones visits each once, however often it is shared.
    std::map<Term, uint64_t, ByAge> pending;
    const auto include = [&](Value value, uint64_t factor) {
      if (value.is_concrete())
        equation.total -= value.number() * factor;
      else
        pending[value.term()] += factor;
    };
    include(left, uint64_t{1} << (64 - bits));
    include(right, -(uint64_t{1} << (64 - bits)));
    while (!pending.empty()) {
      const auto [term, factor] = *pending.begin();
      pending.erase(pending.begin());
      if (factor == 0 || expand(Part(term), factor, include)) continue;
      const size_t column = columns_.try_emplace(term, unknowns.size()).first->second;
      if (column == unknowns.size()) unknowns.push_back(term);
      equation.coefficients.resize(unknowns.size());
      equation.coefficients[column] += factor;
    }
  }

  std::vector<Term> unknowns;
  std::vector<Equation> equations;

private:
  template <class Include>
  static bool expand(Part x, uint64_t factor, Include&& include) {
    if (x.term()->kind != NodeKind::Apply) return false;
    // Whether the factor hides all that wrapping around at this width loses.
    const auto hides_carry = [&](unsigned width) { return std::countr_zero(factor) + width >= 64; };
    const auto fits = [&](__uint128_t most) { return hides_carry(x.width()) || most <= low_mask(x.width()); };
    switch (x.operation().op) {
    case Op::Or:
    case Op::Xor:
      if ((x[0].live_bits() & x[1].live_bits()) != 0) return false;
      return include(x[0], factor), include(x[1], factor), true;
    case Op::Add:
      if (!fits(__uint128_t{x[0].facts().max} + x[1].facts().max)) return false;
      return include(x[0], factor), include(x[1], factor), true;
    case Op::Sub: return hides_carry(x.width()) && (include(x[0], factor), include(x[1], -factor), true);
    case Op::Not: return include(Value(~uint64_t{0}, x.width()), factor), include(x[0], -factor), true;
    case Op::Mul:
    case Op::Shl: {
      if (x[1].is_symbolic()) return false;
      const uint64_t multiplier = x.is(Op::Mul) ? x[1].number() : (Value(1, x.width()) << x[1]).number();
      return fits(__uint128_t{x[0].facts().max} * multiplier) && (include(x[0], factor * multiplier), true);
    }
    case Op::Extract: return x.low_bit() == 0 && fits(x[0].facts().max) && (include(x[0], factor), true);
    case Op::Concat: return include(x[0], factor << x[1].width()), include(x[1], factor), true;
    case Op::ZeroExtend: return include(x[0], factor), true;
    case Op::SignExtend: {
      if (!hides_carry(x.width())) return false;
      const Value half(sign_bit(x[0].width()), x[0].width());
      return include(x[0] + half, factor), include(half, -factor), true;
    }
    default: return false;
    }
  }

  std::map<Term, size_t, ByAge> columns_;
};

LinearSystem system_of(const Problem& problem, const PathCondition& path, Simplifier& simplifier) {
  LinearSystem system;
  std::map<Term, std::map<unsigned, Value>, ByAge> fields;
  for (const auto& [term, allowed] : problem.constraints) {
    if (!allowed.is_single()) continue;
    const Value number(allowed.min(), term->width());
    if (term->is(Op::Extract))
      fields[term->operands[0]][term->operation.low_bit] = number;
    else if (term->is(Op::Eq) && number.is(1))
      system.add(term->operands[0], term->operands[1], term->operands[0]->width());
    else if (term->width() > 1)
      system.add(term, number, term->width());
  }
  // A word that is compared byte by byte is put together again, from its low end. Rewrites may have
  // changed the lowest part beyond recognition, so the path is asked for it.
  for (const auto& [whole, parts] : fields) {
    std::optional<Value> known;
    for (const auto& [low_bit, number] : parts) {
      if (!known && low_bit > 0)
        known = simplifier.simplify(path, resize(whole, low_bit).term_in(whole->store())).term;
      if (!known)
        known = number;
      else if (known->width() == low_bit)
        known = concat(number, *known);
    }
    if (known->is_concrete()) system.add(whole, *known, known->width());
  }
  std::ranges::reverse(system.equations);
  for (Equation& equation : system.equations) equation.coefficients.resize(system.unknowns.size());
  return system;
}

/// The one variable that chooses what the unknown is, if there is such.
Term guard_of(Part unknown) {
  while (unknown.is_symbolic() && unknown.term()->arity > 0 && !unknown.is(Op::Ite)) unknown = unknown[0];
  return unknown.is(Op::Ite) && !unknown.term()->sole_variable ? unknown[0].term()->sole_variable : nullptr;
}

/// What is left of the unknowns' sets if all bytes are printable.
std::vector<NumberSet> sets_for_text(const Problem& problem, std::span<const Term> unknowns,
                                     std::vector<NumberSet> sets, Simplifier& simplifier) {
  PathCondition text;
  for (const auto& [variable, allowed] : problem.domains)
    if (variable->width() == 8) text.narrow({variable, allowed & NumberSet(' ', '~')});
  for (size_t i = 0; i < unknowns.size(); ++i) {
    const Facts facts = simplifier.simplify(text, unknowns[i]).facts;
    if (NumberSet left = sets[i] & NumberSet(facts.min, facts.max); !left.empty()) sets[i] = std::move(left);
  }
  return sets;
}

std::vector<Value> pinned(std::span<const Term> unknowns, std::span<const uint64_t> numbers) {
  std::vector<Value> conditions;
  for (size_t i = 0; i < unknowns.size(); ++i) conditions.push_back(eq(Value(unknowns[i]), numbers[i]));
  return conditions;
}

struct Pivot {
  size_t column;
  unsigned zeros; ///< its coefficient is 2 to this power
};

/// Brings the rows into echelon form, with the coefficient that has the fewest factors of 2 as each pivot.
std::vector<Pivot> eliminate(std::vector<Equation>& rows) {
  std::vector<Pivot> pivots;
  for (size_t top = 0; top < rows.size(); ++top) {
    Pivot best{0, 64};
    size_t best_row = top;
    for (size_t row = top; row < rows.size(); ++row)
      for (size_t column = 0; column < rows[row].coefficients.size(); ++column)
        if (const unsigned zeros = std::countr_zero(rows[row].coefficients[column]); zeros < best.zeros)
          best = {column, zeros}, best_row = row;
    if (best.zeros == 64) break;
    std::swap(rows[top], rows[best_row]);
    Equation& pivot = rows[top];
    const uint64_t inverse = odd_inverse(pivot.coefficients[best.column] >> best.zeros);
    for (uint64_t& coefficient : pivot.coefficients) coefficient *= inverse;
    pivot.total *= inverse;
    for (size_t row = top + 1; row < rows.size(); ++row) {
      const uint64_t factor = rows[row].coefficients[best.column] >> best.zeros;
      for (size_t i = 0; i < pivot.coefficients.size(); ++i)
        rows[row].coefficients[i] -= factor * pivot.coefficients[i];
      rows[row].total -= factor * pivot.total;
    }
    pivots.push_back(best);
  }
  return pivots;
}

} // namespace

Deduction solve_linear(const Problem& problem, const PathCondition& path, Simplifier& simplifier,
                       const StopFlag& stop) {
  constexpr size_t most_unknowns = 600;
  LinearSystem system = system_of(problem, path, simplifier);
  const std::vector<Term>& unknowns = system.unknowns;
  if (unknowns.size() <= 1 || unknowns.size() > most_unknowns || system.equations.size() > 4 * most_unknowns)
    return {};
  // Bytes that count only if the text is long enough are plain unknowns in its longest form.
  Deduction deduction;
  for (const Term unknown : unknowns)
    if (const Term length = guard_of(Part(unknown));
        length && deduction.simple_case.empty() && !path.domain(length).is_single())
      deduction.simple_case.push_back(eq(Value(length), path.domain(length).max()));
  std::vector<Equation> rows = system.equations;
  const std::vector<Pivot> pivots = eliminate(rows);
  for (size_t row = 0; row < rows.size(); ++row)
    if ((rows[row].total & low_mask(row < pivots.size() ? pivots[row].zeros : 64)) != 0)
      return {.is_impossible = true};

  // Free unknowns keep their numbers from the model.
  std::vector<uint64_t> numbers;
  std::vector<NumberSet> sets;
  for (const Term unknown : unknowns) {
    const Facts facts = simplifier.simplify(path, unknown).facts;
    const NumberSet* allowed = path.allowed(unknown);
    sets.push_back(allowed ? *allowed : NumberSet(facts.min, facts.max));
    numbers.push_back(sets.back().near(path.model().evaluate(unknown)));
  }
  std::vector<unsigned> known_bits(unknowns.size());
  for (size_t row = pivots.size(); row-- > 0;) {
    const auto [column, zeros] = pivots[row];
    uint64_t rest = rows[row].total;
    unsigned certain = 64;
    for (size_t i = 0; i < unknowns.size(); ++i) {
      if (i == column) continue;
      rest -= rows[row].coefficients[i] * numbers[i];
      certain = std::min(certain, std::countr_zero(rows[row].coefficients[i]) + known_bits[i]);
    }
    numbers[column] = (numbers[column] & ~low_mask(64 - zeros)) | rest >> zeros;
    const unsigned bits = certain - zeros, width = unknowns[column]->width();
    if (bits > width && (numbers[column] & low_mask(bits)) > low_mask(width)) return {.is_impossible = true};
    if (bits >= width) numbers[column] &= low_mask(std::max(bits, width));
    known_bits[column] = bits >= width ? 64 : bits;
    if (bits > 0)
      deduction.implied.push_back(eq(resize(unknowns[column], std::min(bits, width)), numbers[column]));
  }

  const auto fits = [&] {
    for (size_t i = 0; i < unknowns.size(); ++i)
      if (!sets[i].contains(numbers[i])) return false;
    return true;
  };
  if (fits())
    deduction.guess = pinned(unknowns, numbers);
  else if (std::ranges::count(known_bits, 64) != std::ssize(unknowns) && deduction.simple_case.empty())
    deduction.seek_guess = [&problem, &simplifier, &stop, system = std::move(system),
                            sets = std::move(sets)](uint64_t steps) {
      // Text has far fewer candidates than bytes do, and lies well off their centre.
      const std::vector<NumberSet> text_sets = sets_for_text(problem, system.unknowns, sets, simplifier);
      auto small = find_small_solution(system.equations, text_sets, stop, steps);
      if (!small && text_sets != sets) small = find_small_solution(system.equations, sets, stop, steps);
      return small ? pinned(system.unknowns, *small) : std::vector<Value>();
    };
  return deduction;
}

} // namespace clew
