#pragma once

#include "base/random.h"
#include "term/model.h"
#include "term/store.h"

namespace clew {

/// Makes seeded random values over a few variables, with parts and numbers that often repeat.
class RandomTerms {
public:
  RandomTerms(TermStore& store, uint64_t seed) : random(seed), store_(store) {}

  Value variable(unsigned number, unsigned width) { return store_.variable(number << 8 | width, width); }

  uint64_t number(unsigned width) {
    const uint64_t edges[] = {0,
                              1,
                              ~uint64_t{0},
                              sign_bit(width),
                              uint64_t{1} << random.below(width),
                              low_mask(random.below(width) + 1),
                              random.below(width),
                              random.below(width),
                              random.next(),
                              random.next()};
    return edges[random.below(std::size(edges))] & low_mask(width);
  }

  Model model() {
    Model made;
    for (unsigned which = 0; which < variable_count; ++which)
      for (unsigned width = 1; width <= 64; ++width) made.set(which << 8 | width, number(width));
    return made;
  }

  Value value(unsigned width, unsigned depth) {
    if (random.one_in(4) && !recent_[width].empty())
      return recent_[width][random.below(recent_[width].size())];
    const Value made =
        depth == 0 ? variable(random.below(variable_count), width) : operation_of(width, depth - 1);
    if (made.is_symbolic()) recent_[width].push_back(made);
    return made;
  }

  void forget() { recent_ = {}; }

  Random random;
  unsigned variable_count = 3;
  unsigned widest = 16;

private:
  Value operand(unsigned width, unsigned depth) {
    return random.one_in(2) ? Value(number(width), width) : value(width, random.below(depth + 1));
  }

  Value operation_of(unsigned width, unsigned depth) {
    const auto op = static_cast<Op>(width == 1 && random.one_in(2)
                                        ? static_cast<unsigned>(random.one_in(2) ? Op::Eq : Op::Ne) +
                                              random.below(2) * random.below(5)
                                        : random.below(static_cast<unsigned>(Op::Ite) + 3));
    const unsigned other =
        random.one_in(4) ? 1 + random.below(widest) : std::min(widest, 4U << random.below(4));
    if (op > Op::Ite) {
      std::vector<uint64_t> table(1 + random.below(16));
      for (uint64_t& entry : table) entry = random.next() & low_mask(width);
      return lookup(table, width, value(4, depth));
    }
    if (info(op).shape == Shape::Compare) {
      const Value left = value(other, depth);
      return resize(apply(operation(op, other), left, operand(other, depth)), width);
    }
    if (op == Op::Ite) {
      const Value condition = value(1, depth), then = operand(width, depth);
      return ite(condition, then, operand(width, depth));
    }
    if (op == Op::Concat && width > 1) {
      const unsigned low = random.one_in(2) ? width / 2 : 1 + random.below(width - 1);
      const Value high = operand(width - low, depth);
      return concat(high, value(low, depth));
    }
    if (info(op).shape == Shape::Resize || (op == Op::ByteSwap && width % 8 != 0)) {
      const Value inner = value(other, depth);
      if (other > width) return extract(inner, random.one_in(2) ? 0 : random.below(other - width + 1), width);
      return op == Op::SignExtend ? resize_signed(inner, width) : resize(inner, width);
    }
    const Value a = random.one_in(8) ? operand(width, depth) : value(width, depth), b = operand(width, depth);
    return apply(operation(op, width), a, info(op).arity > 1 ? b : Value(),
                 info(op).arity > 2 ? operand(width, depth) : Value());
  }

  TermStore& store_;
  std::array<std::vector<Value>, 65> recent_;
};

} // namespace clew
