#include "lift/guest.h"

#include "lift/vex/converter.h"

namespace clew::lift {

using ir::Expr;

// Every architecture with lazy flags keeps them in its first four slots.
constexpr Slot cc_op = 0, cc_ndep = 3;

Guest::Guest(const Arch& architecture, ir::Builder& output, unsigned longest)
    : arch(architecture), builder(output), longest_instruction(longest),
      converter_(std::make_unique<Converter>(*this)) {}

Guest::~Guest() = default;

void Guest::start_block() { converter_->start_block(); }

size_t Guest::lift(uint64_t address, const uint8_t* code, size_t size) {
  address_ = address;
  bytes_left_ = size;
  trouble = Trouble::None;
  reads_float_flags = false;
  const size_t length = decode(address, code);
  return length != 0 ? length : lift_by_vex(address, code, size + longest_instruction);
}

size_t Guest::lift_by_vex(uint64_t address, const uint8_t* code, size_t size) {
  flags_put_ = {};
  may_keep_flags_ = false;
  const size_t length = converter_->convert(address, code, size);
  if (length == 0) return 0;
  // The flags are written together, so that the earlier ones die together.
  if (!flags_put_.empty())
    (arch.flags - flags_put_).for_each([&](Slot unused) {
      builder.put(unused, may_keep_flags_ ? builder.get(unused) : word(0));
    });
  converter_->finish_instruction();
  return length;
}

void Guest::raise_bit(Slot slot, unsigned bit, Expr condition) {
  builder.put(slot, builder.get(slot) | condition.zero_extend(builder.width_of(slot)) << bit);
}

void Guest::map(unsigned offset, unsigned size, Slot slot) {
  places_.resize(std::max<size_t>(places_.size(), offset + size));
  for (unsigned i = 0; i < size; ++i)
    places_[offset + i] = {slot, static_cast<uint8_t>(i), static_cast<uint8_t>(size - i)};
}

void Guest::map_run(unsigned offset, unsigned size, Slot first, unsigned count) {
  for (unsigned i = 0; i < count; ++i) map(offset + i * size, size, first + i);
}

std::optional<Slot> Guest::slot_at(unsigned offset) const {
  const Slot slot = place_of(offset, 8, 0).slot;
  return slot < max_slots ? std::optional(slot) : std::nullopt;
}

Guest::Place Guest::place_of(unsigned offset, unsigned width, unsigned part) const {
  offset += 8 * (has_big_endian_state_ ? (width - 1) / 64 - part : part);
  return offset < places_.size() ? places_[offset] : Place{};
}

unsigned Guest::low_bit(Place place, unsigned width) const {
  return has_big_endian_state_ ? 8 * place.bytes_from - width : 8 * place.bytes_before;
}

Wide Guest::get(unsigned offset, unsigned whole_width) {
  const unsigned width = std::min(whole_width, 64U);
  return Wide::of(whole_width / width, [&](unsigned part) {
    const Place place = place_of(offset, whole_width, part);
    if (place.slot == unknown) return give_up(Trouble::Unsupported, width);
    if (place.slot == ignored) return builder.constant(0, width);
    const Expr whole = builder.get(place.slot);
    // An instruction that only may set the flags passes the old ones on.
    if (arch.flags.contains(place.slot)) return builder.from_flags(whole);
    return width > whole.width ? whole.zero_extend(width) : whole.bits(low_bit(place, width), width);
  });
}

void Guest::put(unsigned offset, const Wide& whole) {
  for (unsigned part = 0; part < whole.part_count(); ++part) {
    const Place place = place_of(offset, whole.width(), part);
    const Slot slot = place.slot;
    const Expr value = whole.part(part);
    if (slot == unknown) give_up(Trouble::Unsupported);
    if (slot >= max_slots) continue;
    if (arch.flags.contains(slot)) {
      // The first says which operation set them, and is a constant unless that may be an earlier one.
      if (slot == cc_op) may_keep_flags_ = !value.known();
      if (builder.is_unchanged_flag(slot, value)) continue;
      // A shift by 0 must keep the carry that `inc` or `adc` left in the last one, which VEX clears.
      if (may_keep_flags_ && slot == cc_ndep && value.known() == 0) continue;
      flags_put_.insert(slot);
    }
    const unsigned width = builder.width_of(slot);
    builder.put(slot, value.width >= width ? value.low(width)
                                           : insert(builder.get(slot), low_bit(place, value.width), value));
  }
}

} // namespace clew::lift
