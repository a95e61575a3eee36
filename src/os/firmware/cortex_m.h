// What every Cortex-M has in common.
#pragma once

#include "os/launch.h"

namespace clew::cortex_m {

inline constexpr std::string_view name = "cortex-m";
inline constexpr AddressRange sram{0x2000'0000, 16 << 20};
/// The interrupt controller, the timer and the other registers of the core.
inline constexpr AddressRange core_registers{0xe000'0000, 1 << 20};

struct VectorTable {
  uint64_t stack_top;
  uint64_t reset;
};

/// Nothing unless `image` starts with what could be one.
std::optional<VectorTable> vector_table(std::string_view image);
/// The address at which the handlers of the image's vector table make most sense.
uint64_t likely_base(std::string_view image);
/// Whether writing the word there can switch an interrupt on, and which of its bits would.
uint32_t enabling_bits(uint64_t address);

} // namespace clew::cortex_m
