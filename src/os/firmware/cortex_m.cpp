#include "os/firmware/cortex_m.h"

#include "base/bits.h"

#include <cstring>
#include <set>

namespace clew::cortex_m {
namespace {

template <class Number>
Number read(std::string_view image, uint64_t offset) {
  Number number = 0;
  if (offset < image.size() && sizeof number <= image.size() - offset)
    std::memcpy(&number, &image[offset], sizeof number);
  return number;
}

/// Functions start with a push or the load of a constant, and empty handlers loop or return.
bool looks_like_handler(std::string_view image, uint64_t offset) {
  const auto first = read<uint16_t>(image, offset);
  return first == 0xe7fe || first == 0x4770 || first == 0xe92d || first == 0xf8df ||
         (first & 0xfe00) == 0xb400 || (first & 0xf800) == 0x4800;
}

} // namespace

std::optional<VectorTable> vector_table(std::string_view image) {
  const VectorTable table{read<uint32_t>(image, 0), read<uint32_t>(image, 4)};
  const bool is_plausible = table.stack_top != 0 && table.stack_top % 4 == 0 &&
                            table.stack_top < core_registers.start && table.reset % 2 == 1 &&
                            table.reset < core_registers.start;
  return is_plausible ? std::optional(table) : std::nullopt;
}

uint64_t likely_base(std::string_view image) {
  constexpr uint64_t table_alignment = 128, core_vectors = 16;
  const uint64_t reset = read<uint32_t>(image, 4) - 1;
  std::set<uint64_t> handlers;
  for (uint64_t i = 1; i < core_vectors; ++i)
    if (const uint64_t vector = read<uint32_t>(image, 4 * i); vector % 2 == 1) handlers.insert(vector - 1);
  // Of bases that suit equally many handlers, the roundest is best.
  const auto merit = [&](uint64_t base) {
    return std::pair(
        std::ranges::count_if(handlers, [&](uint64_t at) { return looks_like_handler(image, at - base); }),
        std::countr_zero(base));
  };
  uint64_t best = align_down(reset, table_alignment);
  for (uint64_t base = best; base <= reset && reset - base < image.size(); base -= table_alignment)
    if (merit(base) > merit(best)) best = base;
  return best;
}

uint32_t enabling_bits(uint64_t address) {
  constexpr uint64_t timer_control = 0xe000'e010, interrupt_control = 0xe000'ed04;
  constexpr uint32_t timer_interrupt = 2, pending_exceptions = 0x9400'0000;
  constexpr AddressRange set_enable{0xe000'e100, 64};
  return set_enable.holds(address)      ? ~0U
         : address == timer_control     ? timer_interrupt
         : address == interrupt_control ? pending_exceptions
                                        : 0;
}

} // namespace clew::cortex_m
