#pragma once

#include "os/libc/call.h"

namespace clew::libc {

/// How a function takes the arguments after its last named one.
enum class Passed : uint8_t {
  Directly,
  InList,
  AfterLocale, ///< in a list that follows a locale, as the UCRT takes them
};

/// Those arguments, in order. A `va_list` is only read.
class Varargs {
public:
  /// `index` is that of the first of them, or of the list.
  Varargs(const Call& call, unsigned index, Passed how = Passed::Directly);

  /// An integer or a pointer of `width` bits.
  Value next(unsigned width);
  uint64_t next_pointer() { return call_.machine.concretize(next(call_.word_bits())); }
  /// The bits of a `double`.
  Value next_double();

private:
  void read_list(uint64_t list);
  Value next_word();
  Value pop(unsigned size);

  const Call& call_;
  /// What was passed in registers, and how many of each are used up.
  std::vector<Value> words_, floats_;
  size_t words_taken_ = 0, floats_taken_ = 0;
  uint64_t stack_ = 0;
};

} // namespace clew::libc
