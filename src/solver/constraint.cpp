#include "solver/constraint.h"

#include "solver/float/comparisons.h"
#include "term/rule.h"

#include <optional>

namespace clew {
namespace {

/// The numbers that make `comparison` true in place of its symbolic operand.
NumberSet satisfying(Part comparison) {
  const bool is_left = comparison[1].is_concrete();
  const uint64_t number = comparison[is_left ? 1 : 0].number();
  const unsigned width = comparison[0].width();
  if (comparison.is(Op::Eq)) return NumberSet::only(number);
  const uint64_t least = comparison.is(Op::Slt) ? sign_bit(width) : 0;
  return (is_left ? NumberSet::wrapping(number, least - 1, width) : NumberSet::wrapping(least, number, width))
      .complement(width);
}

/// Those x for which x * factor is in `products`, without overflow.
NumberSet factors(const NumberSet& products, uint64_t factor) {
  NumberSet set;
  for (const auto [first, last] : products.intervals())
    set.append(first / factor + (first % factor != 0), last / factor);
  return set;
}

/// Those x for which x / divisor is in `quotients`.
NumberSet dividends(const NumberSet& quotients, uint64_t divisor) {
  NumberSet set;
  for (const auto [first, last] : quotients.intervals())
    if (first <= ~uint64_t{0} / divisor)
      set.append(first * divisor, std::min<__uint128_t>((__uint128_t{last} + 1) * divisor - 1, ~uint64_t{0}));
  return set;
}

std::optional<Constraint> undo_scaling(Part x, const NumberSet& allowed) {
  const bool shifts = x.is(Op::Shl) || x.is(Op::LShr);
  if (x[1].is_symbolic() || x[1].is(0) || (shifts && x[1].number() >= x.width())) return std::nullopt;
  const uint64_t scale = shifts ? uint64_t{1} << x[1].number() : x[1].number();
  if (x.is(Op::LShr) || x.is(Op::UDiv)) return Constraint{x[0].term(), dividends(allowed, scale)};
  if (x[0].facts().max > low_mask(x.width()) / scale) return std::nullopt;
  return Constraint{x[0].term(), factors(allowed, scale)};
}

std::optional<Constraint> undo_step(Part x, const NumberSet& allowed) {
  if (x.term()->kind != NodeKind::Apply) return std::nullopt;
  const unsigned width = x.width();
  switch (x.operation().op) {
  case Op::Eq:
  case Op::Ult:
  case Op::Slt: {
    if (x[0].is_symbolic() && x[1].is_symbolic()) break;
    const NumberSet holds = satisfying(x);
    return Constraint{x[x[1].is_concrete() ? 0 : 1].term(),
                      allowed.contains(1) ? holds : holds.complement(x[0].width())};
  }
  case Op::Not: return Constraint{x[0].term(), allowed.subtracted_from(low_mask(width), width)};
  case Op::Add:
    if (x[1].is_symbolic()) break;
    return Constraint{x[0].term(), allowed.plus(-x[1].number(), width)};
  case Op::Sub:
    if (x[0].is_symbolic()) break;
    return Constraint{x[1].term(), allowed.subtracted_from(x[0].number(), width)};
  case Op::ZeroExtend: return Constraint{x[0].term(), allowed};
  case Op::SignExtend: {
    const unsigned inner = x[0].width();
    const NumberSet from_least = allowed.plus(sign_bit(inner), width) & NumberSet(0, low_mask(inner));
    return Constraint{x[0].term(), from_least.plus(sign_bit(inner), inner)};
  }
  case Op::Extract:
    if (x[0].facts().max > low_mask(x.low_bit() + width)) break;
    return Constraint{x[0].term(), dividends(allowed, uint64_t{1} << x.low_bit())};
  case Op::Concat:
    if (x[0].is_symbolic()) break;
    return Constraint{x[1].term(), allowed.plus(-(x[0].number() << x[1].width()), width)};
  case Op::Mul:
  case Op::Shl:
  case Op::LShr:
  case Op::UDiv: return undo_scaling(x, allowed);
  default: break;
  }
  return std::nullopt;
}

} // namespace

Constraint peeled(Constraint constraint) {
  for (;;) {
    constraint.allowed =
        constraint.allowed & NumberSet(constraint.term->facts.min, constraint.term->facts.max);
    if (constraint.allowed.empty() || constraint.is_trivial()) return constraint;
    std::optional<Constraint> inner = undo_step(Part(constraint.term), constraint.allowed);
    if (!inner) inner = undo_float_comparison(constraint);
    if (!inner) return constraint;
    constraint = std::move(*inner);
  }
}

Value Constraint::condition() const {
  const NumberSet excluded = allowed.complement(term->width()) & NumberSet(term->facts.min, term->facts.max);
  const bool by_exclusion = excluded.intervals().size() < allowed.intervals().size() ||
                            (excluded.is_single() && !allowed.is_single());
  Value inside = Value::truth(false);
  for (const auto [first, last] : (by_exclusion ? excluded : allowed).intervals())
    inside = inside | (first == last             ? eq(Value(term), first)
                       : last >= term->facts.max ? ule(Value(first, term->width()), term)
                                                 : within(term, first, last));
  return by_exclusion ? ~inside : inside;
}

} // namespace clew
