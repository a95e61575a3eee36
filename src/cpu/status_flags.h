// The flags of x86 and both ARMs, as the word in which the processor shows them.
#pragma once

#include "cpu/machine.h"

namespace clew {

/// The condition codes, and x86's direction flag. May fork.
Value status_flags(Machine& machine);
void set_status_flags(Machine& machine, Value word);
/// Whether `word` has x86's trap flag, which nothing here acts on. May fork.
bool asks_for_single_steps(Machine& machine, Value word);

} // namespace clew
