#include "net/engine/evaluator.h"

#include <fmt/core.h>
#include <utility>

namespace clew::net {

using Kind = ExprNode::Kind;

std::string access_problem(const Slots& slots, const Field& field, BoxId box) {
  const std::string& name = name_of(field.name);
  const std::optional<Slot> place = slot_for(slots, field, box);
  if (!place)
    return fmt::format("{} needs the tag {}, which is not defined", name, name_of(field.address.tag));
  const auto frames = frames_at(slots, *place);
  if (frames.empty()) return name + " is not allocated";
  if (frames.back().width == field.width) return name + " has no value";
  return fmt::format("{} has {} bits, but what is there has {}", name, field.width, frames.back().width);
}

Word Evaluator::read(const Field& field) {
  const Slot* slot = find_field(slots_, field, visit_.box);
  if (slot && slot->value != Slot::unassigned) return slot->value;
  const bool is_header = field.space == Field::Space::Header;
  if (unsafe == Bdd::Empty && (is_header || absent == Bdd::Empty))
    problem = access_problem(slots_, field, visit_.box);
  Bdd& packets = is_header ? unsafe : absent;
  packets = space_.bdds.either(packets, ~(is_header ? absent : unsafe));
  return space_.number(0, field.width);
}

Word Evaluator::new_symbol(const Field& field) {
  std::string name = visit_.prefix + name_of(field.name);
  if (const uint32_t count = ++visit_.symbols[field.name]; count > 1) name += fmt::format("#{}", count);
  if (visit_.number > 1) name += fmt::format("@{}", visit_.number);
  return space_.symbol(name, field.width, field.notation, visit_.box == Slot::everyone);
}

Bdd Evaluator::test(const Expr& condition) {
  const std::vector<Expr>& operands = condition->operands;
  switch (condition->kind) {
  case Kind::Exists: {
    const Slot* slot = find_field(slots_, condition->field, visit_.box);
    return slot && slot->value != Slot::unassigned ? Bdd::All : Bdd::Empty;
  }
  case Kind::Masked: return space_.masked(value(operands[0]), condition->number, condition->mask);
  case Kind::Between: return space_.between(value(operands[0]), condition->number, condition->mask);
  case Kind::Not: return ~test(operands[0]);
  case Kind::And:
  case Kind::Or: {
    const bool is_and = condition->kind == Kind::And;
    const Bdd first = test(operands[0]), undecided = is_and ? first : ~first;
    if (undecided == Bdd::Empty) return first;
    // A bad read counts only for the packets that get as far as the second operand.
    const Bdd was_unsafe = std::exchange(unsafe, Bdd::Empty), was_absent = std::exchange(absent, Bdd::Empty);
    const Bdd second = test(operands[1]);
    Bdds& bdds = space_.bdds;
    unsafe = bdds.either(was_unsafe, bdds.both(bdds.without(unsafe, was_absent), undecided));
    absent = bdds.either(was_absent, bdds.both(bdds.without(absent, was_unsafe), undecided));
    return is_and ? bdds.both(first, second) : bdds.either(first, second);
  }
  default: return space_.bits(value(condition))[0];
  }
}

Word Evaluator::value(const Expr& expr) {
  const std::vector<Expr>& operands = expr->operands;
  switch (expr->kind) {
  case Kind::Number: return space_.number(expr->number, expr->width);
  case Kind::Read: return read(expr->field);
  case Kind::Symbol: return new_symbol(expr->field);
  case Kind::Exists:
  case Kind::Masked:
  case Kind::Between: return space_.word({test(expr)});
  case Kind::Not: {
    Bits bits = space_.bits(value(operands[0]));
    for (Bdd& bit : bits) bit = ~bit;
    return space_.word(bits);
  }
  case Kind::Slice: {
    const Bits& whole = space_.bits(value(operands[0]));
    Bits bits(expr->width);
    for (size_t i = 0; i < bits.size() && i + expr->number < whole.size(); ++i)
      bits[bits.size() - 1 - i] = whole[whole.size() - 1 - i - expr->number];
    return space_.word(bits);
  }
  case Kind::Concat: {
    Bits bits = space_.bits(value(operands[0]));
    const Bits& low = space_.bits(value(operands[1]));
    bits.insert(bits.end(), low.begin(), low.end());
    return space_.word(bits);
  }
  default:
    if (expr->width == 1 && (expr->kind == Kind::And || expr->kind == Kind::Or))
      return space_.word({test(expr)});
    const Word first = value(operands[0]);
    return space_.apply(expr->kind, first, value(operands[1]));
  }
}

} // namespace clew::net
