#pragma once

#include "term/value.h"

#include <bitset>
#include <string_view>
#include <vector>

namespace clew {

class ByteSet {
public:
  ByteSet() = default;
  explicit ByteSet(std::string_view members) {
    for (const char member : members) bits_.set(static_cast<uint8_t>(member));
  }
  explicit ByteSet(const std::bitset<256>& bits) : bits_(bits) {}
  static ByteSet all() { return ~ByteSet(); }
  static ByteSet only(uint8_t byte) { return range(byte, byte); }
  static ByteSet range(uint8_t first, uint8_t last) {
    return ByteSet(~std::bitset<256>() >> (255 - (last - first)) << first);
  }

  bool has(uint8_t byte) const { return bits_[byte]; }
  bool empty() const { return bits_.none(); }
  size_t size() const { return bits_.count(); }
  bool includes(const ByteSet& other) const { return (other & ~*this).empty(); }
  void insert(uint8_t byte) { bits_[byte] = true; }
  void erase(uint8_t byte) { bits_[byte] = false; }
  std::vector<uint8_t> members() const;
  /// The member that reads best in an answer. The set is not empty.
  uint8_t example() const;
  /// The condition that `byte` is a member.
  Value contains(Value byte) const;

  ByteSet operator~() const { return ByteSet(~bits_); }
  ByteSet operator&(const ByteSet& other) const { return ByteSet(bits_ & other.bits_); }
  ByteSet operator|(const ByteSet& other) const { return ByteSet(bits_ | other.bits_); }
  bool operator==(const ByteSet&) const = default;

private:
  std::bitset<256> bits_;
};

} // namespace clew
