#pragma once

#include <span>
#include <string>

namespace clew {

std::string cc_help();

/// Runs the compiler with KLEE's header and Clew's runtime, and returns its exit status. Throws `UserError`.
int build_harness(std::span<const std::string> words);

} // namespace clew
