#pragma once

#include "os/linux/modules.h"

namespace clew {

/// Where some code starts in memory.
struct CodeAddress {
  uint64_t address;
  bool is_resolver = false; ///< whether it only returns the address that is meant, as for an IFUNC
};

/// The code that a user means by a symbol, `symbol+offset`, `file.c:line`, `module+offset` or an address.
/// `modules` starts with the program. Throws `UserError` if there is none.
std::vector<CodeAddress> find_place(std::string_view place, std::span<const Module> modules);

} // namespace clew
