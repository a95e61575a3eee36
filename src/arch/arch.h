// What the rest of the engine knows about an architecture: data, one file for each.
#pragma once

#include "ir/slots.h"

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace clew {

enum class ArchId : uint8_t {
  Amd64,
  X86,
  AArch64,
  Arm,
  Mips32,
  Mips64,
  PowerPc32,
  PowerPc64,
  RiscV64,
  S390x
};

struct SlotInfo {
  std::string name;
  uint8_t width;
  uint64_t initial = 0; ///< at the start of a process
};

/// How C functions are called.
struct CallingConvention {
  std::vector<Slot> arguments;       ///< the rest lie on the stack, one word each
  std::vector<Slot> float_arguments; ///< empty if they are passed as other arguments are
  Slot result;
  Slot second_result;        ///< holds the word of a longer result that would lie later in memory
  std::vector<Slot> scratch; ///< what a callee may overwrite
  /// Holds the return address. Without one, that lies on top of the stack.
  std::optional<Slot> link;
  /// A function expects its own address there.
  std::optional<Slot> own_address;
  uint8_t first_stack_argument = 0; ///< its distance from the stack pointer, on entry
  uint16_t red_zone = 0;            ///< what a function may use below the stack pointer
  bool aligns_pairs = false;        ///< whether an argument of two words starts at an even one
  bool extends_integers = false;    ///< whether an `int` fills its 64-bit register with its sign
};

struct SystemCallConvention {
  Slot number;
  std::vector<Slot> arguments;
  Slot result;
  uint8_t instruction_size; ///< in Thumb code it is 2
  /// Says that the call failed, and the result is then a positive errno. Without one, errno is negated.
  std::optional<Slot> failure;
};

struct Arch {
  ArchId id;
  std::string_view name;    ///< as users type it
  std::string_view triplet; ///< of Debian's cross compiler
  uint16_t elf_machine;
  uint8_t word_bits;
  bool big_endian = false;
  std::vector<SlotInfo> slots;
  SlotSet flags;             ///< the slots that hold condition codes
  std::vector<Slot> busiest; ///< the registers that compiled code uses most, in that order
  Slot stack_pointer;
  Slot thread_pointer; ///< the base of fs in 64-bit x86, of gs in 32-bit x86
  /// 1 from a linked load to its conditional store. Whatever interrupts a thread sets it to 0.
  std::optional<Slot> reservation;
  /// 1 once the thread has done floating-point arithmetic, whose exception flags the engine does not keep.
  Slot stale_float_flags;
  CallingConvention calls;
  SystemCallConvention system_calls;
  uint64_t hardware_capabilities; ///< AT_HWCAP: only what is executed exactly

  unsigned word_bytes() const { return word_bits / 8; }
  /// The bit of a pc or function pointer that means Thumb code; 0 on other architectures.
  uint64_t mode_bit() const { return id == ArchId::Arm ? 1 : 0; }
  /// Where the instruction at `pc` lies.
  uint64_t code_address(uint64_t pc) const { return pc & ~mode_bit(); }
};

const Arch& amd64();
const Arch& x86();

std::vector<std::string_view> arch_names();
/// These are null if the engine has no such architecture.
const Arch* arch_named(std::string_view name);
const Arch* arch_of_elf(uint16_t machine, unsigned word_bits, bool big_endian);

} // namespace clew
