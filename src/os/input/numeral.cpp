#include "os/input/numeral.h"

#include <charconv>

namespace clew {

size_t Numeral::max_digits() const {
  size_t digits = 1;
  for (uint64_t rest = is_signed ? sign_bit(value.width()) : value.facts().max; rest >= base; rest /= base)
    ++digits;
  return digits;
}

Value Numeral::digit_count() const {
  const Value size = magnitude();
  Value count(1, 8);
  uint64_t power = 1;
  for (size_t digits = 2, most = max_digits(); digits <= most; ++digits) {
    power *= base;
    count = ite(ult(size, power), count, Value(digits, 8));
  }
  return resize(count, 32);
}

std::string Numeral::text(uint64_t number) const {
  char text[66];
  char* const end = is_signed
                        ? std::to_chars(text, std::end(text), to_signed(number, value.width()), base).ptr
                        : std::to_chars(text, std::end(text), number, base).ptr;
  return {text, end};
}

} // namespace clew
