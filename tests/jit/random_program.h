#pragma once

#include "base/random.h"

#include <vector>

namespace clew::test {

inline constexpr uint64_t code_start = 0x10f80; ///< so that most programs lie in two pages
inline constexpr uint64_t data_start = 0x20000, data_end = 0x23000, stack_top = 0x31000;

/// A loop of random instructions that runs bp times, then pushes the flags and stops at an int3. Its
/// memory operands lie around bx, which moves on in each round, and at the start of the data.
struct Program {
  std::vector<uint8_t> code;
  std::vector<uint64_t> places; ///< the addresses of some of its instructions
};

struct ProgramShape {
  unsigned word_bits;
  unsigned length; ///< of the loop, in instructions or short idioms
  bool rewrites_itself = false;
};

Program random_program(Random& random, ProgramShape shape);

} // namespace clew::test
