#include "solver/numeric/survey.h"

#include "solver/float/gates.h"
#include "solver/float/rank.h"
#include "term/walk.h"

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

namespace clew {
namespace {

using Unclaimed = boost::unordered_flat_map<Term, const Constraint*>;

/// False unless `term` only joins numbers and unclaimed variables.
bool list_fields(Term term, unsigned low_bit, const Unclaimed& unclaimed,
                 std::vector<InputWord::Field>& fields) {
  if (term->is(Op::Concat))
    return list_fields(term->operands[0], low_bit + term->operands[1]->width(), unclaimed, fields) &&
           list_fields(term->operands[1], low_bit, unclaimed, fields);
  if (term->is(Op::ZeroExtend)) return list_fields(term->operands[0], low_bit, unclaimed, fields);
  const auto found = unclaimed.find(term);
  if (found == unclaimed.end()) return term->is_constant();
  const bool is_new = std::ranges::count(fields, found->second, &InputWord::Field::domain) == 0;
  fields.push_back({found->second, low_bit});
  return is_new;
}

/// Nothing unless each variable of `term` is an unclaimed digit, and worth another power of ten.
std::vector<InputWord::Field> list_digits(Term term, const Unclaimed& unclaimed) {
  constexpr unsigned deepest = 64;
  if (term->height > deepest) return {};
  std::vector<InputWord::Field> fields;
  boost::unordered_flat_set<Term> seen;
  Model zeros;
  bool are_digits = true;
  walk(
      term, [&](Term part) { return seen.contains(part); },
      [&](Term part) {
        seen.insert(part);
        if (!part->is_variable()) return;
        const auto found = unclaimed.find(part);
        are_digits = are_digits && found != unclaimed.end() && found->second->allowed.min() >= '0' &&
                     found->second->allowed.max() <= '9';
        if (are_digits) fields.push_back({found->second});
        zeros.set(part->variable, '0');
      });
  if (!are_digits) return {};
  const uint64_t least = zeros.evaluate(term);
  for (InputWord::Field& field : fields) {
    Model one = zeros;
    one.set(field.domain->term->variable, '1');
    uint64_t rest = field.power_of_ten = one.evaluate(term) - least;
    while (rest != 0 && rest % 10 == 0) rest /= 10;
    if (rest != 1) return {};
  }
  std::ranges::sort(fields, std::greater(), &InputWord::Field::power_of_ten);
  const bool repeats =
      std::ranges::adjacent_find(fields, {}, &InputWord::Field::power_of_ten) != fields.end();
  return repeats ? std::vector<InputWord::Field>() : fields;
}

uint64_t product_gate_count(Term term) {
  constexpr Op quadratic[] = {Op::Mul, Op::UMulHigh, Op::SMulHigh, Op::UDiv, Op::URem, Op::SDiv, Op::SRem};
  if (std::ranges::none_of(quadratic, [&](Op op) { return term->is(op); })) return 0;
  const auto bits = [](Term part) { return std::popcount(~part->facts.zeros & low_mask(part->width())); };
  return uint64_t{3} * bits(term->operands[0]) * bits(term->operands[1]);
}

} // namespace

Survey::Survey(const Problem& problem) {
  std::vector<Term> floats, converted, joined;
  boost::unordered_flat_set<Term> seen;
  const auto visit = [&](Term term) {
    seen.insert(term);
    product_gates += product_gate_count(term);
    if (term->is(Op::Concat)) joined.push_back(term);
    if (!is_float(term)) return;
    has_floats = true;
    gates += float_gate_count(term->operation);
    if (!operand_format(term->operation)) converted.push_back(term->operands[0]);
    if (operand_format(term->operation) == extended) return;
    for (const Term operand : term->children().first(float_operand_count(term->operation.op)))
      operand->is_constant() ? numbers.push_back(real_number(operand->number, operand->width()))
                             : floats.push_back(operand);
  };
  for (const Constraint& constraint : problem.constraints)
    walk(
        constraint.term, [&](Term term) { return seen.contains(term); }, visit);
  size = seen.size();

  Unclaimed unclaimed;
  for (const Constraint& domain : problem.domains) unclaimed.emplace(domain.term, &domain);
  const auto add = [&](InputWord word) {
    for (const InputWord::Field& field : word.fields) unclaimed.erase(field.domain->term);
    if (!word.fields.empty()) words.push_back(std::move(word));
  };
  const auto claim = [&](Term term, bool as_float) {
    InputWord word{term, {}, as_float};
    if (list_fields(term, 0, unclaimed, word.fields)) add(std::move(word));
  };
  for (const Term term : floats) claim(term, true);
  for (const Term term : converted) add({term, list_digits(term, unclaimed)});
  std::ranges::stable_sort(joined, std::greater(), &Node::width);
  for (const Term term : joined) claim(term, false);
  for (const Constraint& domain : problem.domains) claim(domain.term, false);
}

} // namespace clew
