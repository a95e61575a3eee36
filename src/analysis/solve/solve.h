#pragma once

#include "analysis/options.h"

namespace clew {

/// A path has succeeded when it meets any `find`, unless it has met an `avoid` before.
struct Goals {
  std::vector<std::string> find_output, avoid_output;
  std::vector<std::string> find_places, avoid_places;
  std::optional<int> find_exit;
  bool find_crash = false;
};

struct Solution {
  enum class Status : uint8_t { Found, Unreachable, Unknown };
  Status status = Status::Unknown;
  Launch launch;                    ///< if found, with concrete inputs in place of the symbolic ones
  std::string reached;              ///< which goal, in words
  std::vector<std::string> reasons; ///< why it is unknown
  std::vector<std::string> assumptions;
  SearchStats stats;
};

/// Searches for inputs that reach a goal. If `launch` has no symbolic input, standard input becomes one.
/// Throws `UserError`.
Solution solve(Launch launch, const Goals& goals, const EngineOptions& options, StopFlag& stop);

struct Replay {
  std::optional<std::string> reached; ///< which goal, in words
  Outcome outcome;
  std::string output;
  std::vector<std::string> assumptions;
};

/// Runs concrete inputs with no summaries, to the goal and a while longer. Throws `UserError`.
Replay replay(const Launch& launch, const Goals& goals, const EngineOptions& options, StopFlag& stop);

} // namespace clew
