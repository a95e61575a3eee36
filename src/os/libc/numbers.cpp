// strtol and its relatives. The sign and the number of digits stay symbolic. What would set errno is
// left to the real function, if there is one.
#include "os/libc/scan_source.h"

#include <cerrno>

namespace clew::libc {
namespace {

class NumberParser : public ParsedNumber {
public:
  NumberParser(Call& call, std::vector<Value> text, unsigned base)
      : call_(call), machine_(call.machine), text_(std::move(text)), base_(base) {}

  /// False for a form that it leaves to the real function.
  bool parse() {
    while (!machine_.prefer(~has(start_, whitespace()))) ++start_;
    is_negative = has(start_, ByteSet("-"));
    has_sign_ = has(start_, ByteSet("+-"));
    read_prefix();
    // musl sets errno if there are no digits.
    return read_digits() && (!call_.is_musl() || machine_.prefer(ne(end, 0)));
  }

private:
  Value has(size_t place, const ByteSet& set) const {
    return place < text_.size() ? call_.is_in(text_[place], set) : Value::truth(false);
  }

  void read_prefix() {
    if (base_ != 0 && base_ != 16) return;
    const auto is_hex_at = [&](size_t place) {
      return has(place, ByteSet("0")) & has(place + 1, ByteSet("xX")) & has(place + 2, digits_of(16));
    };
    if (base_ == 16 && machine_.prefer(~is_hex_at(start_) & ~(has_sign_ & is_hex_at(start_ + 1)))) return;
    start_ += machine_.branch(has_sign_);
    has_sign_ = Value::truth(false);
    if (machine_.branch(is_hex_at(start_)))
      base_ = 16, start_ += 2;
    else if (base_ == 0)
      base_ = machine_.branch(has(start_, ByteSet("0"))) ? 8 : 10;
  }

  bool read_digits() {
    const ByteSet digits = digits_of(base_);
    // A sign counts as a leading 0. The usual numbers come first, since their terms are far smaller.
    const size_t usual = safe_digits(base_) / 2 + 2, most = safe_digits(base_);
    Value goes_on = Value::truth(true), count(0, call_.has_library() ? 8 : 32);
    for (size_t i = 0;; ++i) {
      const Value is_digit = has(start_ + i, digits);
      goes_on = goes_on & (i == 0 ? is_digit | (has_sign_ & has(start_ + 1, digits)) : is_digit);
      if (goes_on.is(0) || ((i == usual || i >= most) && machine_.prefer(~goes_on))) break;
      if (call_.has_library() && (i > most || (i == most && !machine_.prefer(has_sign_)))) return false;
      Value digit = digit_value(text_[start_ + i], base_);
      if (i == 0) digit = ite(has_sign_, Value(0, digit.width()), digit);
      if (i >= most && !call_.has_library()) overflows = overflows | next_overflows(magnitude, digit, base_);
      magnitude = ite(goes_on, magnitude * base_ + resize(digit, 64), magnitude);
      count = ite(goes_on, Value(i + 1, count.width()), count);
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

enum Form : uint8_t {
  of_long = 0,
  is_unsigned = 1,
  of_long_long = 2,
  decimal_only = 4,
  knows_binary = 8,
  gives_int = 16
};

template <unsigned How>
Result parse_number(Call& call) {
  const uint64_t address = call.pointer(0);
  if (call.can_leave(address)) return declined;
  const uint64_t end_pointer = How & decimal_only ? 0 : call.pointer(1),
                 base = How & decimal_only ? 10 : call.machine.concretize(call.int_argument(2));
  static const ByteSet others = ~(digits_of(36) | ByteSet("+-"));
  auto text = call.string_until(address, others, whitespace());
  const unsigned width = How & of_long_long ? 64 : long_bits(call.machine.arch());
  if (base == 1 || base > 36) {
    if (call.imitates_musl() && end_pointer != 0)
      call.machine.store(call.word(end_pointer), call.word(address));
    return call.has_library() ? declined : (call.set_errno(EINVAL), Result(Value(0, width)));
  }
  if (!text) return declined;
  for (size_t i = 1; How & knows_binary && base <= 2 && i < text->size(); ++i)
    if (!call.machine.prefer(ne((*text)[i - 1], '0') | ne((*text)[i] | 0x20, 'b'))) return declined;
  NumberParser parser(call, std::move(*text), base);
  if (!parser.parse()) return declined;
  const Value largest =
      How & is_unsigned ? Value(low_mask(width), 64) : resize(parser.is_negative, 64) + low_mask(width - 1);
  // musl's `atoi` wraps around, and leaves errno alone.
  const bool wraps = call.imitates_musl() && (How & decimal_only) != 0;
  const bool fits = wraps || call.machine.prefer(ule(parser.magnitude, largest) & ~parser.overflows);
  if (call.imitates_musl() && !wraps && !call.machine.prefer(ne(parser.end, 0))) call.set_errno(EINVAL);
  if (!fits && call.has_library()) return declined;
  if (!fits) call.set_errno(ERANGE);
  if (end_pointer != 0) call.machine.store(call.word(end_pointer), call.flatten(parser.end + address));
  const Value magnitude = resize(parser.magnitude, width);
  return resize(fits ? ite(parser.is_negative, -magnitude, magnitude) : largest,
                How & gives_int ? 32 : width);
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
    {"atoi", parse_number<decimal_only | gives_int>},
    {"atol", parse_number<decimal_only>},
    {"atoll", parse_number<decimal_only | of_long_long>},
};

} // namespace

unsigned safe_digits(unsigned base) {
  unsigned count = 0;
  for (__uint128_t power = base; power <= __uint128_t{1} << 64; power *= base) ++count;
  return count;
}

std::optional<ParsedNumber> parse_integer(Call& call, std::vector<Value> text, unsigned base) {
  NumberParser parser(call, std::move(text), base);
  return parser.parse() ? std::optional<ParsedNumber>(parser) : std::nullopt;
}

std::span<const Summary> number_summaries() { return summaries; }

} // namespace clew::libc
