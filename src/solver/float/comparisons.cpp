#include "solver/float/comparisons.h"

#include "solver/float/rank.h"
#include "term/evaluation.h"

namespace clew {
namespace {

constexpr unsigned deepest_test = 8;

/// The comparison that alone decides `term`.
Term deciding_comparison(Term term, unsigned depth) {
  if (is_float_comparison(term)) return term;
  Term found = nullptr;
  for (const Term operand : term->children()) {
    if (operand->is_constant()) continue;
    const Term below = depth > 0 ? deciding_comparison(operand, depth - 1) : nullptr;
    if (!below || (found && found != below)) return nullptr;
    found = below;
  }
  return found;
}

uint64_t evaluate_for_order(Term term, uint64_t order) {
  if (is_float_comparison(term)) return order;
  uint64_t operands[3] = {};
  for (unsigned i = 0; i < term->arity; ++i) operands[i] = evaluate_for_order(term->operands[i], order);
  return evaluate_node(term, operands[0], operands[1], operands[2]);
}

std::optional<Constraint> as_patterns(Part comparison, const NumberSet& orders) {
  const Part a = comparison[0], b = comparison[1], mode = comparison[2];
  const unsigned width = a.width();
  const FloatRange all = FloatRange::everything(binary_format(width));
  NumberSet patterns;
  const auto add_if = [&](uint8_t order, FloatRange range) {
    if (orders.contains(order)) patterns = patterns | range.patterns(width);
  };
  add_if(float_order::unordered, {.may_be_nan = true});
  if (a == b && a.is_symbolic()) {
    add_if(float_order::equal, {all.low, all.high});
    return Constraint{a.term(), patterns};
  }
  if (a.is_symbolic() == b.is_symbolic() || mode.is_symbolic() || mode.number() > float_mode::rounding)
    return std::nullopt;
  const bool is_left = a.is_symbolic();
  const Rank number = rank_of((is_left ? b : a).number(), width);
  const FloatRange equal = magnitude_of(number) == 0 ? FloatRange{-1, 0} : FloatRange{number, number};
  if (is_nan(number, binary_format(width))) {
    add_if(float_order::unordered, all);
  } else {
    add_if(float_order::equal, equal);
    add_if(is_left ? float_order::less : float_order::greater, {all.low, equal.low - 1});
    add_if(is_left ? float_order::greater : float_order::less, {equal.high + 1, all.high});
  }
  return Constraint{(is_left ? a : b).term(), patterns};
}

} // namespace

std::optional<Constraint> undo_float_comparison(const Constraint& constraint) {
  const Term comparison = deciding_comparison(constraint.term, deepest_test);
  if (!comparison) return std::nullopt;
  NumberSet orders;
  for (const uint8_t order : float_orders)
    if (constraint.allowed.contains(evaluate_for_order(constraint.term, order))) orders.append(order, order);
  if (orders.size() == std::size(float_orders))
    return Constraint{comparison, {comparison->facts.min, comparison->facts.max}};
  if (comparison->is(Op::FloatCompare))
    if (std::optional<Constraint> inner = as_patterns(Part(comparison), orders)) return inner;
  Constraint result{comparison, std::move(orders)};
  return result == constraint ? std::nullopt : std::optional(std::move(result));
}

} // namespace clew
