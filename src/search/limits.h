#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <optional>

namespace clew {

struct Limits {
  std::optional<double> seconds;
  /// For the whole process. By default it is half of what the machine or its cgroup has.
  std::optional<uint64_t> memory;
};

enum class StrategyKind : uint8_t { Fair, DepthFirst, BreadthFirst, RandomPath };

/// Those before EachInput are spread over the workers. Guessing is `solve`'s own.
enum class LaneKind : uint8_t { Merging, Pruning, NewValues, Directed, Repeating, EachInput, Guessing };

struct SearchOptions {
  StrategyKind strategy = StrategyKind::Fair;
  bool merges = true;      ///< whether the fair strategy has lanes beside it
  bool lanes_prove = true; ///< whether a lane that has followed every path ends the search
  unsigned jobs = 0;       ///< 0 for every core
  uint64_t seed = 0;
  /// A path is given up after this many instructions without a fork.
  uint64_t path_instructions = ~uint64_t{0};
  unsigned closed_lanes = 0; ///< a bit for each `LaneKind`
  /// Whether a path may be run again to get its state back. Only then can states go to disk.
  bool repeats_paths = true;

  bool allows(LaneKind kind) const { return (closed_lanes >> static_cast<unsigned>(kind) & 1) == 0; }
};

struct SearchStats {
  uint64_t paths = 0; ///< that have ended
  uint64_t waiting = 0;
  uint64_t instructions = 0;
  uint64_t compiled_instructions = 0;
  uint64_t solver_queries = 0;
  uint64_t sat_calls = 0;
  double seconds = 0;
  uint64_t stored = 0;   ///< those of the waiting paths that are only on disk
  uint64_t repeated = 0; ///< those of the instructions that were run to get stored paths back
  uint64_t workers = 0;
  uint64_t memory = 0; ///< resident, in bytes

  /// Adds the counts, and keeps the most of workers and memory.
  SearchStats& operator+=(const SearchStats& other) {
    for (const auto count : {&SearchStats::paths, &SearchStats::waiting, &SearchStats::instructions,
                             &SearchStats::compiled_instructions, &SearchStats::solver_queries,
                             &SearchStats::sat_calls, &SearchStats::stored, &SearchStats::repeated})
      this->*count += other.*count;
    workers = std::max(workers, other.workers);
    memory = std::max(memory, other.memory);
    return *this;
  }
};

} // namespace clew
