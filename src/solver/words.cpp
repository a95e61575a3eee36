#include "solver/words.h"

#include "solver/affine_table.h"

#include <algorithm>
#include <stdexcept>

namespace clew {
namespace {

constexpr Literal one = Circuit::one;
constexpr Literal zero = Circuit::zero;

bool is_number(const Bits& a) {
  return std::ranges::all_of(a, [](Literal bit) { return std::abs(bit) == one; });
}

/// The width without the leading bits that are known to be 0.
size_t live_width(const Bits& a) {
  size_t width = a.size();
  while (width > 0 && a[width - 1] == zero) --width;
  return width;
}

Bits resized(Bits a, size_t width, Literal fill = zero) {
  a.resize(width, fill);
  return a;
}

Bits field(const Bits& a, size_t low_bit, size_t width) {
  return {a.begin() + low_bit, a.begin() + low_bit + width};
}

Bits joined(const Bits& high, Bits low) {
  low.insert(low.end(), high.begin(), high.end());
  return low;
}

Bits inverted(Bits a) {
  for (Literal& bit : a) bit = -bit;
  return a;
}

Bits with_sign_flipped(Bits a) {
  a.back() = -a.back();
  return a;
}

Bits shifted_left(const Bits& a, size_t by) { return resized(joined(a, Bits(by, zero)), a.size()); }

template <class Bit>
Bits generate(size_t width, Bit&& bit) {
  Bits bits(width);
  for (size_t i = 0; i < width; ++i) bits[i] = bit(i);
  return bits;
}

} // namespace

Bits Words::number(uint64_t number, size_t width) {
  return generate(width, [&](size_t i) { return i < 64 && (number >> i & 1) != 0 ? one : zero; });
}

Bits Words::inputs(size_t width) {
  return generate(width, [&](size_t) { return circuit_.input(); });
}

Bits Words::choose(Literal condition, const Bits& then, const Bits& otherwise) {
  return generate(then.size(), [&](size_t i) { return circuit_.choose(condition, then[i], otherwise[i]); });
}

Literal Words::less(const Bits& a, const Bits& b) {
  Literal borrow = zero;
  for (size_t i = 0; i < a.size(); ++i) borrow = circuit_.majority(-a[i], b[i], borrow);
  return borrow;
}

Literal Words::equal(const Bits& a, const Bits& b) {
  return circuit_.all(generate(a.size(), [&](size_t i) { return -circuit_.differ(a[i], b[i]); }));
}

Bits Words::add(const Bits& a, const Bits& b, Literal carry) {
  return generate(a.size(), [&](size_t i) {
    const Literal sum = circuit_.parity(a[i], b[i], carry);
    if (i + 1 < a.size()) carry = circuit_.majority(a[i], b[i], carry);
    return sum;
  });
}

Bits Words::subtract(const Bits& a, const Bits& b) { return add(a, inverted(b), one); }

Bits Words::negate_if(Literal condition, const Bits& a) {
  const Bits flipped = generate(a.size(), [&](size_t i) { return circuit_.differ(a[i], condition); });
  return add(flipped, Bits(a.size(), zero), condition);
}

Bits Words::multiply(const Bits& a, const Bits& b) {
  const size_t width = a.size();
  const size_t needed = live_width(a) + live_width(b);
  if (needed < width) return resized(multiply(resized(a, needed), resized(b, needed)), width);
  if (is_number(b)) return multiply_by_number(a, b);
  if (is_number(a)) return multiply_by_number(b, a);
  Bits product(width, zero);
  for (size_t row = 0; row < width; ++row)
    product =
        add(product,
            generate(width, [&](size_t i) { return i < row ? zero : circuit_.both(a[i - row], b[row]); }));
  return product;
}

/// A run of three or more ones in the factor costs one subtraction and one addition: 0111 is 1000 - 1.
Bits Words::multiply_by_number(const Bits& a, const Bits& factor) {
  const size_t width = a.size();
  const auto is_set = [&](size_t i) { return i < width && factor[i] == one; };
  Bits product(width, zero);
  std::vector<size_t> negative_digits;
  bool carry = false;
  for (size_t i = 0; i < width; ++i) {
    if (is_set(i) == carry) continue;
    carry = is_set(i + 1) && (carry || is_set(i + 2));
    if (carry)
      negative_digits.push_back(i);
    else
      product = add(product, shifted_left(a, i));
  }
  for (const size_t digit : negative_digits) product = subtract(product, shifted_left(a, digit));
  return product;
}

/// Long division, which gives the results of SMT-LIB for a divisor of 0 by itself.
Words::Division Words::divide(const Bits& a, const Bits& b) {
  if (is_number(b) && live_width(b) > 0) return divide_by_number(a, b);
  const Bits divisor = resized(b, b.size() + 1);
  Division result{Bits(a.size()), Bits(b.size(), zero)};
  for (size_t i = a.size(); i-- > 0;) {
    const Bits partial = joined(result.remainder, {a[i]});
    const size_t live = std::min(a.size() - i, b.size());
    result.quotient[i] = -less(partial, divisor);
    const Bits kept = resized(partial, live);
    result.remainder = resized(choose(result.quotient[i], subtract(kept, resized(b, live)), kept), b.size());
  }
  return result;
}

/// Names q and r and requires a = q * divisor + r, which propagates in both directions.
Words::Division Words::divide_by_number(const Bits& a, const Bits& divisor) {
  const size_t live = live_width(a);
  const size_t divisor_width = live_width(divisor);
  if (live < divisor_width) return {Bits(a.size(), zero), resized(a, divisor.size())};
  const auto [place, is_new] = divisions_.try_emplace({a, divisor});
  if (!is_new) return place->second;

  // Neither the product nor the sum can overflow with one more bit.
  const size_t width = live + 1;
  const Bits quotient = resized(inputs(live - divisor_width + 1), width);
  const Bits remainder = resized(inputs(divisor_width), width);
  const Bits factor = resized(divisor, width);
  const Bits total = add(multiply_by_number(quotient, factor), remainder);
  for (size_t i = 0; i < width; ++i) {
    const Literal bit = i < live ? a[i] : zero;
    circuit_.require({-total[i], bit});
    circuit_.require({total[i], -bit});
  }
  circuit_.require({less(remainder, factor)});
  return place->second = {resized(quotient, a.size()), resized(remainder, divisor.size())};
}

Words::Division Words::divide_signed(const Bits& a, const Bits& b) {
  const Bits divisor = negate_if(b.back(), b);
  const Division magnitudes = divide(negate_if(a.back(), a), divisor);
  return {negate_if(circuit_.differ(a.back(), b.back()), magnitudes.quotient),
          negate_if(a.back(), magnitudes.remainder)};
}

Bits Words::shift(Op op, Bits a, const Bits& amount) {
  const size_t width = a.size();
  const Literal fill = op == Op::AShr ? a.back() : zero;
  Literal too_far = zero;
  for (size_t stage = 0; stage < width; ++stage) {
    const uint64_t by = uint64_t{1} << stage;
    if (by >= width)
      too_far = circuit_.either(too_far, amount[stage]);
    else
      a = choose(amount[stage],
                 op == Op::Shl ? shifted_left(a, by) : resized(field(a, by, width - by), width, fill), a);
  }
  return choose(too_far, Bits(width, fill), a);
}

Bits Words::rotate(Bits a, const Bits& amount) {
  const size_t width = a.size();
  for (size_t stage = 0; stage < width; ++stage) {
    const size_t by = (uint64_t{1} << stage) % width;
    if (by != 0) a = choose(amount[stage], joined(field(a, 0, width - by), field(a, width - by, by)), a);
  }
  return a;
}

Bits Words::trailing_zeros(const Bits& a) {
  Bits count = number(a.size(), a.size());
  for (size_t i = a.size(); i-- > 0;) count = choose(a[i], number(i, a.size()), count);
  return count;
}

Bits Words::population(std::span<const Literal> bits, size_t width) {
  if (bits.size() == 1) return resized({bits[0]}, width);
  const Bits low = population(bits.first(bits.size() / 2), width);
  return add(low, population(bits.subspan(bits.size() / 2), width));
}

/// A decision diagram for each output bit: equal subtrees are one gate, so regular tables stay small.
Bits Words::select_entry(const Table& table, unsigned width, std::span<const Literal> index, uint64_t first) {
  if (index.empty() || first >= table.entries.size()) return number(table.at(first), width);
  const auto half = [&](uint64_t top) {
    return select_entry(table, width, index.first(index.size() - 1), first | top << (index.size() - 1));
  };
  if (std::abs(index.back()) == one) return half(index.back() == one);
  const Bits lower = half(0);
  return choose(index.back(), half(1), lower);
}

Bits Words::lookup(const Table& table, unsigned width, const Bits& index) {
  const std::optional<AffineMap> map = as_affine(table, live_width(index));
  if (!map) return select_entry(table, width, index, 0);
  Bits result = number(map->offset, width);
  for (size_t from = 0; from < map->columns.size(); ++from)
    for (unsigned to = 0; to < width; ++to)
      if ((map->columns[from] >> to & 1) != 0) result[to] = circuit_.differ(result[to], index[from]);
  return result;
}

Bits Words::apply(Operation operation, const Bits& a, const Bits& b, const Bits& c) {
  const size_t width = operation.width;
  const auto high_product = [&](Literal a_fill, Literal b_fill) {
    return field(multiply(resized(a, 2 * width, a_fill), resized(b, 2 * width, b_fill)), width, width);
  };
  switch (operation.op) {
  case Op::Add: return add(a, b);
  case Op::Sub: return subtract(a, b);
  case Op::Mul: return multiply(a, b);
  case Op::UMulHigh: return high_product(zero, zero);
  case Op::SMulHigh: return high_product(a.back(), b.back());
  case Op::UDiv: return divide(a, b).quotient;
  case Op::URem: return divide(a, b).remainder;
  case Op::SDiv: return divide_signed(a, b).quotient;
  case Op::SRem: return divide_signed(a, b).remainder;
  case Op::UDivWide: return resized(divide(joined(a, b), c).quotient, width);
  case Op::URemWide: return divide(joined(a, b), c).remainder;
  case Op::SDivWide: return resized(divide_signed(joined(a, b), c).quotient, width);
  case Op::SRemWide: return divide_signed(joined(a, b), c).remainder;
  case Op::And: return generate(width, [&](size_t i) { return circuit_.both(a[i], b[i]); });
  case Op::Or: return generate(width, [&](size_t i) { return circuit_.either(a[i], b[i]); });
  case Op::Xor: return generate(width, [&](size_t i) { return circuit_.differ(a[i], b[i]); });
  case Op::Not: return inverted(a);
  case Op::Shl:
  case Op::LShr:
  case Op::AShr: return shift(operation.op, a, b);
  case Op::RotateLeft: return rotate(a, b);
  case Op::LeadingZeros: return trailing_zeros({a.rbegin(), a.rend()});
  case Op::TrailingZeros: return trailing_zeros(a);
  case Op::PopCount: return population(a, width);
  case Op::ByteSwap: return generate(width, [&](size_t i) { return a[width - 8 - i / 8 * 8 + i % 8]; });
  case Op::Eq: return {equal(a, b)};
  case Op::Ne: return {-equal(a, b)};
  case Op::Ult: return {less(a, b)};
  case Op::Ule: return {-less(b, a)};
  case Op::Slt: return {less(with_sign_flipped(a), with_sign_flipped(b))};
  case Op::Sle: return {-less(with_sign_flipped(b), with_sign_flipped(a))};
  case Op::Extract: return field(a, operation.low_bit, width);
  case Op::ZeroExtend: return resized(a, width);
  case Op::SignExtend: return resized(a, width, a.back());
  case Op::Concat: return joined(a, b);
  case Op::SignBits:
    return generate(width, [&](size_t i) { return 8 * i + 7 < a.size() ? a[8 * i + 7] : zero; });
  case Op::Ite: return choose(a[0], b, c);
  default: throw std::logic_error("a floating-point operation is not one on words");
  }
}

} // namespace clew
