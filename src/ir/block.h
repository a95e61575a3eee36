// The IR that both the interpreter and the JIT execute: straight-line code in SSA form, on numbers of
// 1 to 64 bits.
//
// A guest instruction is atomic. It starts with a Mark, and its Puts follow its last Load, Store,
// Decide and trapping ExitIf. So execution can stop at any of those and later
// resume at the Mark, in a block lifted from there: at that point every register holds its value from
// before the instruction. Only a flag that the block overwrites unread may be out of date.
// An ExitIf that does not trap either precedes every effect of its instruction, or is followed by
// nothing but a Plain Exit to a Constant, or has a Decide as its condition. Puts before that last kind
// change their slots only if it is taken.
#pragma once

#include "ir/slots.h"
#include "op/op.h"

#include <cstring>
#include <string>
#include <vector>

namespace clew::ir {

/// An instruction's result, by the instruction's place in its block.
using Ref = uint16_t;
inline constexpr unsigned max_instructions = 8192;

/// The operations of op/op.h under the same numbers, then what only the IR has.
enum class Code : uint8_t {
#define CLEW_CODE_NAME(name, ...) name,
  CLEW_OPS(CLEW_CODE_NAME)
#undef CLEW_CODE_NAME
      Constant,
  Lanes,  ///< `evaluate_lanes`: the Op is in `detail`, the lane's width in `operand_width`
  Get,    ///< all of slot `detail`
  Put,    ///< a into all of slot `detail`
  Load,   ///< 8, 16, 32 or 64 bits from address a, little-endian
  Store,  ///< b, of `width` bits, to address a, little-endian
  Ticks,  ///< the CPU's time stamp counter
  Decide, ///< the condition a as a number; the path forks if it is symbolic
  Mark,   ///< a guest instruction starts `detail` bytes into the block
  ExitIf, ///< if a, leave for the Constant b by the Jump in `detail`
  Exit,   ///< leave for a by the Jump in `detail`; the last instruction of every block
};

/// Why a block is left. From Breakpoint on, the instruction traps. Breakpoint's target is the next
/// instruction; the later ones have had no effect, and their target is the instruction itself.
enum class Jump : uint8_t {
  Plain,
  Call,
  Return,
  SystemCall,        ///< the architecture's own way into the kernel; the target is the next instruction
  ForeignSystemCall, ///< another way, such as `int 0x80` in 64-bit code
  System,            ///< an instruction that a whole machine carries out itself; the target is as above
  Breakpoint,
  Illegal,     ///< an instruction that the real CPU refuses too
  Protection,  ///< a privileged instruction or a misaligned access
  Divide,      ///< by zero, or with a quotient that does not fit
  Unsupported, ///< an instruction that the real CPU may run but the lifter cannot
};

struct Instruction {
  Code code;
  uint8_t width = 0;         ///< of the result, or of what is stored or put
  uint8_t operand_width = 0; ///< of a
  uint8_t arity = 0;         ///< how many of a, b and c count; the others are 0
  Ref a = 0, b = 0, c = 0;
  uint16_t detail = 0; ///< for Extract, the low bit

  bool is_operation() const { return code < Code::Constant; }
  Operation operation() const {
    return {static_cast<Op>(code), width, operand_width, static_cast<uint8_t>(detail)};
  }
  Jump jump() const { return static_cast<Jump>(detail); }

  /// A Constant keeps its number in place of a, b, c and `detail`.
  uint64_t number() const {
    uint64_t number = 0;
    std::memcpy(&number, reinterpret_cast<const char*>(this) + number_offset, sizeof number);
    return number;
  }
  static Instruction constant(uint64_t number, unsigned width) {
    Instruction made{Code::Constant, static_cast<uint8_t>(width)};
    std::memcpy(reinterpret_cast<char*>(&made) + number_offset, &number, sizeof number);
    return made;
  }
  static constexpr size_t number_offset = 4;
};
static_assert(sizeof(Instruction) == 12);

/// A block is lifted for particular values of a few slots, such as which operation last set the flags.
/// That keeps its code free of dispatch on them.
struct Assumption {
  Slot slot;
  uint64_t value;
};

/// Guest instructions up to the first jump.
struct Block {
  uint64_t address = 0;
  std::string
      bytes; ///< the machine code, of at least one byte; the block is valid wherever it lies at `address`
  uint16_t guest_instructions = 0;
  /// Whether it lets the guest see the exception flags of floats; see `Arch::stale_float_flags`.
  bool reads_float_flags = false;
  std::vector<Assumption> assumptions;
  std::vector<Instruction> code;
  SlotSet reads;  ///< slots whose value on entry matters, assumed ones included
  SlotSet writes; ///< slots with a Put
  SlotSet kills;  ///< slots that are written before every Plain, Call or Return exit
  /// Those Puts of flags, by place, that must stay even if nothing after the block reads the flag: a
  /// later guest instruction of the block reads it, and execution may resume in between.
  std::vector<Ref> resume_puts;
};

/// A listing for people.
std::string to_string(const Block& block);

} // namespace clew::ir
