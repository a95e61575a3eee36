#pragma once

#include "analysis/options.h"

namespace clew {

struct RunResult {
  Outcome outcome;
  std::string output; ///< what the program wrote, unless its streams were the host's
  /// Where the sandbox may have made the run differ from a real one.
  std::vector<std::string> notes;
  SearchStats stats;
};

/// Runs a program that has no symbolic input. Throws `UserError`.
RunResult run_program(const Launch& launch, const EngineOptions& options, StopFlag& stop);

} // namespace clew
