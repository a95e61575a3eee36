// What the rest of the engine knows about an architecture: data, one file for each.
#pragma once

#include "ir/slots.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace clew {

enum class ArchId : uint8_t { Amd64, X86 };

struct SlotInfo {
  std::string name;
  uint8_t width;
  uint64_t initial = 0; ///< at the start of a process
};

/// How C functions are called.
struct CallingConvention {
  std::vector<Slot> arguments;       ///< the rest lie on the stack, one word each, above the return address
  std::vector<Slot> float_arguments; ///< empty if they are passed as other arguments are
  Slot result;
  Slot result_high;          ///< the upper word of a result of two words
  std::vector<Slot> scratch; ///< what a callee may overwrite
};

struct SystemCallConvention {
  Slot number;
  std::vector<Slot> arguments;
  Slot result;
  uint8_t instruction_size;
};

struct Arch {
  ArchId id;
  std::string_view name; ///< as in a target triplet
  uint16_t elf_machine;
  uint8_t word_bits;
  std::vector<SlotInfo> slots;
  SlotSet flags;             ///< the slots that hold condition codes
  std::vector<Slot> busiest; ///< the registers that compiled code uses most, in that order
  Slot stack_pointer;
  Slot thread_pointer; ///< the base of fs in 64-bit x86, of gs in 32-bit x86
  CallingConvention calls;
  SystemCallConvention system_calls;
  uint64_t hardware_capabilities; ///< AT_HWCAP: only what is executed exactly

  unsigned word_bytes() const { return word_bits / 8; }
};

const Arch& amd64();
const Arch& x86();

/// Null if the engine has no such architecture.
const Arch* arch_of_elf(uint16_t machine, unsigned word_bits);

} // namespace clew
