#pragma once

#include "os/libc/file.h"

namespace clew::libc {

/// An `istream` or `ostream` of libstdc++ that works on a descriptor or a string, in the guest's memory.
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

  /// The rest of a string stream and a NUL. Nothing unless that is symbolic and holds no NUL itself.
  std::optional<std::vector<Value>> rest_of_string() const;
  /// Moves on by `count` bytes in it.
  void pass_over(Value count, uint32_t state) const;

private:
  IoStream(const Call& call, uint64_t base, uint64_t buffer, std::optional<File> file, bool uses_stdio)
      : call_(call), base_(base), buffer_(buffer), file_(file), uses_stdio_(uses_stdio) {}
  Value pointer(unsigned index) const {
    return call_.machine.simplify(call_.machine.load(place_of(index), call_.word_bytes()));
  }
  Value place_of(unsigned index) const { return call_.word(buffer_ + index * call_.word_bytes()); }
  Value string_end() const;
  void set_state(uint32_t state) const;
  bool flush() const;

  const Call& call_;
  uint64_t base_;   ///< its `ios_base`
  uint64_t buffer_; ///< its `streambuf`
  std::optional<File> file_;
  /// Whether each byte goes through the FILE. Otherwise only its descriptor is used.
  bool uses_stdio_;
};

} // namespace clew::libc
