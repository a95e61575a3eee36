#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace clew {

/// A register, or a 64-bit part of a wider one, by its place in the architecture's list.
using Slot = uint16_t;
inline constexpr unsigned max_slots = 256;

struct SlotSet {
  std::array<uint64_t, max_slots / 64> words{};

  constexpr bool contains(Slot slot) const { return (words[slot / 64] >> (slot % 64) & 1) != 0; }
  constexpr void insert(Slot slot) { words[slot / 64] |= uint64_t{1} << (slot % 64); }
  constexpr void erase(Slot slot) { words[slot / 64] &= ~(uint64_t{1} << (slot % 64)); }
  constexpr bool empty() const { return (words[0] | words[1] | words[2] | words[3]) == 0; }
  constexpr bool intersects(const SlotSet& other) const { return !(*this & other).empty(); }

  constexpr SlotSet operator&(SlotSet other) const {
    for (unsigned word = 0; word < words.size(); ++word) other.words[word] &= words[word];
    return other;
  }
  constexpr SlotSet operator|(SlotSet other) const {
    for (unsigned word = 0; word < words.size(); ++word) other.words[word] |= words[word];
    return other;
  }
  constexpr SlotSet operator-(SlotSet other) const {
    for (unsigned word = 0; word < words.size(); ++word) other.words[word] = words[word] & ~other.words[word];
    return other;
  }
  bool operator==(const SlotSet&) const = default;

  template <class Visit>
  void for_each(Visit&& visit) const {
    for (unsigned word = 0; word < words.size(); ++word)
      for (uint64_t rest = words[word]; rest != 0; rest &= rest - 1)
        visit(static_cast<Slot>(word * 64 + std::countr_zero(rest)));
  }
};

} // namespace clew
