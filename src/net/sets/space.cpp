#include "net/sets/space.h"

namespace clew::net {
namespace {

using Kind = ExprNode::Kind;

/// Relating this many pairs of unknown bits costs a BDD up to 2^8 nodes.
constexpr unsigned most_related_bits = 8;

bool bit_of(Wide value, size_t index) { return (value >> index & 1) != 0; }

} // namespace

Space::Space(const StopFlag& stop, uint64_t most_bytes) : bdds(stop, most_bytes), stop_(stop) {}

Symbol& Space::add_symbol(std::string name, unsigned width, Wide usual) {
  Symbol& added =
      symbols_.emplace_back(Symbol{.name = std::move(name), .first = variables(), .width = width});
  Bits all;
  for (unsigned i = 0; i < width; ++i) {
    all.push_back(bdds.make(added.first + i, Bdd::Empty, Bdd::All));
    usual_.push_back(bit_of(usual, width - 1 - i));
    owners_.push_back(symbols_.size() - 1);
  }
  added.word = word(all);
  return added;
}

Word Space::symbol(const std::string& name, unsigned width, Notation notation, bool is_input, Wide usual) {
  if (const auto found = named_.find({name, width}); found != named_.end()) return found->second;
  Symbol& added = add_symbol(name, width, usual);
  added.notation = notation;
  added.is_input = is_input;
  return named_[{name, width}] = added.word;
}

Word Space::number(Wide value, unsigned width) {
  Bits all(width);
  for (unsigned i = 0; i < width; ++i) all[i] = bit_of(value, width - 1 - i) ? Bdd::All : Bdd::Empty;
  return word(all);
}

std::optional<Wide> Space::as_number(Word word) const {
  Wide value = 0;
  for (const Bdd bit : bits(word)) {
    if (!is_constant(bit)) return {};
    value = value << 1 | (bit == Bdd::All ? 1 : 0);
  }
  return value;
}

Wide Space::value_of(Word word, const Assignment& assignment) const {
  Wide value = 0;
  for (const Bdd bit : bits(word)) value = value << 1 | (bdds.holds(bit, assignment) ? 1 : 0);
  return value;
}

bool Space::is_hard(Kind kind, const Bits& a, const Bits& b) const {
  unsigned related = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    if (kind == Kind::Equal && a[i] == ~b[i]) return false;
    if (!is_constant(a[i]) && !is_constant(b[i]) && bdds.top(a[i]) != bdds.top(b[i])) ++related;
  }
  return related > most_related_bits;
}

Bits Space::compute(Kind kind, const Bits& a, const Bits& b) {
  Bits result(a.size());
  Bdd carry = kind == Kind::Subtract || kind == Kind::Equal ? Bdd::All : Bdd::Empty;
  for (size_t i = a.size(); i-- > 0;) {
    const Bdd x = a[i], y = kind == Kind::Subtract ? ~b[i] : b[i];
    if (kind == Kind::And || kind == Kind::Or) {
      result[i] = kind == Kind::And ? bdds.both(x, y) : bdds.either(x, y);
      continue;
    }
    const Bdd differs = result[i] = bdds.differ(x, y);
    if (kind == Kind::Equal) carry = bdds.choose(differs, Bdd::Empty, carry);
    if (kind == Kind::Less) carry = bdds.choose(differs, y, carry);
    if (kind == Kind::Add || kind == Kind::Subtract) {
      result[i] = bdds.differ(differs, carry);
      carry = bdds.choose(differs, carry, x);
    }
  }
  return kind == Kind::Equal || kind == Kind::Less ? Bits{carry} : result;
}

Word Space::apply(Kind kind, Word a, Word b) {
  if (kind != Kind::Subtract && kind != Kind::Less && a > b) std::swap(a, b);
  if (const auto found = results_.find({kind, a, b}); found != results_.end()) return found->second;
  if (!is_hard(kind, bits(a), bits(b))) return results_[{kind, a, b}] = word(compute(kind, bits(a), bits(b)));
  static const std::map<Kind, std::string> signs{
      {Kind::Add, " + "}, {Kind::Subtract, " - "}, {Kind::And, " & "}, {Kind::Or, " | "},
      {Kind::Xor, " ^ "}, {Kind::Equal, " == "},   {Kind::Less, " < "}};
  std::string name =
      '(' + describe(a, Notation::Decimal) + signs.at(kind) + describe(b, Notation::Decimal) + ')';
  Symbol& added =
      add_symbol(std::move(name), kind == Kind::Equal || kind == Kind::Less ? 1 : bits(a).size(), 0);
  added.definition = {kind, a, b};
  has_definitions_ = true;
  return results_[{kind, a, b}] = added.word;
}

void Space::complete_definitions(Assignment& assignment) {
  for (const Symbol& symbol : symbols_) {
    if (!symbol.definition) continue;
    const auto known = [&](Word operand) {
      Bits all = bits(operand);
      for (Bdd& bit : all) bit = bdds.holds(bit, assignment) ? Bdd::All : Bdd::Empty;
      return all;
    };
    const Bits result =
        compute(symbol.definition->kind, known(symbol.definition->a), known(symbol.definition->b));
    for (unsigned i = 0; i < symbol.width; ++i) assignment[symbol.first + i] = result[i] == Bdd::All;
  }
}

Bdd Space::masked(Word value, Wide wanted, Wide mask) {
  const Bits& all = bits(value);
  Bdd rest = Bdd::All;
  for (size_t i = all.size(); mask != 0; mask >>= 1, wanted >>= 1) {
    const Bdd bit = all[--i];
    if ((mask & 1) != 0) rest = bdds.choose((wanted & 1) != 0 ? bit : ~bit, rest, Bdd::Empty);
  }
  return rest;
}

Bdd Space::between(Word value, Wide least, Wide most) {
  const Bits& all = bits(value);
  Bdd above = Bdd::All, below = Bdd::All;
  for (size_t i = all.size(); i-- > 0; least >>= 1, most >>= 1) {
    above = (least & 1) != 0 ? bdds.choose(all[i], above, Bdd::Empty) : bdds.choose(all[i], Bdd::All, above);
    below = (most & 1) != 0 ? bdds.choose(all[i], below, Bdd::All) : bdds.choose(all[i], Bdd::Empty, below);
  }
  return bdds.both(above, below);
}

Assignment Space::nearest_usual(Bdd set) const {
  Assignment assignment = usual_;
  while (!is_constant(set)) {
    const uint32_t variable = bdds.top(set);
    if (bdds.low(set) == Bdd::Empty) assignment[variable] = true;
    if (bdds.high(set) == Bdd::Empty) assignment[variable] = false;
    set = assignment[variable] ? bdds.high(set) : bdds.low(set);
  }
  return assignment;
}

Assignment Space::example(Bdd set) {
  if (!has_definitions_) return nearest_usual(set);
  Assignment assignment;
  solve(set, &assignment);
  return assignment;
}

} // namespace clew::net
