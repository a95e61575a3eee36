#pragma once

#include "arch/arch.h"

namespace clew {

struct Disassembled {
  uint64_t address;
  std::string text;
};

/// The instructions of `code`, up to the first that is unknown or cut short. `pc` is odd for Thumb code.
/// Empty if Capstone is missing.
std::vector<Disassembled> disassemble(const Arch& arch, uint64_t pc, std::span<const uint8_t> code);

} // namespace clew
