// Memory that was never written holds variables of its own, in a search and in a replay alike.
#pragma once

#include "cpu/machine.h"

namespace clew {

/// Of a large object only the start is marked.
void make_uninitialized(Machine& machine, uint64_t address, uint64_t size);

/// Reports it if such memory can decide `value`. `use` says what that is for.
void check_initialized(Machine& machine, Value value, std::string_view use);

} // namespace clew
