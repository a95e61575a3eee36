// Each operation gives an exact result, or one with a sticky last bit, which is then rounded. `is_nan` of
// such a result means that the operation is invalid; operands that are NaN are dealt with afterwards.
#include "solver/float/encoding.h"

#include "solver/float/unpacked.h"

#include <algorithm>

namespace clew {
namespace {

using enum Op;

/// Orders magnitudes, if both are normalised or both are as they were unpacked.
Wire magnitude_key(const Unpacked& x) {
  return concat(~x.exponent.top(), x.exponent.low(x.exponent.width - 1), x.significand);
}

Unpacked negated(Unpacked x) {
  x.sign = ~x.sign;
  return x;
}

Unpacked sum(const Unpacked& a, const Unpacked& b, const Mode& mode) {
  const unsigned width = a.significand.width;
  const Wire swaps = a.is_zero | (~b.is_zero & ult(magnitude_key(a), magnitude_key(b)));
  const auto larger = [&](Wire Unpacked::*field) { return ite(swaps, b.*field, a.*field); };
  const auto smaller = [&](Wire Unpacked::*field) { return ite(swaps, a.*field, b.*field); };
  const Wire exponent = larger(&Unpacked::exponent), subtracts = a.sign ^ b.sign;
  const Wire first = left_aligned(larger(&Unpacked::significand), width + 3).zero_extend(width + 4);
  const Wire second = sticky_shift(left_aligned(smaller(&Unpacked::significand), width + 3),
                                   exponent - smaller(&Unpacked::exponent))
                          .zero_extend(width + 4);
  // The extra low bit carries in the 1 that completes a negation.
  const Wire total = (concat(first, subtracts) + concat(second ^ subtracts.sign_extend(width + 4), subtracts))
                         .high(width + 4);

  const Wire is_zero = eq(total, 0);
  const Wire finite_sign =
      ite(is_zero & subtracts, eq(mode.rounding, float_mode::down), larger(&Unpacked::sign));
  return normalised({.is_nan = a.is_infinite & b.is_infinite & subtracts,
                     .is_infinite = a.is_infinite | b.is_infinite,
                     .is_zero = is_zero,
                     .sign = ite(a.is_infinite, a.sign, ite(b.is_infinite, b.sign, finite_sign)),
                     .exponent = exponent + 1,
                     .significand = total});
}

Unpacked product(const Unpacked& a, const Unpacked& b) {
  const unsigned width = 2 * a.significand.width;
  return normalised({.is_nan = (a.is_infinite & b.is_zero) | (a.is_zero & b.is_infinite),
                     .is_infinite = a.is_infinite | b.is_infinite,
                     .is_zero = a.is_zero | b.is_zero,
                     .sign = a.sign ^ b.sign,
                     .exponent = a.exponent + b.exponent + 1,
                     .significand = a.significand.zero_extend(width) * b.significand.zero_extend(width)},
                    1);
}

Unpacked product_and_sum(const Unpacked& a, const Unpacked& b, Unpacked c, const Mode& mode) {
  const Unpacked first = product(a, b);
  c.significand = left_aligned(c.significand, first.significand.width);
  Unpacked result = sum(first, c, mode);
  result.is_nan = result.is_nan | first.is_nan;
  return result;
}

/// One step of long division: takes `amount` from `rest` if it fits, and notes that in `digits`.
void take_if_it_fits(Wire& rest, Wire amount, Wire& digits) {
  const Wire difference = rest.zero_extend(rest.width + 1) - amount.zero_extend(rest.width + 1);
  rest = ite(difference.top(), rest, difference.low(rest.width));
  digits = concat(digits, ~difference.top());
}

Unpacked quotient(const Unpacked& a, const Unpacked& b) {
  const unsigned width = a.significand.width, count = width + 2;
  Wire rest = a.significand, digits = a.sign.like(0);
  for (unsigned i = 0; i < count; ++i) {
    take_if_it_fits(rest, b.significand, digits);
    rest = left_aligned(rest.low(width), width + 1);
  }
  return normalised({.is_nan = (a.is_zero & b.is_zero) | (a.is_infinite & b.is_infinite),
                     .is_infinite = a.is_infinite | b.is_zero,
                     .is_zero = a.is_zero | b.is_infinite,
                     .sign = a.sign ^ b.sign,
                     .exponent = a.exponent - b.exponent,
                     .significand = concat(digits.low(count), ne(rest, 0))},
                    1);
}

Unpacked square_root(Unpacked x) {
  const unsigned count = x.significand.width + 1;
  const Wire radicand = left_aligned(
      ite(x.exponent.bit(0), left_aligned(x.significand, count), x.significand.zero_extend(count)),
      2 * count);
  Wire rest = x.sign.like(0), digits = rest;
  for (unsigned i = 1; i <= count; ++i) {
    rest = concat(rest.low(i), radicand.bits(2 * (count - i), 2));
    take_if_it_fits(rest, concat(digits, digits.number(1, 2)), digits);
  }
  x.is_nan = x.sign & ~x.is_zero;
  x.exponent = x.exponent.high(x.exponent.width - 1).sign_extend(x.exponent.width);
  x.significand = concat(digits.low(count), ne(rest, 0));
  return x;
}

/// The magnitude as an integer of `width` bits and a carry, if the exponent is less than that.
Wire integer_magnitude(const Unpacked& x, unsigned width, const Mode& mode) {
  const Wire fixed =
      sticky_shift(left_aligned(x.significand, width + 2), x.exponent.like(width - 1) - x.exponent);
  return round_magnitude(fixed, width, x.sign, mode);
}

Wire to_signed_integer(const Unpacked& x, unsigned width, const Mode& mode) {
  const Wire magnitude = integer_magnitude(x, std::max(width, x.significand.width), mode);
  const Wire fits = slt(x.exponent, width - 1) & eq(magnitude.high(magnitude.width - width + 1), 0);
  const Wire low = magnitude.low(width);
  return ite(fits & ~x.is_nan, ite(x.sign, low.like(0) - low, low), low.like(sign_bit(width)));
}

Unpacked of_signed_integer(Wire integer) {
  return unpack_integer(integer.top(), ite(integer.top(), integer.like(0) - integer, integer));
}

struct Order {
  Order(const Unpacked& a, const Unpacked& b) : is_unordered(a.is_nan | b.is_nan) {
    const Wire first = magnitude_key(a), second = magnitude_key(b), signs_differ = a.sign ^ b.sign;
    is_equal = (a.is_zero & b.is_zero) | (eq(first, second) & ~signs_differ);
    is_less = ~is_equal & ite(signs_differ, a.sign, ult(first, second) ^ a.sign);
  }

  Wire flags() const {
    const auto order = [&](uint8_t bits) { return is_equal.number(bits, 8); };
    return ite(is_unordered, order(float_order::unordered),
               ite(is_equal, order(float_order::equal),
                   ite(is_less, order(float_order::less), order(float_order::greater))));
  }

  Wire is_unordered, is_equal, is_less;
};

class Encoder {
public:
  Encoder(Term term, std::span<const Wire> operands);
  Wire result() const;

private:
  Wire computed(FloatFormat format) const;
  Wire rounded(const Unpacked& exact, FloatFormat format) const;
  Wire rounded_to_precision(const Unpacked& exact, FloatFormat format) const;
  Wire with_nan_operands(Wire otherwise, FloatFormat format) const;
  Unpacked normal(unsigned which) const { return normalised(numbers_[which]); }

  Term term_;
  Op op_;
  std::span<const Wire> operands_;
  Mode mode_;
  std::vector<Wire> packed_;
  std::vector<Unpacked> numbers_;
};

Encoder::Encoder(Term term, std::span<const Wire> operands)
    : term_(term), op_(term->operation.op), operands_(operands) {
  const Wire last = operands.back();
  const Wire mode = op_ == FloatMulAdd || operands.size() == 1 ? last.number(0, 8)
                    : is_extended(op_)                         ? last.bits(x87_rounding_bit, 2).zero_extend(8)
                                                               : last;
  mode_ = {mode.low(2), ne(mode & float_mode::flush_results, 0), ne(mode & float_mode::flush_operands, 0)};
  const std::optional<FloatFormat> format = operand_format(term->operation);
  for (unsigned i = 0; format && i < float_operand_count(op_); ++i) {
    packed_.push_back(format == extended ? concat(last.bits(16 * i, 16), operands[i])
                                         : packed_of_binary(operands[i], mode_));
    numbers_.push_back(unpack(packed_.back(), *format));
  }
}

Wire Encoder::rounded(const Unpacked& exact, FloatFormat format) const {
  return ite(exact.is_nan, default_nan(*exact.sign.netlist, format), round(exact, format, mode_));
}

/// x87's arithmetic rounds to as many bits as its control word says.
Wire Encoder::rounded_to_precision(const Unpacked& exact, FloatFormat format) const {
  Wire result = rounded(exact, format);
  if (format != extended) return result;
  const Facts& control = term_->children().back()->facts;
  for (const auto& [code, precision] :
       {std::pair(0U, binary32.precision), std::pair(2U, binary64.precision)}) {
    if ((((control.ones >> x87_precision_bit & ~code) | (control.zeros >> x87_precision_bit & code)) & 3) !=
        0)
      continue;
    result = ite(eq(operands_.back().bits(x87_precision_bit, 2), code),
                 left_aligned(rounded(exact, {format.exponent_bits, precision}), result.width), result);
  }
  return result;
}

/// SSE passes on the first NaN, and x87 the one with the larger significand.
Wire Encoder::with_nan_operands(Wire otherwise, FloatFormat format) const {
  for (auto x = numbers_.rbegin(); x != numbers_.rend(); ++x)
    otherwise = ite(x->is_nan, quiet_nan(*x, format), otherwise);
  if (format != extended || numbers_.size() < 2) return otherwise;
  const auto rank = [](const Unpacked& x) { return concat(x.is_malformed, x.significand, ~x.sign); };
  const Unpacked &a = numbers_[0], &b = numbers_[1];
  return ite(b.is_nan & ult(rank(a), rank(b)), quiet_nan(b, format), otherwise);
}

Wire Encoder::computed(FloatFormat format) const {
  switch (op_) {
  case FloatAdd:
  case ExtendedAdd: return rounded_to_precision(sum(numbers_[0], numbers_[1], mode_), format);
  case FloatSub:
  case ExtendedSub: return rounded_to_precision(sum(numbers_[0], negated(numbers_[1]), mode_), format);
  case FloatMul:
  case ExtendedMul: {
    // In one order of the factors, x * y and y * x are the same gates.
    const unsigned first = term_->operands[0]->hash < term_->operands[1]->hash ? 0 : 1;
    const Unpacked factor = normal(first);
    return rounded_to_precision(product(factor, normal(1 - first)), format);
  }
  case FloatDiv:
  case ExtendedDiv: return rounded_to_precision(quotient(normal(0), normal(1)), format);
  case FloatSqrt:
  case ExtendedSqrt: return rounded_to_precision(square_root(normal(0)), format);
  case FloatMulAdd: return rounded(product_and_sum(normal(0), normal(1), normal(2), mode_), format);
  case FloatRound:
  case ExtendedRound: {
    const Unpacked& x = numbers_[0];
    const Unpacked integer = unpack_integer(x.sign, integer_magnitude(x, format.precision, mode_));
    return ite(slt(x.exponent, format.precision - 1), rounded(integer, format), packed_[0]);
  }
  case FloatOfSigned:
  case ExtendedOfSigned: return rounded(of_signed_integer(operands_[0]), format);
  default: return rounded(normal(0), format);
  }
}

Wire Encoder::result() const {
  const std::optional<FloatFormat> format = result_format(term_->operation);
  if (!format)
    return is_float_comparison(term_) ? Order(numbers_[0], numbers_[1]).flags()
                                      : to_signed_integer(numbers_[0], term_->width(), mode_);
  if (op_ == FloatMin || op_ == FloatMax) {
    const Order order(numbers_[op_ == FloatMax], numbers_[op_ == FloatMin]);
    return binary_of_packed(ite(order.is_less & ~order.is_unordered, packed_[0], packed_[1]), *format);
  }
  const Wire packed = with_nan_operands(computed(*format), *format);
  if (format != extended) return binary_of_packed(packed, *format);
  return term_->width() == 64 ? packed.low(64) : packed.high(16).zero_extend(32);
}

} // namespace

Wire encode_float(Term term, std::span<const Wire> operands) { return Encoder(term, operands).result(); }

} // namespace clew
