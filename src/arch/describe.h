// What the descriptions of the architectures are written with.
#pragma once

#include "arch/arch.h"

namespace clew {

/// Appends `count` slots that are named by their number.
void add_numbered(std::vector<SlotInfo>& slots, std::string_view prefix, unsigned count, uint8_t width);
/// Appends the low and the high half of `count` registers of 128 bits.
void add_vectors(std::vector<SlotInfo>& slots, std::string_view prefix, unsigned count);
/// The slots that keep condition codes as the operation that last set them, and its operands. They come
/// first.
std::vector<SlotInfo> lazy_flag_slots(uint8_t width);
SlotSet lazy_flags();
std::vector<Slot> slot_run(Slot first, unsigned count, unsigned step = 1);

Arch describe_aarch64();
Arch describe_arm();
Arch describe_mips(uint8_t word_bits, bool big_endian);
Arch describe_powerpc(uint8_t word_bits, bool big_endian);
Arch describe_riscv64();
Arch describe_s390x();

} // namespace clew
