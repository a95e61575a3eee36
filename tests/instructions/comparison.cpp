#include "comparison.h"

#include <cstddef>
#include <cstring>
#include <fmt/core.h>

namespace clew::test {
namespace {

uint64_t undefined_flags(const Snippet& snippet, const Context& input) {
  constexpr uint64_t carry = 0x1, overflow = 0x800, cx = 1;
  if (snippet.count == no_count) return snippet.undefined_flags;
  const uint64_t count =
      (snippet.count == count_in_cl ? input.general[cx] : snippet.count) & (snippet.width == 64 ? 63 : 31);
  if (count == 0) return 0;
  return snippet.undefined_flags & ~(count == 1 ? overflow : 0) & ~(count < snippet.width ? carry : 0);
}

void clear_undefined(FloatState& floats, uint32_t traits) {
  constexpr uint16_t top = 0x3800, codes = 0x4500, sign = 0x200, sse_exceptions = 0x3f;
  floats.x87_status &=
      top | ((traits & sets_x87_codes) != 0 ? codes : 0) | ((traits & sets_x87_sign) != 0 ? sign : 0);
  floats.sse_control &= ~sse_exceptions;
  floats.sse_control_mask = 0;
  std::memset(floats.last_operation, 0, sizeof floats.last_operation);
  for (unsigned i = 0; i < 8; ++i) {
    const bool is_empty = (floats.x87_used >> ((floats.x87_status >> 11) + i) % 8 & 1) == 0;
    if (is_empty) floats.stack[i][0] = floats.stack[i][1] = 0;
  }
}

std::string name_of_word(size_t offset) {
  constexpr size_t floats = offsetof(Context, floats);
  constexpr std::pair<size_t, const char*> fields[] = {{offsetof(Context, data), "data"},
                                                       {floats + offsetof(FloatState, vectors), "vectors"},
                                                       {floats + offsetof(FloatState, stack), "stack"},
                                                       {floats + offsetof(FloatState, sse_control), "mxcsr"},
                                                       {floats, "x87 words"},
                                                       {offsetof(Context, upper_vectors), "upper vectors"},
                                                       {offsetof(Context, fault_address), "fault address"},
                                                       {offsetof(Context, signal), "signal"},
                                                       {offsetof(Context, pc), "pc"},
                                                       {offsetof(Context, flags), "flags"}};
  for (const auto& [start, name] : fields)
    if (offset >= start) return fmt::format("{}[{}]", name, (offset - start) / 8);
  return fmt::format("general[{}]", offset / 8);
}

uint64_t word_at(const Context& context, size_t offset) {
  uint64_t word = 0;
  std::memcpy(&word, reinterpret_cast<const char*>(&context) + offset, sizeof word);
  return word;
}

} // namespace

void clear_undefined(Context& output, const Snippet& snippet, const Context& input, unsigned word_bits) {
  constexpr uint64_t status_direction_and_id = 0x200cd5;
  output.flags &= status_direction_and_id & ~undefined_flags(snippet, input);
  clear_undefined(output.floats, snippet.traits);
  if (word_bits == 32) std::memset(output.floats.vectors + 8, 0, sizeof output.floats.vectors / 2);
}

std::string differences(const Context& input, const Context& real, const Context& emulated) {
  if (std::memcmp(&real, &emulated, sizeof real) == 0) return {};
  std::string text;
  for (size_t offset = 0; offset < sizeof real; offset += 8)
    if (word_at(real, offset) != word_at(emulated, offset))
      text += fmt::format("  {} was {:x}, is {:x}, should be {:x}\n", name_of_word(offset),
                          word_at(input, offset), word_at(emulated, offset), word_at(real, offset));
  const FloatState& floats = input.floats;
  return text +
         fmt::format("  from ax {:x} cx {:x} dx {:x} flags {:x} [bx] {:x} xmm2 {:x} mxcsr {:x} fcw {:x} "
                     "used {:x} st0 {:x}:{:x} st1 {:x}:{:x}",
                     input.general[0], input.general[1], input.general[2], input.flags, input.data[4],
                     floats.vectors[2][0], floats.sse_control, floats.x87_control, floats.x87_used,
                     floats.stack[0][1], floats.stack[0][0], floats.stack[1][1], floats.stack[1][0]);
}

} // namespace clew::test
