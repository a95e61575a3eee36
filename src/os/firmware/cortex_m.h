// What every Cortex-M has in common.
#pragma once

#include "os/launch.h"

namespace clew::cortex_m {

inline constexpr std::string_view name = "cortex-m";
/// The interrupt controller, the timer and the other registers of the core.
inline constexpr AddressRange core_registers{0xe000'0000, 1 << 20};
inline constexpr AddressRange sram{0x2000'0000, 16 << 20};

/// ARMv6-M and the baseline of ARMv8-M allow no misaligned access.
enum class Profile : uint8_t { Unknown, Baseline, Mainline };

struct VectorTable {
  uint64_t stack_top;
  uint64_t reset;
};

/// Nothing unless `image` starts with what could be one.
std::optional<VectorTable> vector_table(std::string_view image);
/// The address at which the handlers of the image's vector table make most sense.
uint64_t likely_base(std::string_view image);
/// Nothing unless `arch` is `name` or that of a core, such as cortex-m4.
std::optional<Profile> profile_named(std::string_view arch);
/// What the section .ARM.attributes says.
Profile profile_in(std::string_view attributes);

} // namespace clew::cortex_m
