// Floating-point numbers in text, and as the results of functions.
#pragma once

#include "os/libc/scan_source.h"

namespace clew::libc {

/// The bytes that begin a floating-point number. Taking them forks on their shape, but not on their digits.
class FloatText {
public:
  FloatText(Machine& machine, ScanSource& source, size_t limit);

  /// The `float` or `double` that a short decimal number without an exponent stands for.
  std::optional<Value> plain_value(unsigned width) const;
  size_t size() const { return bytes_.size(); }
  /// Forks for each byte.
  std::string fixed() const;

private:
  bool take(const ByteSet& set, Frontier::Expect usually = Frontier::Expect::No);
  bool take_word(std::string_view word);
  size_t take_digits(unsigned base, size_t usual_count, Frontier::Expect usually);

  Machine& machine_;
  ScanSource& source_;
  size_t limit_;
  std::vector<Value> bytes_;
  bool has_sign_ = false, is_plain_ = false;
  size_t whole_digits_ = 0, fraction_digits_ = 0;
};

/// Nothing where floats are returned as integers, or on the stack of the x87.
std::optional<Slot> float_result_slot(const Arch& arch);
/// Puts a result where the convention has floats returned, if that is not where it has integers.
void put_float_result(Machine& machine, Value bits);

} // namespace clew::libc
