#include "term/byte_set.h"

namespace clew {

uint8_t ByteSet::example() const {
  if (has('\n')) return '\n';
  uint8_t byte = 'A';
  while (!has(byte)) ++byte;
  return byte;
}

std::vector<uint8_t> ByteSet::members() const {
  std::vector<uint8_t> bytes;
  bytes.reserve(size());
  for (size_t byte = bits_._Find_first(); byte < 256; byte = bits_._Find_next(byte)) bytes.push_back(byte);
  return bytes;
}

Value ByteSet::contains(Value byte) const {
  if (byte.is_concrete()) return Value::truth(has(byte.number()));
  // A large set is described by what it lacks.
  const bool inverted = size() > 128;
  const std::bitset<256> listed = inverted ? ~bits_ : bits_;
  const std::bitset<256> firsts = listed & ~(listed << 1);
  const std::bitset<256> lasts = listed & ~(listed >> 1);
  Value condition = Value::truth(inverted);
  for (size_t first = firsts._Find_first(), last = lasts._Find_first(); first < 256;
       first = firsts._Find_next(first), last = lasts._Find_next(last)) {
    const Value inside = first == last ? eq(byte, first) : within(byte, first, last);
    condition = inverted ? condition & ~inside : condition | inside;
  }
  return condition;
}

} // namespace clew
