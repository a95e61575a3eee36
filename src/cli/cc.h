#pragma once

#include "cli/help.h"

namespace clew {

inline constexpr const char* cc_summary = "Build a harness that was written for KLEE or libFuzzer";
CommandHelp cc_help();

/// Runs the compiler with KLEE's header and Clew's runtime, and returns its exit status. Throws `UserError`.
int build_harness(std::span<const std::string> words);

} // namespace clew
