#include "solver/blaster.h"

#include "solver/float/gates.h"
#include "term/floats.h"
#include "term/walk.h"

namespace clew {

Bits Blaster::translate(Term term) {
  static const Bits none;
  const auto operand = [&](unsigned i) -> const Bits& {
    return i < term->arity ? bits_.at(term->operands[i]) : none;
  };
  if (term->is_constant()) return Words::number(term->number, term->width());
  if (term->is_variable()) return words_.inputs(term->width());
  has_opaque_terms_ = has_opaque_terms_ || (is_float(term) && is_opaque(term->operation.op));
  Bits bits = term->kind == NodeKind::Lookup ? words_.lookup(*term->table, term->width(), operand(0))
              : is_float(term)               ? float_gates(words_, term, operand(0), operand(1), operand(2))
                               : words_.apply(term->operation, operand(0), operand(1), operand(2));
  // Ranges know bits that gates do not show, and constant bits fold the gates above them.
  for (unsigned i = 0; i < term->width(); ++i) {
    if (((term->facts.zeros | term->facts.ones) >> i & 1) == 0) continue;
    const Literal known = (term->facts.ones >> i & 1) != 0 ? Circuit::one : Circuit::zero;
    if (bits[i] != known) circuit_.require({known == Circuit::one ? bits[i] : -bits[i]});
    bits[i] = known;
  }
  return bits;
}

Literal Blaster::literal_of(Term condition) {
  walk(
      condition, [&](Term term) { return stop_.raised() || knows(term); },
      [&](Term term) {
        if (!stop_.raised()) bits_.emplace(term, translate(term));
      });
  return stop_.raised() ? Circuit::one : bits_.at(condition)[0];
}

void Blaster::require(Term condition) { circuit_.require({literal_of(condition)}); }

Verdict Blaster::solve(std::span<const Term> assumptions, uint64_t conflicts) {
  std::vector<Literal> literals;
  for (const Term condition : assumptions) literals.push_back(literal_of(condition));
  return stop_.raised() ? Verdict::Unknown : circuit_.solve(literals, conflicts);
}

std::optional<uint64_t> Blaster::number_of(Term variable) {
  const auto found = bits_.find(variable);
  if (found == bits_.end()) return std::nullopt;
  uint64_t number = 0;
  for (unsigned i = 0; i < variable->width(); ++i) number |= uint64_t{circuit_.holds(found->second[i])} << i;
  return number;
}

} // namespace clew
