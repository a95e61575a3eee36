// Clew's C++ interface: `solve`, `replay` and `run_program`, with what saves and shows their results.
// They throw `UserError` for a bad option or file. See docs/library.md.
#pragma once

#include "analysis/run.h"
#include "analysis/solve/solve.h"
#include "base/error.h"
#include "report/saved_result.h"
#include "report/text.h"

namespace clew {

std::string_view version();

/// $XDG_CACHE_HOME/clew, or else ~/.cache/clew; empty if neither is set.
std::string default_cache_folder();

// These read the spellings of the command line.

/// "@sym:N" is symbolic, and anything else is itself.
Input parse_input(std::string_view text);
/// "NAME=VALUE", where the value may be "@sym:N".
NamedInput parse_variable(std::string_view text);
/// "PATH:N"
NamedInput parse_symbolic_file(std::string_view text);
/// "HOST" or "HOST:GUEST"
Mount parse_mount(std::string_view text);
/// The N of an input, in bytes.
size_t parse_bound(std::string_view text);
/// Bytes, with K, M, G or T for powers of 1024.
uint64_t parse_size(std::string_view text);

} // namespace clew
