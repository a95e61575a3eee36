#pragma once

#include "analysis/explore/harness.h"
#include "analysis/explore/trial.h"
#include "analysis/output_log.h"
#include "analysis/select/selecting.h"

#include <unordered_set>

namespace clew {

/// The machine and the checks for a trial.
class TrialRun {
public:
  struct Options {
    std::optional<Claim> claim;
    const Audience* audience = nullptr;
    bool replaces_heap = true;
    /// Whether there will be calls of `again`. The program's own code is then never compiled, or a run would
    /// miss the edges that earlier ones had made hot.
    bool is_repeated = false;
  };
  TrialRun(Engine& engine, CodeMap& code, Launch launch, const Checks& checks, const Options& options);

  static bool can_repeat(const Engine& engine, const Launch& launch, const Checks& checks);

  /// From the start. Call it once.
  Trial run(uint64_t instructions);
  /// From the program's entry point, with other standard input and files. Nothing if the guest had looked at
  /// those by then. Caveats are those of all runs.
  std::optional<Trial> again(const Launch& launch, uint64_t instructions);
  uint64_t instructions_before_entry() const { return at_entry_ ? at_entry_->state.instructions : 0; }

private:
  class Recorder;
  struct Record {
    Trial trial;
    std::unordered_set<uint64_t> seen; ///< edges, with the sizes of their blocks
    uint64_t newest_block = 0;
  };
  struct Snapshot {
    State state;
    Record record;
    std::string output;
  };

  MachineSetup machine_setup();
  Trial finish(State& state, uint64_t instructions);

  CodeMap& code_;
  Launch launch_;
  const Options options_;
  Rig rig_;
  Checkers checkers_;
  Harness harness_;
  OutputLog output_;
  std::optional<Selecting> selecting_;
  Record record_;
  Machine machine_;
  std::optional<Snapshot> at_entry_;
};

} // namespace clew
