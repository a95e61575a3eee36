#pragma once

#include "analysis/engine.h"
#include "search/search.h"

#include <map>

namespace clew {

/// Gathers what has held a search up. Any worker may call it.
class StuckReport {
public:
  explicit StuckReport(const Engine& engine) : engine_(engine) {}

  /// As the functions of `Analysis`.
  void on_cost(Machine& machine, Cost cost, uint64_t branch, uint64_t amount);
  void on_unfinished(Machine& machine, size_t count);
  /// Nothing unless paths were left unfinished. Not while machines are running.
  /// The advice is for a long run, and for paths that wait.
  std::vector<std::string> describe(const std::array<std::string_view, 2>& own_advice) const;

private:
  struct Tally {
    uint64_t amount = 0;
    Location location;
  };
  using Tallies = std::map<uint64_t, Tally>; ///< by address
  enum class Delay : uint8_t { Solver, Running, Waiting };

  void add(Tallies& tallies, const Location& location, uint64_t amount);
  static const Tally& largest(const Tallies& tallies);
  static uint64_t sum(const Tallies& tallies);
  std::string describe_forks() const;

  const Engine& engine_;
  std::mutex mutex_;
  std::array<Tallies, 3> backlog_; ///< by delay
  Tallies forks_, solving_;
};

} // namespace clew
