#pragma once

#include "lift/guest.h"

namespace clew::lift::x86 {

/// The status flags as they stand, worked out from the operation that last set them.
class Flags {
public:
  static constexpr unsigned carry_bit = 0, parity_bit = 2, adjust_bit = 4, zero_bit = 6, sign_bit = 7,
                            overflow_bit = 11;
  static constexpr uint64_t status_bits = 0x8d5;

  explicit Flags(Guest& guest);

  /// `code` is the condition as instructions encode it.
  ir::Expr condition(unsigned code) const;
  /// All six, as eflags holds them, in a word.
  ir::Expr all() const;

  /// Sets them from a value in the form of eflags.
  static void set(Guest& guest, ir::Expr flags);
  static void set_by_addition(Guest& guest, ir::Expr a, ir::Expr b) { set(guest, Kind::Add, a, b); }
  static void set_by_subtraction(Guest& guest, ir::Expr a, ir::Expr b) { set(guest, Kind::Sub, a, b); }

private:
  /// In the order of VEX's numbers.
  enum class Kind : uint8_t {
    Add,
    Sub,
    Adc,
    Sbb,
    Logic,
    Inc,
    Dec,
    Shl,
    Shr,
    Rol,
    Ror,
    UMul,
    SMul,
    Andn,
    Blsi,
    Blsmsk,
    Blsr,
    Adcx,
    Adox,
    Copy,
  };

  static void set(Guest& guest, Kind kind, ir::Expr a, ir::Expr b);
  ir::Expr flag(unsigned bit) const;
  std::optional<ir::Expr> kept(unsigned bit) const;
  ir::Expr carry_in() const { return rest_.bit(kind_ == Kind::Adox ? overflow_bit : carry_bit); }
  ir::Expr second() const;
  ir::Expr result() const;
  ir::Expr carry() const;
  ir::Expr overflow() const;
  ir::Expr adjust() const;
  ir::Expr holds(unsigned even_code) const;

  Guest& guest_;
  Kind kind_ = Kind::Copy;
  ir::Expr a_, b_, rest_;
};

/// `bit`, moved to its place in a value of `width` bits.
inline ir::Expr at_bit(ir::Expr bit, unsigned place, unsigned width) {
  return bit.zero_extend(width) << place;
}

/// The sign, zero and parity flags of `result`, as eflags holds them.
ir::Expr result_flags(ir::Expr result, unsigned width);

} // namespace clew::lift::x86
