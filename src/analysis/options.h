// What every analysis of a program is given.
#pragma once

#include "base/stop.h"
#include "os/launch.h"
#include "search/limits.h"
#include "solver/options.h"

#include <functional>

namespace clew {

class Depot;

struct EngineOptions {
  Limits limits;
  SearchOptions search;
  SolverOptions solver;
  bool jit = true;
  bool summaries = true;
  /// Whether to free the waiting states of a search, which can take seconds. A program that then exits need
  /// not.
  bool frees_states = true;
  /// Where translated code is kept between runs; nowhere if empty.
  std::string cache_folder;
  /// Called a few times a second during long work, from another thread.
  std::function<void(const SearchStats&)> on_progress;
  /// A checkpoint or a cluster, which outlives the analysis.
  Depot* depot = nullptr;
};

/// How a concrete run ended.
struct Outcome {
  enum class Kind : uint8_t {
    Exited,
    Crashed,
    Incomplete,
    Returned, ///< from the function that was called
    Ended,    ///< at a place or an output that ends paths, or in a loop that never does
  };
  Kind kind = Kind::Incomplete;
  int code = 0;                     ///< the exit status, or the fatal signal
  std::string description;          ///< safe to print
  uint64_t result = 0;              ///< the word that was returned
  std::vector<std::string> buffers; ///< what each output parameter then held
};

} // namespace clew
