#include "solver/numeric/bounds.h"

#include "solver/float/corners.h"
#include "term/evaluation.h"
#include "term/facts.h"

namespace clew {
namespace {

/// In operations of `enumerate`.
constexpr uint64_t integer_step_work = 10, float_step_work = 60;

/// The facts of all bits but the sign.
Facts magnitude_facts(const FloatRange& range, unsigned width) {
  FloatRange positive = (range | range.negated()) & FloatRange{0, Rank{1} << width, true};
  if (range.has_numbers() && (range.low >= 0 || range.high < 0))
    positive.low = std::min(magnitude_of(range.low), magnitude_of(range.high));
  return (positive.patterns(width) & NumberSet(0, low_mask(width - 1))).facts(width - 1);
}

FloatRange signed_range(const Facts& facts, unsigned width) {
  const uint64_t sign = sign_bit(width);
  if (((facts.min ^ facts.max) & sign) == 0)
    return {to_signed(facts.min, width), to_signed(facts.max, width)};
  return {to_signed(facts.ones | sign, width), ~facts.zeros & (sign - 1)};
}

} // namespace

Bounds::Bounds(const Problem& problem) {
  for (const auto* group : {&problem.domains, &problem.constraints})
    for (const Constraint& constraint : *group) {
      const uint32_t place = include(constraint.term);
      steps_[place].allowed = &constraint.allowed;
    }
}

uint32_t Bounds::include(Term term) {
  walk(
      term, [&](Term part) { return places_.contains(part); }, [&](Term part) { add(part); });
  return places_.at(term);
}

void Bounds::add(Term term) {
  constexpr unsigned deepest_choice = 3;
  Step step{.term = term, .given = term->facts, .facts = term->facts, .holds = true};
  for (unsigned i = 0; i < term->arity; ++i) step.operands[i] = places_.at(term->operands[i]);
  const bool takes_extended = is_float(term) && operand_format(term->operation) == extended;
  for (unsigned i = 0; takes_extended && i + 1 < term->arity; ++i)
    step.wide_operands[i] = add_wide(extended_operand(term->operands[i], term->children().back(), i),
                                     term->store(), deepest_choice);
  places_.emplace(term, steps_.size());
  steps_.push_back(step);
}

uint32_t Bounds::add_wide(ExtendedValue value, TermStore& store, unsigned depth) {
  using Origin = WideOperand::Origin;
  const Part significand(value.significand), exponent(value.exponent);
  WideOperand operand{Origin::Unrelated, include(significand.term_in(store)),
                      include(exponent.term_in(store))};
  if (const std::optional<ExtendedValue> made = extended_result(significand)) {
    operand.origin = value.exponent == made->exponent              ? Origin::Same
                     : value.exponent == (made->exponent ^ 0x8000) ? Origin::Negated
                     : value.exponent == (made->exponent & 0x7fff) ? Origin::Absolute
                                                                   : Origin::Unrelated;
  } else if (significand.is(Op::Ite) && depth > 0) {
    operand.origin = Origin::Choice;
    const bool chooses_exponent = exponent.is(Op::Ite) && exponent[0] == significand[0];
    for (const unsigned i : {0, 1})
      operand.arms[i] =
          add_wide({significand[1 + i], chooses_exponent ? exponent[1 + i] : exponent}, store, depth - 1);
  }
  wide_operands_.push_back(operand);
  return wide_operands_.size() - 1;
}

void Bounds::set(Term variable, const Facts& facts) {
  Facts& given = steps_[places_.at(variable)].given;
  if (std::exchange(given, facts) != facts) changed_bits_ |= variable->variable_bits;
}

FloatRange Bounds::range_of(const Step& step) {
  if (step.range) return *step.range;
  const unsigned width = step.term->width();
  const Facts& facts = step.facts;
  const FloatRange range = FloatRange::around({facts.min, facts.max}, width);
  if (((facts.zeros | facts.ones) & sign_bit(width)) != 0) return range;
  const uint64_t mask = low_mask(width - 1);
  const FloatRange magnitudes = FloatRange::around({facts.ones & mask, ~facts.zeros & mask}, width);
  return range & (magnitudes | magnitudes.negated());
}

FloatRange Bounds::range_of(const WideOperand& operand) const {
  using Origin = WideOperand::Origin;
  const Step &significand = steps_[operand.significand], &exponent = steps_[operand.exponent];
  if (operand.origin == Origin::Choice) {
    const Facts& condition = steps_[significand.operands[0]].facts;
    const auto arm = [&](unsigned i) { return range_of(wide_operands_[operand.arms[i]]); };
    return condition.is_number() ? arm(condition.min == 0) : arm(0) | arm(1);
  }
  if (operand.origin != Origin::Unrelated && significand.wide_range) {
    const FloatRange range = *significand.wide_range, positive{0, infinity_rank(extended), true};
    if (operand.origin == Origin::Absolute) return (range & positive) | (range.negated() & positive);
    return operand.origin == Origin::Same ? range : range.negated();
  }
  const Rank rank = extended_rank(significand.facts.min, exponent.facts.min);
  if (!significand.facts.is_number() || !exponent.facts.is_number() ||
      significand_of(rank) != significand.facts.min)
    return FloatRange::everything(extended);
  FloatRange point;
  point.include(rank, extended);
  return point;
}

FloatRange Bounds::operand_range(const Step& step, unsigned which) const {
  const Step& operand = steps_[step.operands[which]];
  const std::optional<FloatFormat> format = operand_format(step.term->operation);
  if (!format) return signed_range(operand.facts, operand.term->width());
  return format == extended ? range_of(wide_operands_[step.wide_operands[which]]) : range_of(operand);
}

/// Gives the numbers that the term can be, unless it is a part of an 80-bit number.
std::optional<NumberSet> Bounds::compute_float(Step& step) const {
  const Term term = step.term;
  const Op op = term->operation.op;
  const std::optional<FloatFormat> format = result_format(term->operation);
  const unsigned count = std::max(1U, float_operand_count(op));
  const Facts& last = steps_[step.operands[term->arity - 1]].facts;
  const uint64_t mode_bits = count == term->arity ? 0
                             : is_extended(op)    ? uint64_t{15} << x87_precision_bit
                                                  : 0xff;
  if (is_opaque(op) || (mode_bits & ~(last.zeros | last.ones)) != 0 ||
      (format == extended && term->width() != 64))
    return std::nullopt;

  RangeOperation on{term->operation, last.ones & mode_bits};
  for (unsigned i = 0; i < count; ++i) on.operands[i] = operand_range(step, i);
  const auto exponent = [&](unsigned i) { return wide_operands_[step.wide_operands[i]].exponent; };
  on.is_square = (op == Op::FloatMul || op == Op::ExtendedMul || is_float_comparison(term)) &&
                 term->operands[0] == term->operands[1] && (!is_extended(op) || exponent(0) == exponent(1));
  if (!format) return on.integers();
  (format == extended ? step.wide_range : step.range) = on.range(*format);
  return step.range ? std::optional(step.range->patterns(term->width())) : std::nullopt;
}

/// Negations, choices and magnitudes keep what is known of a float whose sign is not.
void Bounds::compute_integer(Step& step) const {
  const Term term = step.term;
  const unsigned width = term->width();
  const Step &a = steps_[step.operands[0]], &b = steps_[step.operands[1]], &c = steps_[step.operands[2]];
  const Facts operands[] = {a.facts, b.facts, c.facts};
  step.facts = term->kind == NodeKind::Lookup ? facts_of_lookup(*term->table, width, a.facts)
                                              : facts_of(term->operation, operands);
  if (term->is(Op::Ite) && (b.range || c.range)) {
    step.range = a.facts.is_number() ? range_of(a.facts.min != 0 ? b : c) : range_of(b) | range_of(c);
  } else if (term->is(Op::Xor) && a.range && b.facts == exactly(sign_bit(width), width)) {
    step.range = a.range->negated();
  } else if (term->is(Op::Extract) && a.range && term->operation.low_bit == 0 &&
             width + 1 == a.term->width()) {
    step.facts = intersect(step.facts, magnitude_facts(*a.range, width + 1), width);
  }
}

/// False if the term can be nothing that it may be.
bool Bounds::update(Step& step) const {
  const Term term = step.term;
  const unsigned width = term->width();
  const auto operand = [&](unsigned i) -> const Facts& { return steps_[step.operands[i]].facts; };
  bool is_known = term->arity > 0;
  for (unsigned i = 0; i < term->arity; ++i) is_known = is_known && operand(i).is_number();

  std::optional<NumberSet> possible;
  step.facts = step.given;
  step.range = step.wide_range = std::nullopt;
  if (is_known)
    step.facts = exactly(evaluate_node(term, operand(0).min, term->arity > 1 ? operand(1).min : 0,
                                       term->arity > 2 ? operand(2).min : 0),
                         width);
  else if (is_float(term))
    possible = compute_float(step);
  else if (term->arity > 0)
    compute_integer(step);

  if (step.allowed && !step.facts.is_empty()) {
    if (!possible) possible = NumberSet(step.facts.min, step.facts.max);
    NumberSet left = *possible & *step.allowed;
    step.holds = left == *possible;
    if (step.range) step.range = *step.range & FloatRange::around(left, width);
    possible = std::move(left);
  }
  if (possible && possible->empty()) return false;
  if (possible) step.facts = intersect(step.facts, possible->facts(width), width);
  return !step.facts.is_empty() && (!step.range || step.range->has_numbers() || step.range->may_be_nan);
}

std::optional<bool> Bounds::judge() {
  bool all_hold = true;
  for (Step& step : steps_) {
    if ((step.term->variable_bits & changed_bits_) != 0) {
      work_ += is_float(step.term) ? float_step_work : integer_step_work;
      if (!update(step)) return false;
    }
    all_hold = all_hold && step.holds;
  }
  work_ += steps_.size();
  changed_bits_ = 0;
  return all_hold ? std::optional(true) : std::nullopt;
}

} // namespace clew
