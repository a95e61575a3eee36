// The host's side of generated code: its registers, its data and its shared routines.
#pragma once

#include "cpu/code_cache.h"
#include "memory/tlb.h"

#define XBYAK_NO_OP_NAMES
#include <xbyak/xbyak.h>

namespace clew::jit {

using Xbyak::Reg64;
using namespace Xbyak::util;

/// rax, rcx and rdx are scratch within one IR instruction.
inline const Reg64 &slots_register = rbp, &budget_register = r15;
inline constexpr std::array pinned_registers = {Reg64::RBX, Reg64::R12, Reg64::R13,
                                                Reg64::R14, Reg64::R10, Reg64::R11};
inline constexpr std::array temporary_registers = {Reg64::RSI, Reg64::RDI, Reg64::R8, Reg64::R9};

/// As the host encodes conditions; the opposite of each differs in its lowest bit.
enum Condition : uint8_t {
  below = 2,
  equal = 4,
  not_equal = 5,
  below_or_equal = 6,
  negative = 8,
  less = 12,
  less_or_equal = 14,
  always = 16
};

/// A place where generated code gives control back.
struct ExitPoint {
  enum class Kind : uint8_t { Direct, Indirect, Retreat };
  Kind kind;
  ir::Jump jump = ir::Jump::Plain;
  uint16_t refund = 0; ///< guest instructions that were charged but have not run
  uint16_t taped = 0;  ///< with a refund, the words that the block has taken on the tape
  uint64_t pc = 0;
  uint64_t instruction = 0;
  Translation* translation = nullptr;
  // If it is for a miss in the TLB:
  uint16_t span = 0;
  bool writes = false, is_shared = false;
  bool has_open_groups = false; ///< whether the block goes on to use a page that it has looked up before
};

/// It lies in the lowest 2 GiB, where code reaches it without a register.
struct Data {
  struct Target {
    uint64_t guest;
    const uint8_t* host;
  };
  static constexpr size_t target_count = 1 << 13;
  static constexpr uint64_t longest_taped_run = 1 << 16; ///< in instructions
  static constexpr uint64_t most_records = 1 << 13;      ///< in words; they stay in the host's cache

  Target targets[target_count]; ///< of indirect jumps, by the low bits of their address
  uint64_t spills[2 * ir::max_instructions];
  SlotSet symbolic;
  uint64_t target;    ///< of the indirect jump that missed
  uint64_t operation; ///< for `evaluate`
  /// In instructions. With a tape, that is its upper half, and the lower points into `pieces`: so one
  /// addition advances both, and tracing takes no register.
  int64_t budget;
  void* context; ///< for the miss handler
  uint32_t pieces[longest_taped_run + 2 * ir::max_instructions];
};

class Assembler : public Xbyak::CodeGenerator {
public:
  /// Returns whether the access at the exit point can now be tried again.
  using MissHandler = bool (*)(void* context, uint32_t exit, uint64_t address);

  /// Emits the shared routines at the start of `code`.
  Assembler(std::span<uint8_t> code, Data& shared, const Arch& architecture, MissHandler on_miss,
            void* context);

  /// Returns the number of the exit point.
  uint32_t run(const uint8_t* code, uint64_t* slots) const { return enter_(code, slots); }
  /// What has been emitted so far is never dropped.
  void keep_as_routines() { routines_size_ = getSize(); }
  void reset_to_routines() { setSize(routines_size_); }

  static Xbyak::RegExp at(const void* low_address) { return {reinterpret_cast<size_t>(low_address)}; }
  static Xbyak::RegExp slot_address(Slot slot) { return slots_register + 8 * slot; }
  /// The host register that holds the slot throughout generated code, or -1.
  int pinned(Slot slot) const;

  /// A jump whose target is filled in later, through what this returns.
  uint8_t* jump_if(unsigned condition);
  static void aim(uint8_t* jump, const uint8_t* target);
  void aim_here(uint8_t* jump) const { aim(jump, getCurr()); }
  void move_if(unsigned condition, const Reg64& to, const Reg64& from);
  /// Sets al.
  void set_if(unsigned condition);
  /// For a routine. Its arguments are `first`, rax, rdx and rcx.
  void call_host(const void* function, const Xbyak::Address& first);

  Data& data;
  const Arch& arch;
  const uint8_t* leave = nullptr; ///< jump there with the exit point in eax
  const uint8_t* miss = nullptr;  ///< call it with that and the address in rdx; it returns only to try again
  const uint8_t* evaluate = nullptr; ///< call it with operands in rax, rdx and rcx; the result is in rax
  const uint8_t *fetch_miss = nullptr, *line_miss = nullptr, *page_miss = nullptr; ///< a `Prober`'s

  /// What `data.operation` must be for the instruction.
  static uint64_t encode(const ir::Instruction& instruction);

private:
  uint32_t (*enter_)(const uint8_t*, uint64_t*) = nullptr;
  size_t routines_size_ = 0;
};

} // namespace clew::jit
