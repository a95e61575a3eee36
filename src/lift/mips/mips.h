#pragma once

#include "arch/mips.h"
#include "lift/encoding.h"
#include "lift/guest.h"

namespace clew::lift::mips {

inline ir::Expr get_general(Guest& guest, unsigned number) {
  return number == 0 ? guest.word(0) : guest.builder.get(mips_slot::r(number));
}

/// A narrower value is sign-extended.
inline void put_general(Guest& guest, unsigned number, ir::Expr value) {
  if (number != 0) guest.builder.put(mips_slot::r(number), value.sign_extend(guest.arch.word_bits));
}

/// All of coprocessor 1 but its branches. False for any other instruction.
bool lift_float(Guest& guest, Encoding in);

} // namespace clew::lift::mips
