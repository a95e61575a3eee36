#pragma once

#include "oracle/protocol.h"

#include <string>

namespace clew::test {

/// Clears in `output` what the manuals leave undefined after `snippet`, what a mode does not have, and the
/// floating-point status that the engine does not keep.
void clear_undefined(Context& output, const Snippet& snippet, const Context& input, unsigned word_bits);

/// A line for each word in which the engine departs from the real CPU, and the operands; empty if none.
std::string differences(const Context& input, const Context& real, const Context& emulated);

} // namespace clew::test
