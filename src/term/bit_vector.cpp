#include "term/bit_vector.h"

#include <algorithm>
#include <bit>
#include <stdexcept>

namespace clew {
namespace {

/// The same as `extract`, but quick to find one of the parts that `a` was joined from.
Value part_of(Value a, unsigned low_bit, unsigned width) {
  while (a.is_symbolic() && a.term()->is(Op::Concat)) {
    const Term high = a.term()->operands[0], low = a.term()->operands[1];
    const bool is_high = low_bit >= low->width();
    if (!is_high && low_bit + width > low->width()) break;
    a = is_high ? high : low;
    if (is_high) low_bit -= low->width();
  }
  return extract(a, low_bit, width);
}

Value sign_of(const BitVector& a) { return a.field(a.width() - 1, 1); }

BitVector limb_by_limb(Op op, const BitVector& a, const BitVector& b) {
  size_t index = 0;
  return a.map([&](Value limb) { return apply(operation(op, limb.width()), limb, b.limbs()[index++]); });
}

BitVector add(const BitVector& a, const BitVector& b, Value carry) {
  size_t index = 0;
  return a.map([&](Value limb) {
    const Value sum = limb + b.limbs()[index++], total = sum + resize(carry, limb.width());
    if (index < a.limbs().size()) carry = ult(sum, limb) | (carry & eq(total, 0));
    return total;
  });
}

BitVector multiply(const BitVector& a, const BitVector& b) {
  BitVector product(0, a.width());
  const unsigned count = a.limbs().size();
  for (unsigned row = 0; row < count; ++row) {
    const Value factor = resize(a.limbs()[row], 64);
    if (factor.is(0)) continue;
    BitVector lows(0, 64 * row), highs(0, 64 * (row + 1));
    for (unsigned column = 0; row + column < count; ++column) {
      const Value other = resize(b.limbs()[column], 64);
      lows.append(factor * other);
      if (row + column + 1 < count) highs.append(apply(operation(Op::UMulHigh, 64), factor, other));
    }
    product = add(add(product, resize(lows, a.width()), {}), resize(highs, a.width()), {});
  }
  return product;
}

Value compare(Op op, const BitVector& a, const BitVector& b) {
  const bool is_signed = op == Op::Slt || op == Op::Sle;
  Value holds = Value::truth(op == Op::Ule || op == Op::Sle);
  for (size_t index = 0; index < a.limbs().size(); ++index) {
    const Value x = a.limbs()[index], y = b.limbs()[index];
    holds = (is_signed && index + 1 == a.limbs().size() ? slt(x, y) : ult(x, y)) | (eq(x, y) & holds);
  }
  return holds;
}

bool fits_one_limb(const BitVector& a) {
  return std::all_of(a.limbs().begin() + 1, a.limbs().end(), [](Value limb) { return limb.is(0); });
}

struct Division {
  BitVector quotient, remainder;
};

Division divide_by_limb(const BitVector& a, Value divisor) {
  Value rest(0, 64);
  std::vector<Value> digits;
  for (size_t index = a.limbs().size(); index-- > 0;) {
    const Value limb = resize(a.limbs()[index], 64);
    const bool narrow = rest.is(0);
    digits.push_back(narrow ? udiv(limb, divisor) : apply(operation(Op::UDivWide, 64), rest, limb, divisor));
    rest = narrow ? urem(limb, divisor) : apply(operation(Op::URemWide, 64), rest, limb, divisor);
  }
  BitVector quotient;
  for (; !digits.empty(); digits.pop_back()) quotient.append(digits.back());
  const Value by_zero = eq(divisor, 0);
  return {ite(by_zero, ~BitVector(0, a.width()), resize(quotient, a.width())),
          ite(by_zero, a, resize(BitVector(rest), a.width()))};
}

Division divide(const BitVector& a, const BitVector& b) {
  if (fits_one_limb(b)) return divide_by_limb(a, b.limbs()[0]);
  const unsigned width = a.width();
  Division result{{}, BitVector(0, width)};
  // The remainder has no more bits than have been brought down, so doubling it loses none.
  for (unsigned bit = width; bit-- > 0;) {
    const BitVector doubled = concat(extract(result.remainder, 0, width - 1), a.field(bit, 1));
    const Value fits = compare(Op::Ule, b, doubled);
    result.remainder = ite(fits, apply(Op::Sub, doubled, b), doubled);
    result.quotient = concat(result.quotient, fits);
  }
  return result;
}

BitVector negated_if(Value condition, const BitVector& a) { return ite(condition, -a, a); }

Division divide_signed(const BitVector& a, const BitVector& b) {
  const Division plain = divide(negated_if(sign_of(a), a), negated_if(sign_of(b), b));
  return {negated_if(sign_of(a) ^ sign_of(b), plain.quotient), negated_if(sign_of(a), plain.remainder)};
}

/// `count` is at most the width.
BitVector shift_by(Op op, const BitVector& a, unsigned count) {
  const unsigned width = a.width(), kept = width - count;
  if (op == Op::Shl) return concat(extract(a, 0, kept), BitVector(0, count));
  if (op == Op::RotateLeft) return concat(extract(a, 0, kept), extract(a, kept, count));
  if (op == Op::LShr) return resize(extract(a, count, kept), width);
  return resize_signed(kept == 0 ? BitVector(sign_of(a)) : extract(a, count, kept), width);
}

BitVector shift(Op op, BitVector a, BitVector amount) {
  const unsigned width = a.width();
  const BitVector limit(width, width);
  if (op == Op::RotateLeft) amount = divide(amount, limit).remainder;
  const Value count = ite(compare(Op::Ult, amount, limit), amount.limbs()[0], Value(width, 64));
  if (count.is_concrete()) return shift_by(op, a, count.number());
  for (unsigned bit = 0; 1u << bit <= width; ++bit)
    a = ite(extract(count, bit, 1), shift_by(op, a, 1u << bit), a);
  return a;
}

} // namespace

BitVector::BitVector(uint64_t number, unsigned width) : width_(width) {
  for (unsigned at = 0; at < width; at += 64)
    limbs_.emplace_back(at == 0 ? number : 0, std::min(width - at, 64u));
}

BitVector BitVector::of_bytes(std::string_view bytes) {
  BitVector made;
  while (!bytes.empty()) {
    const size_t count = std::min<size_t>(bytes.size(), 8);
    uint64_t number = 0;
    for (const char byte : bytes.substr(bytes.size() - count)) number = number << 8 | uint8_t(byte);
    made.append(Value(number, 8 * count));
    bytes.remove_suffix(count);
  }
  return made;
}

Value BitVector::field(unsigned low_bit, unsigned width) const {
  const unsigned index = low_bit / 64, offset = low_bit % 64, here = std::min(width, 64 - offset);
  const Value low = part_of(limbs_[index], offset, here);
  return here == width ? low : concat(extract(limbs_[index + 1], 0, width - here), low);
}

bool BitVector::is_concrete() const {
  return std::all_of(limbs_.begin(), limbs_.end(), [](Value limb) { return limb.is_concrete(); });
}

std::string BitVector::bytes() const {
  std::string text((width_ + 7) / 8, '\0');
  for (size_t at = 0; at < text.size(); ++at)
    text[text.size() - 1 - at] = static_cast<char>(limbs_[at / 8].number() >> 8 * (at % 8));
  return text;
}

void BitVector::append(Value high) {
  const unsigned joined = std::min(-width_ % 64, high.width());
  if (joined != 0) limbs_.back() = concat(extract(high, 0, joined), limbs_.back());
  if (joined != high.width()) limbs_.push_back(extract(high, joined, high.width() - joined));
  width_ += high.width();
}

void BitVector::append(const BitVector& high) {
  for (const Value limb : high.limbs()) append(limb);
}

BitVector apply(Op op, const BitVector& a, const BitVector& b) {
  if (a.limbs().size() == 1) return apply(operation(op, a.width()), a.value(), b.value());
  if (a.width() == 0 && info(op).shape != Shape::Compare) return a;
  switch (op) {
  case Op::Add: return add(a, b, Value::truth(false));
  case Op::Sub: return add(a, ~b, Value::truth(true));
  case Op::Mul: return multiply(a, b);
  case Op::UDiv: return divide(a, b).quotient;
  case Op::URem: return divide(a, b).remainder;
  case Op::SDiv: return divide_signed(a, b).quotient;
  case Op::SRem: return divide_signed(a, b).remainder;
  case Op::And:
  case Op::Or:
  case Op::Xor: return limb_by_limb(op, a, b);
  case Op::Shl:
  case Op::LShr:
  case Op::AShr:
  case Op::RotateLeft: return shift(op, a, b);
  case Op::Eq: return eq(a, b);
  case Op::Ne: return ~eq(a, b);
  case Op::Ult:
  case Op::Ule:
  case Op::Slt:
  case Op::Sle: return compare(op, a, b);
  default: throw std::logic_error("the operation is not defined on wide values");
  }
}

BitVector operator~(const BitVector& a) {
  return a.map([](Value limb) { return ~limb; });
}

BitVector operator-(const BitVector& a) { return apply(Op::Sub, BitVector(0, a.width()), a); }

Value eq(const BitVector& a, const BitVector& b) {
  Value all = Value::truth(true);
  for (size_t index = 0; index < a.limbs().size(); ++index)
    all = all & eq(a.limbs()[index], b.limbs()[index]);
  return all;
}

BitVector ite(Value condition, const BitVector& then, const BitVector& otherwise) {
  size_t index = 0;
  return then.map([&](Value limb) { return ite(condition, limb, otherwise.limbs()[index++]); });
}

BitVector extract(const BitVector& a, unsigned low_bit, unsigned width) {
  BitVector part;
  for (unsigned at = 0; at < width; at += 64) part.append(a.field(low_bit + at, std::min(width - at, 64u)));
  return part;
}

BitVector concat(const BitVector& high, BitVector low) {
  low.append(high);
  return low;
}

BitVector resize(const BitVector& a, unsigned width) {
  if (width <= a.width()) return extract(a, 0, width);
  if (a.width() % 64 == 0) return concat(BitVector(0, width - a.width()), a);
  const unsigned whole = align_down(a.width(), 64);
  const BitVector filled =
      concat(resize(a.limbs().back(), std::min(width - whole, 64u)), extract(a, 0, whole));
  return resize(filled, width);
}

BitVector resize_signed(const BitVector& a, unsigned width) {
  if (width <= a.width() || a.width() == 0) return resize(a, width);
  BitVector extended = extract(a, 0, align_down(a.width() - 1, 64));
  for (Value next = a.limbs().back(); extended.width() < width; next = sign_of(a))
    extended.append(resize_signed(next, std::min(width - extended.width(), 64u)));
  return extended;
}

BitVector reverse_bytes(const BitVector& a) {
  // Joined parts go byte by byte, so that reversing a symbol twice gives the very same term.
  if (a.limbs().size() == 1 && !(a.value().is_symbolic() && a.value().term()->is(Op::Concat)))
    return apply(operation(Op::ByteSwap, a.width()), a.value());
  BitVector reversed;
  for (unsigned at = a.width(); at != 0; at -= 8) reversed.append(a.field(at - 8, 8));
  return reversed;
}

} // namespace clew
