#pragma once

#include "os/libc/file.h"

namespace clew::libc {

/// An `istream` or `ostream` of libstdc++ that works on a descriptor, in the guest's memory.
class IoStream {
public:
  enum Flag : uint32_t { decimal = 0x2, hexadecimal = 0x8, octal = 0x40, skips_space = 0x1000 };
  enum State : uint32_t { good = 0, at_end = 2, failed = 4 };

  /// Nothing unless it is in a good state, has the C locale and throws no exceptions.
  static std::optional<IoStream> at(const Call& call, uint64_t address);

  bool has(Flag flag) const { return (call_.load(base_ + 3 * call_.word_bytes(), 4) & flag) != 0; }
  bool has_width() const { return call_.load_word(base_ + 2 * call_.word_bytes()) != 0; }
  /// Flushes the stream that is tied to it. Nothing unless the next read would come to a symbolic stream's
  /// frontier.
  std::optional<FileReader> begin_reading() const;
  void finish_reading(FileReader& reader, uint32_t state) const;

private:
  IoStream(const Call& call, uint64_t base, uint64_t buffer, const File& file, bool uses_stdio)
      : call_(call), base_(base), buffer_(buffer), file_(file), uses_stdio_(uses_stdio) {}
  bool flush() const;

  const Call& call_;
  uint64_t base_;   ///< its `ios_base`
  uint64_t buffer_; ///< its `streambuf`
  File file_;
  /// Whether each byte goes through the FILE. Otherwise only its descriptor is used.
  bool uses_stdio_;
};

} // namespace clew::libc
