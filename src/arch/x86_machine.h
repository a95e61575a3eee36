// x86-64 as a whole machine: its further slots, and how its system instructions get from the lifter to the
// machine.
#pragma once

#include "arch/arch.h"
#include "arch/x86.h"

namespace clew::x86_slot {

enum : Slot { es = selectors, cs, ss, ds, fs, gs };

enum : Slot {
  interrupt_flag = vector(64, register_count(64), 0),
  system_flags, ///< the bits of rflags in `x86_flag::system`
  kernel_gs_base,
  interrupt_waits,  ///< 1 if one will be taken when `interrupt_flag` is set
  interrupt_shadow, ///< the pc after the last `sti`, at which none is taken yet
  system_request,   ///< a `SystemRequest`
  system_operand,
};

} // namespace clew::x86_slot

namespace clew {

namespace x86_flag {
inline constexpr unsigned trap = 8, interrupt = 9, direction = 10, io_privilege = 12, nested = 14,
                          alignment = 18, id = 21;
inline constexpr uint32_t status = 0x8d5, system = 3 << io_privilege | 1 << nested | 1 << alignment;
} // namespace x86_flag

/// What a block that leaves by `Jump::System` asks for. Privilege is already checked, but for ports and
/// gates.
struct SystemRequest {
  enum class Kind : uint8_t {
    Unmask, ///< interrupts have been allowed while one waits
    Halt,
    Identify,
    ReadTimeStamp,
    ReadControl,  ///< `which` into `target`
    WriteControl, ///< the operand into `which`
    ReadDebug,
    WriteDebug,
    ReadMsr,
    WriteMsr,
    ReadStatusWord, ///< into `target`, or to the operand's address if that is `to_memory`
    ReadSelector,   ///< likewise; `which` is 0 for the LDT's and 1 for the task's
    LoadSelector,   ///< from the operand
    StoreTable,     ///< at the operand; `which` is 0 for the GDT and 1 for the IDT
    LoadTable,
    LoadSegment,    ///< `which`, from the operand
    InspectSegment, ///< `which` is an `Inspection` of the operand
    InvalidatePage,
    In, ///< from the port in the operand
    Out,
    InString, ///< at the operand; `which` is 1 with a repeat prefix
    OutString,
    Interrupt, ///< `which`
    ReturnFromInterrupt,
    ReturnFromCall,
    ReturnFar, ///< and pop as many bytes as the operand says
  };
  enum Inspection : uint8_t { Rights, Limit, Readable, Writable };
  static constexpr uint8_t to_memory = 0xff;

  Kind kind;
  uint8_t which = 0;
  uint8_t target = 0; ///< a general register
  uint8_t width = 64;
};

const Arch& amd64_machine();
inline bool is_whole_machine(const Arch& arch) { return &arch == &amd64_machine(); }

} // namespace clew
