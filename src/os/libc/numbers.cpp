// strtol and its relatives. The sign and the number of digits stay symbolic. What would set errno is
// left to the real function.
#include "os/libc/call.h"

namespace clew::libc {
namespace {

/// So many digits cannot overflow 64 bits.
unsigned safe_digits(unsigned base) {
  unsigned count = 0;
  for (__uint128_t power = base; power <= __uint128_t{1} << 64; power *= base) ++count;
  return count;
}

class NumberParser {
public:
  NumberParser(Call& call, std::vector<Value> text, unsigned base)
      : call_(call), machine_(call.machine), text_(std::move(text)), base_(base) {}

  /// False for a form that it leaves to the real function.
  bool parse() {
    while (!machine_.prefer(~has(start_, whitespace()))) ++start_;
    is_negative = has(start_, ByteSet("-"));
    has_sign_ = has(start_, ByteSet("+-"));
    return read_prefix() && read_digits();
  }

  Value is_negative, magnitude{0, 64};
  Value end; ///< the offset after the number, or 0 if there is none

private:
  Value has(size_t place, const ByteSet& set) const {
    return place < text_.size() ? call_.is_in(text_[place], set) : Value::truth(false);
  }

  bool read_prefix() {
    if (base_ != 0 && base_ != 16) return true;
    const auto is_hex_at = [&](size_t place) {
      return has(place, ByteSet("0")) & has(place + 1, ByteSet("xX"));
    };
    if (base_ == 16 && machine_.prefer(~is_hex_at(start_) & ~(has_sign_ & is_hex_at(start_ + 1))))
      return true;
    start_ += machine_.branch(has_sign_);
    has_sign_ = Value::truth(false);
    if (!machine_.branch(has(start_, ByteSet("0"))))
      base_ = 10;
    else
      base_ = machine_.branch(is_hex_at(start_)) ? 16 : 8;
    if (base_ != 16) return true;
    start_ += 2;
    return machine_.prefer(has(start_, digits_of(16)));
  }

  bool read_digits() {
    const ByteSet digits = digits_of(base_);
    // A sign counts as a leading 0. The usual numbers come first, since their terms are far smaller.
    const size_t usual = safe_digits(base_) / 2 + 2, most = safe_digits(base_);
    Value goes_on = Value::truth(true), count(0, 8);
    for (size_t i = 0;; ++i) {
      const Value is_digit = has(start_ + i, digits);
      goes_on = goes_on & (i == 0 ? is_digit | (has_sign_ & has(start_ + 1, digits)) : is_digit);
      if (goes_on.is(0) || ((i == usual || i >= most) && machine_.prefer(~goes_on))) break;
      if (i > most || (i == most && !machine_.prefer(has_sign_))) return false;
      Value digit = digit_value(text_[start_ + i], base_);
      if (i == 0) digit = ite(has_sign_, Value(0, digit.width()), digit);
      magnitude = ite(goes_on, magnitude * base_ + resize(digit, 64), magnitude);
      count = ite(goes_on, Value(i + 1, 8), count);
    }
    end = ite(eq(count, 0), call_.word(0), resize(count, call_.word_bits()) + start_);
    return true;
  }

  Call& call_;
  Machine& machine_;
  std::vector<Value> text_;
  unsigned base_;
  size_t start_ = 0;
  Value has_sign_;
};

enum Form : uint8_t { of_long = 0, is_unsigned = 1, of_long_long = 2, decimal_only = 4, knows_binary = 8 };

template <unsigned How>
Result parse_number(Call& call) {
  const uint64_t address = call.pointer(0);
  if (!call.has_terms(address)) return declined;
  const uint64_t end_pointer = How & decimal_only ? 0 : call.pointer(1),
                 base = How & decimal_only ? 10 : call.machine.concretize(call.int_argument(2));
  auto text = call.string(address);
  if (!text || base == 1 || base > 36 || (How & knows_binary && base <= 2)) return declined;
  NumberParser parser(call, std::move(*text), base);
  if (!parser.parse()) return declined;
  const unsigned width = How & of_long_long ? 64 : call.word_bits();
  const Value largest =
      How & is_unsigned ? Value(low_mask(width), 64) : resize(parser.is_negative, 64) + low_mask(width - 1);
  if (!call.machine.prefer(ule(parser.magnitude, largest))) return declined;
  if (end_pointer != 0) call.machine.store(call.word(end_pointer), call.flatten(parser.end + address));
  const Value magnitude = resize(parser.magnitude, width);
  return ite(parser.is_negative, -magnitude, magnitude);
}

constexpr Summary summaries[] = {
    {"strtol", parse_number<of_long>},
    {"strtoul", parse_number<is_unsigned>},
    {"strtoll", parse_number<of_long_long>},
    {"strtoull", parse_number<of_long_long | is_unsigned>},
    {"__isoc23_strtol", parse_number<knows_binary>},
    {"__isoc23_strtoul", parse_number<knows_binary | is_unsigned>},
    {"__isoc23_strtoll", parse_number<knows_binary | of_long_long>},
    {"__isoc23_strtoull", parse_number<knows_binary | of_long_long | is_unsigned>},
    {"atoi", parse_number<decimal_only>},
    {"atol", parse_number<decimal_only>},
    {"atoll", parse_number<decimal_only | of_long_long>},
};

} // namespace

std::span<const Summary> number_summaries() { return summaries; }

} // namespace clew::libc
