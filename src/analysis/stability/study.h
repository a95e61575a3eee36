#pragma once

#include "analysis/stability/runner.h"

namespace clew::tracing {

/// Runs every input under some fixes, and compares the runs.
class Study {
public:
  Study(Engine& engine, const Samples& samples, const StabilityOptions& wanted, std::string function);

  struct Findings {
    explicit Findings(const EdgeTable& edges) : tally(edges) {}
    Tally tally;
    std::vector<std::string> reasons; ///< why it is incomplete
    std::vector<std::string> notes;
    unsigned calls = 0, processes = 0; ///< the most for one input
    size_t inputs = 0;
    bool repeats = false;
    size_t failures = 0; ///< later calls that have not returned, though the first did
    bool has_threads = false;
  };
  /// With `found`, it also follows the values.
  Findings measure(const Fixes& fixes, Dependences* found = nullptr);

  Runner& runner() { return runner_; }

private:
  /// What the runs of one input have shown.
  struct Sample {
    Launch launch;
    std::string name;
    unsigned repeats_after = 0, calls = 0, processes = 0;
    uint64_t prelude = 0;
    Changes changes;
    std::set<std::string> changing_answers;
  };
  unsigned own_calls(size_t index, const Launch& launch, const Fixes& fixes);
  void run_calls(Sample& sample, Findings& findings, bool finds_changes);
  void run_processes(Sample& sample, Findings& findings);
  void track(const Sample& sample, const Fixes& fixes, Findings& findings, Dependences& found);
  void check_end(const Runner::Process& process, const Sample& sample, Findings& findings) const;

  Engine& engine_;
  const Samples& samples_;
  const StabilityOptions& wanted_;
  std::string function_;
  Runner runner_;
  std::map<std::pair<size_t, unsigned>, unsigned> repeats_after_; ///< by input and warm-up
};

} // namespace clew::tracing
