// Elimination over GF(2), for CRCs, shift registers and their like.
#include "base/random.h"
#include "solver/affine_table.h"
#include "solver/problem.h"
#include "term/evaluation.h"
#include "term/rule.h"

#include <bitset>
#include <unordered_map>

namespace clew {
namespace {

/// The XOR of some unknown bits, and of 1 if the last place is set.
constexpr size_t most_unknowns = 511;
using Parity = std::bitset<most_unknowns + 1>;
using Word = std::vector<Parity>; ///< empty if the term is not linear

Parity constant(bool bit) { return Parity().set(most_unknowns, bit); }
std::optional<bool> as_constant(Parity parity) {
  const bool bit = parity[most_unknowns];
  return parity.reset(most_unknowns).none() ? std::optional(bit) : std::nullopt;
}

std::optional<Parity> product(const Parity& a, const Parity& b) {
  if (const auto bit = as_constant(a)) return *bit ? b : a;
  if (const auto bit = as_constant(b)) return *bit ? a : b;
  return a == b ? std::optional(a) : (a ^ b) == constant(true) ? std::optional(Parity()) : std::nullopt;
}

class Linearizer {
public:
  explicit Linearizer(const Problem& problem) {
    size_t next = 0;
    for (const Constraint& variable : problem.domains) {
      const Facts facts = variable.allowed.facts(variable.term->width());
      Word& word = words_[variable.term];
      for (unsigned bit = 0; bit < variable.term->width(); ++bit, ++next)
        word.push_back(((facts.zeros | facts.ones) >> bit & 1) != 0 ? constant(facts.ones >> bit & 1)
                                                                    : Parity().set(next));
    }
  }

  const Word& word_of(Term root) {
    walk(
        root, [&](Term term) { return words_.contains(term); },
        [&](Term term) { words_[term] = translate(term); });
    return words_[root];
  }

private:
  static constexpr size_t most_terms = 20'000;

  Word translate(Term term) {
    const auto is_opaque = [&](Term operand) { return words_[operand].empty(); };
    if (words_.size() > most_terms || std::ranges::any_of(term->children(), is_opaque)) return {};
    if (term->is_constant()) return mapped(term, {}, [&](uint64_t) { return term->number; });
    const Word& a = words_[term->operands[0]];
    const auto open_bits = [](const Word& word) {
      return std::ranges::count_if(word, [](const Parity& bit) { return !as_constant(bit); });
    };
    const bool is_unary = term->arity == 1 || (term->arity == 2 && term->operands[1]->is_constant());
    const uint64_t second = term->arity == 2 && is_unary ? term->operands[1]->number : 0;
    // Any function of one bit is linear.
    if (is_unary && (open_bits(a) <= 1 || moves_bits(term, a)))
      return mapped(term, a, [&](uint64_t x) { return evaluate_node(term, x, second, 0); });
    if (term->kind == NodeKind::Lookup || term->arity == 1) return {};
    const Word& b = words_[term->operands[1]];
    if (term->operands[0]->is_constant() && term->arity == 2 && open_bits(b) <= 1)
      return mapped(term, b,
                    [&](uint64_t x) { return evaluate_node(term, term->operands[0]->number, x, 0); });
    if (term->is(Op::Slt) && Value(term->operands[1]).is(0)) return {a.back()};
    return bitwise(term, a, b);
  }

  static bool moves_bits(Term term, const Word& operand) {
    if (term->kind == NodeKind::Lookup) return as_affine(*term->table, operand.size()).has_value();
    constexpr Op moving[] = {Op::Not,      Op::Shl,     Op::LShr,       Op::AShr,      Op::RotateLeft,
                             Op::ByteSwap, Op::Extract, Op::ZeroExtend, Op::SignExtend};
    return std::ranges::find(moving, term->operation.op) != std::end(moving);
  }

  /// `function` is affine in the open bits of `operand`, so its values at a few points define it.
  template <class Function>
  static Word mapped(Term term, const Word& operand, Function&& function) {
    uint64_t base = 0;
    for (size_t bit = 0; bit < operand.size(); ++bit)
      base |= uint64_t{as_constant(operand[bit]).value_or(false)} << bit;
    const uint64_t offset = function(base);
    Word word;
    for (unsigned bit = 0; bit < term->width(); ++bit) word.push_back(constant(offset >> bit & 1));
    for (size_t from = 0; from < operand.size(); ++from)
      for (uint64_t column = as_constant(operand[from]) ? 0 : function(base | uint64_t{1} << from) ^ offset;
           column != 0; column &= column - 1)
        word[std::countr_zero(column)] ^= operand[from];
    return word;
  }

  Word bitwise(Term term, const Word& a, const Word& b) {
    Word word;
    if (term->is(Op::Concat)) {
      word = b;
      word.insert(word.end(), a.begin(), a.end());
    } else if (term->is(Op::Xor) || term->is(Op::And) || term->is(Op::Or) || term->is(Op::Ite)) {
      for (unsigned bit = 0; bit < term->width(); ++bit) {
        const Parity& last = words_[term->children().back()][bit];
        const auto both = term->is(Op::Xor)   ? Parity()
                          : term->is(Op::Ite) ? product(a[0], b[bit] ^ last)
                                              : product(a[bit], last);
        if (!both) return {};
        word.push_back(term->is(Op::And) ? *both : term->is(Op::Ite) ? *both ^ last : *both ^ a[bit] ^ last);
      }
    }
    return word;
  }

  std::unordered_map<Term, Word> words_;
};

/// Equations "parity = 0" in reduced echelon form.
class Equations {
public:
  /// False if it contradicts the others.
  bool add(Parity equation) {
    for (const auto& [pivot, row] : rows_)
      if (equation[pivot]) equation ^= row;
    if (const auto bit = as_constant(equation)) return !*bit;
    size_t pivot = most_unknowns - 1;
    while (!equation[pivot]) --pivot;
    for (auto& [other, row] : rows_)
      if (row[pivot]) row ^= equation;
    rows_.emplace_back(pivot, equation);
    return true;
  }

  /// Sets the bits that the others decide.
  void complete(Parity& bits) const {
    bits.set(most_unknowns);
    for (const auto& [pivot, row] : rows_)
      if ((bits & row).count() % 2 != 0) bits.flip(pivot);
  }

  size_t rank() const { return rows_.size(); }

private:
  std::vector<std::pair<size_t, Parity>> rows_;
};

} // namespace

Verdict solve_parities(const Problem& problem, Model& model, const StopFlag& stop) {
  size_t unknowns = 0, open_bits = 0;
  for (const Constraint& variable : problem.domains) {
    const Facts facts = variable.allowed.facts(variable.term->width());
    unknowns += variable.term->width();
    open_bits += variable.term->width() - std::popcount(facts.zeros | facts.ones);
  }
  if (unknowns > most_unknowns) return Verdict::Unknown;

  Linearizer linearizer(problem);
  Equations equations;
  for (const auto& [term, allowed] : problem.constraints) {
    if (!allowed.is_single()) continue;
    const bool equates = term->is(Op::Eq) && allowed.contains(1);
    const Word& left = linearizer.word_of(equates ? term->operands[0] : term);
    const Word& right = linearizer.word_of(equates ? term->operands[1]
                                                   : term->store().constant(allowed.min(), term->width()));
    for (size_t bit = 0; bit < std::min(left.size(), right.size()); ++bit)
      if (!equations.add(left[bit] ^ right[bit])) return Verdict::Unsat;
  }
  if (equations.rank() == 0) return Verdict::Unknown;

  // The free bits are drawn from the domains, in the hope that the others then fall into theirs.
  const bool is_determined = equations.rank() == open_bits;
  Random random(problem.hash());
  std::vector<uint64_t> numbers(problem.domains.size());
  for (unsigned draws = 0, evaluations = 0; draws < 2000 && evaluations < 8 && !stop.raised(); ++draws) {
    Parity bits;
    for (size_t at = 0; const auto& [variable, allowed] : problem.domains) {
      bits |= Parity(draws == 0 ? allowed.near(model.evaluate(variable))
                                : allowed.at(random.below(allowed.size())))
              << at;
      at += variable->width();
    }
    equations.complete(bits);
    bool fits = true;
    for (size_t i = 0; i < numbers.size() && fits; bits >>= problem.domains[i++].term->width()) {
      numbers[i] = (bits & Parity(low_mask(problem.domains[i].term->width()))).to_ullong();
      fits = problem.domains[i].allowed.contains(numbers[i]);
    }
    if (fits) {
      Model trial = model;
      for (size_t i = 0; i < numbers.size(); ++i) trial.set(problem.domains[i].term->variable, numbers[i]);
      if (problem.is_solved_by(trial)) return model = trial, Verdict::Sat;
      ++evaluations;
    }
    if (is_determined) return Verdict::Unsat;
  }
  return Verdict::Unknown;
}

} // namespace clew
