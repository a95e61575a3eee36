#include "os/input/stream.h"
#include "term/rule.h"

#include <map>

namespace clew {
namespace {

/// Eight bits of a value.
struct Field {
  Part whole;
  unsigned low_bit;
  std::pair<Term, unsigned> key() const { return {whole.term(), low_bit}; }
};

/// Follows the bits back through operations that only move them.
Field origin_of(Field field) {
  for (;;) {
    const auto [x, low] = field;
    const uint64_t mask = uint64_t{0xff} << low;
    if (x.is(Op::Extract))
      field = {x[0], low + x.low_bit()};
    else if (x.is_extension() && low + 8 <= x[0].width())
      field = {x[0], low};
    else if (x.is(Op::Concat) && (low >= x[1].width() || low + 8 <= x[1].width()))
      field = low >= x[1].width() ? Field{x[0], low - x[1].width()} : Field{x[1], low};
    else if (x.is(Op::ByteSwap))
      field = {x[0], x.width() - 8 - low};
    else if (x.is_by_number(Op::LShr) && x[1].number() + low + 8 <= x.width())
      field = {x[0], static_cast<unsigned>(low + x[1].number())};
    else if (x.is_by_number(Op::Shl) && x[1].number() <= low)
      field = {x[0], static_cast<unsigned>(low - x[1].number())};
    else if (x.is(Op::Or) && ((x[0].live_bits() & mask) == 0 || (x[1].live_bits() & mask) == 0))
      field = {x[(x[0].live_bits() & mask) == 0], low};
    else
      return field;
  }
}

} // namespace

Value is_echo(Value byte) {
  std::map<std::pair<Term, unsigned>, Value> known;
  const auto answer = [&](const Field& field) -> std::optional<Value> {
    if (!field.whole.is(Op::Ite))
      return Value::truth(field.whole.is_symbolic() && is_input_byte(field.whole.term()));
    const auto found = known.find(field.key());
    return found == known.end() ? std::nullopt : std::optional(found->second);
  };
  const Field root = origin_of({Part(byte), 0});
  for (std::vector<Field> pending = {root}; !answer(root);) {
    const Field choice = pending.back();
    const Field then = origin_of({choice.whole[1], choice.low_bit}),
                otherwise = origin_of({choice.whole[2], choice.low_bit});
    if (const auto first = answer(then), second = answer(otherwise); first && second) {
      known[choice.key()] = ite(choice.whole[0], *first, *second);
      pending.pop_back();
    } else {
      pending.push_back(first ? otherwise : then);
    }
  }
  return *answer(root);
}

} // namespace clew
