#pragma once

#include "term/relocator.h"

#include <string>
#include <tuple>

namespace clew {

/// The shortest text of a number.
struct Numeral {
  Value value;
  uint8_t base = 10;
  bool is_signed = false;

  Value is_negative() const { return is_signed ? slt(value, 0) : Value::truth(false); }
  Value magnitude() const { return ite(is_negative(), -value, value); }
  /// These have 32 bits.
  Value digit_count() const;
  Value length() const { return digit_count() + resize(is_negative(), 32); }
  size_t max_digits() const;
  size_t max_length() const { return max_digits() + is_signed; }
  /// The text if `value` is `number`.
  std::string text(uint64_t number) const;
  auto fields() { return std::tie(value, base, is_signed); }
};

} // namespace clew
