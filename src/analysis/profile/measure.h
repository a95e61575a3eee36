#pragma once

#include "analysis/profile/region.h"

namespace clew::profiling {

struct Measurement {
  MeasuredRun run;
  bool has_counted = false;
  Footprint footprint;
  HotCode hot_code;
  std::vector<std::string> gaps, assumptions;
  SearchStats stats;

  bool is_finished() const { return run.outcome.kind != Outcome::Kind::Incomplete; }
};

struct MeasuringPlan {
  uint64_t most_instructions = ~uint64_t{0};
  bool keeps_footprint = false;
  bool finds_hot_code = false;
  bool is_only_run = false; ///< whether there is no search to agree with
};

/// Runs concrete inputs, with no summaries. `origin` is the launch of the search that has found them, or the
/// same.
Measurement measure(Engine& engine, const Launch& launch, const Launch& origin, const ProfileOptions& wanted,
                    MeasuringPlan plan);

} // namespace clew::profiling
