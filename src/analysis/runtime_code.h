// Telling the C and C++ libraries from the program's own code.
#pragma once

#include "os/launch.h"
#include "os/linux/modules.h"
#include "os/resolvers.h"

namespace clew {

bool is_runtime(const Module& module);

/// Of a static program: a link puts the C library last, and this function first in it.
std::optional<AddressRange> linked_library(const Module& program);
/// MinGW's start-up code, which has `atexit`, comes first in a program. 0 if there is none.
uint64_t end_of_start_up(const Module& program);

/// Calls `act` with the address of each function of that name: for an IFUNC, once it is resolved.
void for_function(ResolverWatch& resolvers, const Module& module, std::string_view name,
                  const std::function<void(uint64_t)>& act);

} // namespace clew
