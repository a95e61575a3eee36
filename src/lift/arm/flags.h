#pragma once

#include "lift/guest.h"

namespace clew::lift::arm {

/// N, Z, C and V of ARM or AArch64, worked out from the operation that last set them.
class Flags {
public:
  static constexpr unsigned always = 14;

  /// As they stand.
  explicit Flags(Guest& guest);
  /// As a comparison would set them, or with `adds`, a comparison with the negative.
  Flags(Guest& guest, ir::Expr a, ir::Expr b, bool adds);

  /// `code` is the condition as instructions encode it.
  ir::Expr condition(unsigned code) const;
  /// Four bits.
  ir::Expr all() const;

  static ir::Expr holds(Guest& guest, unsigned code) {
    return code >= always ? guest.builder.constant(1, 1) : Flags(guest).condition(code);
  }
  static void set(Guest& guest, ir::Expr all);
  static ir::Expr of_order(FloatOrder order);

private:
  enum class Kind : uint8_t { Copy, Add, Sub, Adc, Sbc, Logic, Mul, LongMul };

  ir::Expr marked(ir::Expr value) const { return are_current_ ? guest_.builder.from_flags(value) : value; }
  ir::Expr result() const;
  ir::Expr negative() const;
  ir::Expr zero() const;
  ir::Expr carry() const;
  ir::Expr overflow() const;
  ir::Expr even_condition(unsigned code) const;

  Guest& guest_;
  bool are_current_;
  Kind kind_ = Kind::Copy;
  ir::Expr a_, b_, rest_;
};

/// VEX's helpers for the flags. Nothing if it is another.
std::optional<ir::Expr> call_flag_helper(Guest& guest, std::string_view name,
                                         std::span<const ir::Expr> arguments);

/// Whether a value for FPCR or FPSCR asks that exceptions trap, which only some CPUs can do.
inline ir::Expr enables_traps(ir::Expr control) { return ne(control & 0x9f00, 0); }
/// Arithmetic as FPCR or FPSCR asks for it.
Floats floats_under(Guest& guest, uint64_t control);
/// `addend + a * b`, rounded once.
ir::Expr multiply_add(const Floats& floats, ir::Expr addend, ir::Expr a, ir::Expr b);
/// From the two bits that FPCR and most instructions have.
constexpr Rounding rounding_of(unsigned bits) {
  constexpr Rounding all[] = {Rounding::Nearest, Rounding::Up, Rounding::Down, Rounding::TowardZero};
  return all[bits & 3];
}

} // namespace clew::lift::arm
