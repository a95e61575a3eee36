#include "inputs.h"

#include "support/random_floats.h"

#include <bit>
#include <iterator>

namespace clew::test {
namespace {

uint64_t edge_integer(Random& random, unsigned width) {
  const uint64_t edges[] = {0, 0, sign_bit(width), uint64_t{1} << random.below(width), random.below(70)};
  return (pick(random, edges) + random.below(3) - 1) & low_mask(width);
}

uint64_t random_integer(Random& random) {
  const unsigned width = 8 << random.below(4);
  switch (random.below(5)) {
  case 0: return random.next();
  case 1: return edge_integer(random, width);
  case 2: return to_signed(edge_integer(random, width), width);
  case 3: return (random.next() & ~low_mask(width)) | edge_integer(random, width);
  default: break;
  }
  uint64_t lanes = 0;
  for (unsigned low_bit = 0; low_bit < 64; low_bit += width) lanes |= edge_integer(random, width) << low_bit;
  return lanes;
}

uint64_t random_floats(Random& random) {
  if (random.one_in(8)) return random_integer(random);
  if (random.one_in(2)) return random_float(random, 64);
  const uint64_t low = random_float(random, 32);
  return random_float(random, 32) << 32 | low;
}

void fill_x87(Random& random, FloatState& state) {
  const unsigned top = random.below(8);
  constexpr uint16_t precisions[] = {0, 0x200, 0x300, 0x300}, condition_codes = 0x4700;
  state.x87_control = 0x7f | pick(random, precisions);
  state.x87_control |= random.below(4) << 10;
  state.x87_status = top << 11 | (random.next() & condition_codes);
  const uint8_t depth = random.one_in(6) ? random.below(9) : 4;
  state.x87_used = std::rotl(static_cast<uint8_t>(low_mask(depth)), static_cast<int>(top));
  for (auto& [significand, exponent] : state.stack) {
    const ExtendedBits number = random_extended(random);
    significand = number.significand;
    exponent = number.exponent;
  }
}

} // namespace

Context random_context(Random& random, const Snippet& snippet, unsigned word_bits) {
  const bool has_floats = (snippet.traits & uses_floats) != 0;
  // Operands that are equal, or nearly so, would otherwise be rare.
  const uint64_t common = has_floats ? random_floats(random) : random_integer(random);
  const uint64_t odds_of_common = random.one_in(4) ? 2 : 16;
  const auto operand = [&](bool is_float) {
    if (random.one_in(odds_of_common))
      return random.one_in(4) ? common ^ uint64_t { 1 } << random.below(64) : common;
    return is_float ? random_floats(random) : random_integer(random);
  };

  constexpr unsigned bx = 3, sp = 4, status_and_direction = 0xcd5, always_set = 0x202;
  Context context{.flags = (random.next() & status_and_direction) | always_set, .pc = snippet.address};
  for (unsigned i = 0; i < word_bits / 4; ++i) {
    context.general[i] = operand(false) & low_mask(word_bits);
    for (uint64_t& part : context.floats.vectors[i]) part = operand(has_floats);
    for (uint64_t& part : context.upper_vectors[i]) part = word_bits == 64 ? operand(has_floats) : 0;
  }
  context.general[bx] = data_start + 32;
  context.general[sp] = data_start + 112;
  for (unsigned i = 0; i < std::size(context.data); ++i)
    context.data[i] = i < 16 ? operand(has_floats) : random.next();

  constexpr uint32_t exceptions_masked = 0x1f80, rounding_and_flushing = 0xe040;
  context.floats.sse_control = exceptions_masked;
  if (has_floats && random.one_in(2)) context.floats.sse_control |= random.next() & rounding_and_flushing;
  context.floats.x87_control = 0x37f;
  for (auto& [significand, exponent] : context.floats.stack) significand = operand(false);
  if ((snippet.traits & uses_x87) != 0) fill_x87(random, context.floats);
  return context;
}

} // namespace clew::test
