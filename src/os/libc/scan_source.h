#pragma once

#include "os/libc/file.h"
#include "os/libc/varargs.h"

namespace clew::libc {

/// What scanf reads from. Its questions fork, and `usually` says which answer to try first.
class ScanSource {
public:
  virtual ~ScanSource() = default;

  virtual bool at_end() = 0;
  /// False at the end, too.
  virtual bool next_in(const ByteSet& set, Frontier::Expect usually) = 0;
  /// The next byte, which `next_in` has shown to be there.
  virtual Value take() = 0;
  virtual void skip_space() = 0;
  /// After a word or a number, where one blank is usual.
  virtual void skip_separator() { skip_space(); }
  /// Up to `limit` bytes of `set`, of which the first is known to be there. `is_last` says that the
  /// position afterwards does not matter.
  virtual Chunk take_run(const ByteSet& set, size_t limit, bool is_last) = 0;

  /// How many bytes have been taken, where the library is absent.
  virtual size_t position() const { return 0; }

  struct Shortcut {
    enum class Kind : uint8_t { None, Number, NoNumber };
    Kind kind = Kind::None;
    Value number;
  };
  /// Reads a number without going through its digits, if the source can.
  virtual Shortcut take_number(unsigned /*width*/, unsigned /*base*/, bool /*is_signed*/) { return {}; }

  struct Field {
    unsigned width, base;
    bool is_signed;
    size_t limit;   ///< of its bytes
    size_t sharers; ///< the numbers that are yet to be read, with this one
  };
  /// A number that is as long as it can be, which covers all values on one path. Other lengths are deferred,
  /// and on those nothing is taken.
  virtual std::optional<Value> take_full_field(const Field& /*field*/) { return std::nullopt; }
};

/// So many digits cannot overflow 64 bits.
unsigned safe_digits(unsigned base);

/// A decimal number at the start of symbolic text, for a script, which expects no fork for each digit.
struct WholeNumber {
  static constexpr size_t window = 48;
  /// Nothing unless the text, of which `window` bytes are enough, starts with one that fits.
  static std::optional<WholeNumber> at(const Call& call, std::span<const Value> text, unsigned base,
                                       bool is_signed);
  /// Goes on with as many bytes as any `int` needs, or with all that there are.
  size_t settle_length(Machine& machine) const;

  Value value, length;
};

std::unique_ptr<ScanSource> stream_source(Frontier& frontier);
/// `text` ends with a NUL.
std::unique_ptr<ScanSource> string_source(const Call& call, std::vector<Value> text);

/// Does what scanf would with the format in `argument` and those after it, or else changes nothing.
Result scan(const Call& call, ScanSource& source, unsigned argument, Passed how);

} // namespace clew::libc
