#pragma once

#include "arch/riscv.h"
#include "lift/encoding.h"
#include "lift/guest.h"

namespace clew::lift::riscv {

inline ir::Expr get_general(Guest& guest, unsigned number) {
  return number == 0 ? guest.word(0) : guest.builder.get(riscv_slot::x(number));
}

/// A narrower value is sign-extended.
inline void put_general(Guest& guest, unsigned number, ir::Expr value) {
  if (number != 0) guest.builder.put(riscv_slot::x(number), value.sign_extend(64));
}

/// All of F and D but their loads and stores. False for any other instruction.
bool lift_float(Guest& guest, Encoding in);

} // namespace clew::lift::riscv
