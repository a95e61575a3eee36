#pragma once

#include "analysis/engine.h"
#include "analysis/profile/profile.h"

namespace clew::profiling {

/// An input, and what the search has counted on its path.
struct Candidate {
  Launch launch;
  uint64_t count = 0;
  uint64_t path_length = 0; ///< all of its instructions, whether they count or not
};

/// What one search over all paths has found. Nothing of it has been replayed.
struct Survey {
  struct Range {
    std::shared_ptr<const Candidate> best, worst;
    std::map<uint64_t, uint64_t> paths; ///< by cost
    bool is_exact = true;               ///< whether all inputs of a path have the cost that was counted
  };
  std::array<Range, metric_count> ranges;
  std::optional<Candidate> longest; ///< of the paths that were still running
  std::optional<Secrecy> secrecy;
  std::string inexact_place;        ///< of an address that was counted for one of its values
  std::vector<std::string> reasons; ///< why paths are missing
  std::vector<std::string> assumptions;
  SearchStats stats;
};

struct SurveyPlan {
  bool watches_secrets = false;
  bool splits_addresses = false;     ///< by cache line, which makes every count exact
  uint64_t most_work = ~uint64_t{0}; ///< for each worker, as `Machine::work` counts it
};

/// Follows each path alone, and runs the real code of all that counts. Throws `UserError`.
Survey survey(Engine& engine, const Launch& launch, const ProfileOptions& wanted, SurveyPlan plan);

} // namespace clew::profiling
