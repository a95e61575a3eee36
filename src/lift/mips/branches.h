#pragma once

#include "lift/encoding.h"

namespace clew::lift::mips {

/// Whether the next instruction is a delay slot, which runs as a part of this one.
inline bool is_branch(Encoding in) {
  return in.is("000000 xxxxx xxxxx xxxxx xxxxx 00100x") || in.is("000001 xxxxx x00xx xxxxxxxxxxxxxxxx") ||
         in.is("00001x xxxxx xxxxx xxxxxxxxxxxxxxxx") || in.is("0x01xx xxxxx xxxxx xxxxxxxxxxxxxxxx") ||
         in.is("010001 01000 xxxxx xxxxxxxxxxxxxxxx");
}

/// Whether a branch runs its delay slot only if it is taken.
inline bool is_likely_branch(Encoding in) {
  return in(31, 26) >= 0x14 || ((in(31, 26) == 1 || in(31, 26) == 0x11) && in[17]);
}

} // namespace clew::lift::mips
