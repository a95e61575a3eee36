// libpyvex, which is not thread-safe: hold `vex_mutex` from a call until its result is no longer used.
#pragma once

#include "arch/arch.h"

#include <cstdint>
#include <mutex>
#include <string>

extern "C" {
#include <pyvex.h>
}

namespace clew::lift {

std::mutex& vex_mutex();

/// Unoptimised, flat IR for the code up to the first jump. It lasts until the next call, and is null if
/// nothing could be decoded.
const IRSB* vex_block(const Arch& arch, uint64_t address, const uint8_t* code, size_t size,
                      unsigned most_instructions);

/// Such as "CmpGT8Sx16".
std::string vex_name(IROp op);

/// 0 for a type that we have no values of.
unsigned vex_width(IRType type);

} // namespace clew::lift
