#pragma once

#include "arch/arch.h"
#include "ir/expr.h"

#include <memory>

namespace clew::lift {

/// What lifting needs to know of one architecture: how VEX's registers and helpers map to our IR, and
/// the instructions that VEX lacks or gets wrong.
class Guest {
public:
  /// What keeps the current instruction out of the block.
  enum class Trouble : uint8_t {
    None,
    NeedsAssumption, ///< on a slot that the block has computed; the instruction can start the next one
    Unsupported,
  };

  Guest(const Arch& architecture, ir::Builder& output) : arch(architecture), builder(output) {}
  virtual ~Guest() = default;

  /// A `VexArch`.
  virtual int vex_arch() const = 0;
  /// Lifts the instruction at the start of `code` and returns its size, or returns 0 to leave it to VEX.
  /// `code` is padded, so that no instruction runs past it.
  virtual size_t decode(uint64_t address, const uint8_t* code) = 0;

  /// Up to 64 bits at `offset` in VEX's guest state.
  virtual ir::Expr get(unsigned offset, unsigned width) = 0;
  virtual void put(unsigned offset, ir::Expr value) = 0;
  /// Into some element of the array at `offset`.
  virtual void put_element(unsigned offset, ir::Expr value) = 0;
  /// What VEX's pure helper function would return.
  virtual ir::Expr call(std::string_view helper, std::span<const ir::Expr> arguments, unsigned width) = 0;
  /// The `float_mode` in force.
  virtual ir::Expr float_mode() = 0;
  virtual void end_instruction() = 0;

  /// Records `what`, and returns a value to go on with until the instruction is abandoned.
  ir::Expr give_up(Trouble what, unsigned width = 64) {
    trouble = std::max(trouble, what);
    return builder.constant(0, width);
  }
  uint64_t assumed(std::optional<uint64_t> number) {
    if (!number) give_up(Trouble::NeedsAssumption);
    return number.value_or(0);
  }
  ir::Expr word(uint64_t number) { return builder.constant(number, arch.word_bits); }

  const Arch& arch;
  ir::Builder& builder;
  Trouble trouble = Trouble::None;
};

std::unique_ptr<Guest> make_x86_guest(const Arch& arch, ir::Builder& builder);

} // namespace clew::lift
