#include "net/engine/store.h"

#include <algorithm>

namespace clew::net {
namespace {

bool is_before(const Slot& a, const Slot& b) { return a.place() < b.place(); }

} // namespace

std::span<const Slot> frames_at(const Slots& slots, const Slot& place) {
  const auto [first, last] = std::equal_range(slots.begin(), slots.end(), place, is_before);
  return {first, last};
}

std::optional<int> position_of(const Slots& slots, Address address) {
  if (address.tag == 0) return address.offset;
  const auto tag = frames_at(slots, {.kind = Slot::Kind::Tag, .key = static_cast<int32_t>(address.tag)});
  return tag.empty() ? std::nullopt : std::optional(static_cast<int>(tag.back().value + address.offset));
}

std::optional<Slot> slot_for(const Slots& slots, const Field& field, uint32_t box) {
  Slot slot{.notation = field.notation, .width = static_cast<uint16_t>(field.width), .name = field.name};
  if (field.space == Field::Space::Header) {
    const std::optional<int> position = position_of(slots, field.address);
    if (!position) return {};
    slot.key = *position;
  } else {
    slot.kind = Slot::Kind::Metadata;
    slot.key = static_cast<int32_t>(field.name);
    if (field.space == Field::Space::Private) slot.owner = box;
  }
  return slot;
}

const Slot* find_field(const Slots& slots, const Field& field, uint32_t box) {
  const std::optional<Slot> place = slot_for(slots, field, box);
  if (!place) return nullptr;
  const auto frames = frames_at(slots, *place);
  return frames.empty() || frames.back().width != field.width ? nullptr : &frames.back();
}

bool overlaps(const Slots& slots, const Slot& field) {
  return std::ranges::any_of(slots, [&](const Slot& other) {
    return other.kind == Slot::Kind::Header && other.key < int64_t{field.key} + field.width &&
           field.key < int64_t{other.key} + other.width &&
           (other.key != field.key || other.width != field.width);
  });
}

void push(Slots& slots, const Slot& slot) {
  slots.insert(std::upper_bound(slots.begin(), slots.end(), slot, is_before), slot);
}

void put(Slots& slots, const Slot& slot) {
  const auto frames = frames_at(slots, slot);
  if (frames.empty())
    push(slots, slot);
  else
    slots[&frames.back() - slots.data()].value = slot.value;
}

uint32_t count_at(const Slots& slots, const Slot& place) {
  const auto frames = frames_at(slots, place);
  return frames.empty() ? 0 : frames.back().value;
}

bool is_ttl(uint32_t name) { return name_of(name).ends_with("ttl"); }

} // namespace clew::net
