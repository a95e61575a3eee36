// The numbers and texts that checkpoints and a cluster's messages are made of. See docs/formats.md.
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <algorithm>
#include <string>

namespace clew {

class Packer {
public:
  Packer& number(uint64_t value) {
    for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
    bytes += static_cast<char>(value);
    return *this;
  }
  Packer& text(std::string_view value) {
    number(value.size()).bytes += value;
    return *this;
  }

  std::string bytes;
};

/// Throws `UserError` where the bytes do not hold what is asked for. They outlive it.
class Unpacker {
public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  uint64_t number() {
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
      expect(!rest_.empty() && shift < 64);
      const uint8_t byte = rest_[0];
      rest_.remove_prefix(1);
      value |= static_cast<uint64_t>(byte & 0x7f) << shift;
      if (byte < 0x80) return value;
    }
  }
  uint64_t below(uint64_t end) {
    const uint64_t value = number();
    return expect(value < end), value;
  }
  bool flag() { return below(2) != 0; }
  /// Of things that follow, and take at least a byte each.
  size_t count() {
    const uint64_t value = number();
    return expect(value <= rest_.size()), value;
  }
  std::string_view text() {
    const size_t size = count();
    const std::string_view value = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return value;
  }
  /// A text that is to be shown. A file is not trusted to have escaped it.
  std::string printable() {
    const std::string_view value = text();
    return std::ranges::all_of(value, is_printable) ? std::string(value) : escaped(value);
  }
  bool is_over() const { return rest_.empty(); }

  static void expect(bool holds) {
    if (!holds) throw UserError("the stored search is damaged: a record does not hold what it must");
  }

private:
  std::string_view rest_;
};

} // namespace clew
