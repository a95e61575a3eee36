// What traps on a Cortex-M, though it runs under Linux.
#pragma once

#include "lift/encoding.h"
#include "lift/guest.h"

namespace clew::lift::arm {

/// Lifts the checks that the slot `traps` asks for. `in` is a Thumb instruction, with its first half highest.
void check_usage(Guest& guest, Encoding in, unsigned condition);

} // namespace clew::lift::arm
