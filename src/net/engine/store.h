// All that a path holds but its constraints: fields, metadata, tags, and the memories of boxes.
#pragma once

#include "net/sets/space.h"

#include <span>

namespace clew::net {

struct Slot {
  enum class Kind : uint8_t {
    Header,   ///< `key` is a bit position
    Metadata, ///< `key` is a name
    Tag,      ///< `value` is a bit position
    Memory,   ///< `value` numbers a list: how many keys, the keys, the values
    Symbols,  ///< `value` is on how many visits the box has made symbols
    Spent     ///< `value` is how far the TTL has fallen
  };
  static constexpr uint32_t unassigned = ~uint32_t{0}, everyone = ~uint32_t{0};

  auto place() const { return std::tuple(kind, owner, key); }

  Kind kind = Kind::Header;
  Notation notation = Notation::Decimal;
  uint16_t width = 0;
  uint32_t owner = everyone; ///< a box
  int32_t key = 0;
  uint32_t name = 0;
  uint32_t value = unassigned;
};

/// Sorted by place. Of the frames at one place, the last is on top.
using Slots = std::vector<Slot>;
/// Equal for equal slots.
using StoreId = uint32_t;

std::span<const Slot> frames_at(const Slots& slots, const Slot& place);
/// Where `field` is for `box`, with no value; nothing if its tag is undefined.
std::optional<Slot> slot_for(const Slots& slots, const Field& field, uint32_t box);
std::optional<int> position_of(const Slots& slots, Address address);
/// The top frame, if it has the field's width.
const Slot* find_field(const Slots& slots, const Field& field, uint32_t box);
/// Whether a field of another position or width has a bit in common with `field`.
bool overlaps(const Slots& slots, const Slot& field);

void push(Slots& slots, const Slot& slot);
/// Sets the top frame's value, or makes the first frame.
void put(Slots& slots, const Slot& slot);
/// The value at the place, or 0.
uint32_t count_at(const Slots& slots, const Slot& place);

bool is_ttl(uint32_t name);

} // namespace clew::net
