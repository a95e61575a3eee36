#pragma once

#include "arch/powerpc.h"
#include "lift/encoding.h"
#include "lift/guest.h"

namespace clew::lift::powerpc {

/// The general register whose number starts at bit `field`, counting from the least significant.
inline ir::Expr get_general(Guest& guest, Encoding in, unsigned field) {
  return guest.builder.get(powerpc_slot::r(in(field + 4, field)));
}

/// Register 0 as a base means no base.
inline ir::Expr get_base(Guest& guest, Encoding in) {
  return in(20, 16) == 0 ? guest.word(0) : get_general(guest, in, 16);
}

/// Scalar floating point, in its first form and in that of VSX. False for any other instruction.
bool lift_float(Guest& guest, Encoding in);

} // namespace clew::lift::powerpc
