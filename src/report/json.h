// The one object that `--json` prints.
#pragma once

#include "analysis/explain/explain.h"
#include "analysis/run.h"
#include "analysis/solve/solve.h"

namespace clew {

/// Where an answer was saved, and a shell command that runs the program on it.
struct SavedAnswer {
  std::string folder;
  std::string command; ///< empty if no real run can do what the answer needs
  std::string replay;  ///< the command that does it in the sandbox
};

std::string to_json(const Solution& solution, const std::optional<SavedAnswer>& saved);
std::string to_json(const Replay& replay);
std::string to_json(const Explanation& explanation);
std::string to_json(const RunResult& run);
std::string error_json(std::string_view message);

std::string_view status_name(Solution::Status status);
std::string_view status_name(Confirmation::Status status);
std::string_view status_name(const Replay& replay);
/// "yes", "no" or "unknown", of a search for more than one answer.
std::string_view uniqueness(const Solution& solution);

} // namespace clew
