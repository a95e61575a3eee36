// Where things lie in a Windows process.
#pragma once

#include "os/linux/system.h"

namespace clew::windows {

/// Regions start at multiples of this.
inline constexpr uint64_t granularity = 0x10000;
/// Of Windows 10.
inline constexpr uint32_t major_version = 10, build_number = 19045;

MemoryLayout memory_layout(const Arch& arch);
/// 0 if it can have the base that it asks for. Throws `UserError` if it cannot be anywhere.
uint64_t program_bias(const Image& program, const MemoryLayout& layout);

/// Offsets in the TEB.
struct ThreadBlock {
  explicit ThreadBlock(unsigned word)
      : stack_base(word), stack_limit(2 * word), self(6 * word), process_id(8 * word), thread_id(9 * word),
        variables(11 * word), process_block(12 * word), last_error(13 * word),
        slots(word == 8 ? 0x1480 : 0xe10) {}

  static constexpr uint64_t handlers = 0; ///< the chain of a 32-bit thread
  uint64_t stack_base, stack_limit, self, process_id, thread_id, variables, process_block, last_error, slots;
  /// What follows is the stand-ins' own.
  static constexpr uint64_t own_words = 0x1900, variable_table = 0x1a00, paths = 0x2000, more_slots = 0x4000,
                            size = 0x5000;
  static constexpr unsigned most_variable_blocks = 128, first_slots = 64, most_slots = 512;
  /// For `Call::own`.
  enum Word : uint8_t { error, system_error, seed, object, routine, argument, token };
};

} // namespace clew::windows
