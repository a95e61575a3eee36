// The operands of an instruction that has both an SSE form and an AVX form.
#pragma once

#include "lift/vex/wide.h"
#include "lift/x86/instruction.h"

namespace clew::lift::x86 {

inline unsigned vector_width(const Instruction& in) { return in.avx && in.avx->is_wide ? 256 : 128; }

inline Wide get_vector(const Instruction& in, unsigned number, unsigned width) {
  return Wide::of(width / 64, [&](unsigned i) { return in.builder.get(in.vector_slot(number, i)); });
}

/// SSE reads the register that it writes; AVX names another.
inline Wide first_source(const Instruction& in, unsigned width) {
  return get_vector(in, in.avx ? in.avx->second_register : in.reg(), width);
}

/// The low `width` bits of the register, or as many from memory.
inline Wide last_source(const Instruction& in, unsigned width) {
  if (width < 64)
    return in.has_memory_operand() ? in.get_operand(width) : in.get_vector_operand(0).low(width);
  return Wide::of(width / 64, [&](unsigned i) { return in.get_vector_operand(i); });
}

/// AVX clears the rest of the register.
inline void put_vector(const Instruction& in, unsigned number, const Wide& value) {
  for (unsigned i = 0; i < (in.avx ? 4 : 2); ++i)
    in.builder.put(in.vector_slot(number, i),
                   i < value.part_count() ? value.part(i) : in.builder.constant(0, 64));
}

} // namespace clew::lift::x86
