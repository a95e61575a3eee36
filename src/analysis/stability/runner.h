#pragma once

#include "analysis/stability/probe.h"
#include "analysis/trace/samples.h"

namespace clew::tracing {

/// Runs processes of one program on one machine, so that its code is translated once.
class Runner {
public:
  /// With an empty `function`, a process is one call.
  Runner(Engine& engine, const Samples& samples, const std::string& function,
         std::vector<std::string> modules);

  struct Call {
    Recording recording;
    bool has_returned = false;
  };
  struct Plan {
    const Launch& launch;
    unsigned process = 0;
    /// The program's own calls after which the last is repeated; 0 if it is not.
    unsigned repeats_after = 0;
    bool records = false;
    /// The tracker that it makes starts after so many instructions.
    std::function<std::unique_ptr<Tracker>()> make_tracker;
    uint64_t untracked = 0;
    /// At the start of each call that counts, and of the last that warms up.
    std::function<void()> on_begin;
    /// Returns whether the process is to go on.
    std::function<bool(Call)> on_call;
  };
  struct Process {
    unsigned calls = 0;       ///< that have begun, with those that warm up
    bool has_returned = true; ///< the last of them
    uint64_t prelude = 0;     ///< instructions before the first
    Outcome outcome;
    bool was_ended = false; ///< since it had made enough calls
  };

  /// Before the first process of each input. `fixes` must stay until it is called again.
  void use(const Fixes& fixes);
  Process run(const Plan& plan);

  Machine& machine() { return machine_; }
  const Rig& rig() const { return rig_; }
  const Recorder& recorder() const { return recorder_; }
  const Probe& probe() const { return probe_; }
  const EdgeTable& edges() const { return edges_; }
  /// Gives `memory` the variables that are reset.
  void reset_variables(AddressSpace& memory) const;

private:
  MachineSetup machine_setup();
  bool counts() const { return process_.calls > fixes_->warm_up; }
  void take(uint32_t thread, std::span<const uint32_t> pieces);
  AddressRange fuzzer_map();
  void save_variables();
  void begin_call();
  void end_call(bool has_returned);
  void repeat_call();

  Engine& engine_;
  Rig rig_;
  Recorder recorder_;
  Probe probe_;
  std::optional<FunctionCalls> calls_;
  std::optional<HarnessFeeder> feeder_;
  Machine machine_;
  EdgeTable edges_;
  EdgeMaker edge_maker_{recorder_.code(), edges_};
  const Fixes* fixes_ = nullptr;
  /// At the first call, if every process comes there alike. Copies of it keep the generated code.
  std::unique_ptr<State> checkpoint_;

  // Of the running process.
  const Plan* plan_ = nullptr;
  Process process_;
  std::unique_ptr<Tracker> tracker_;
  std::map<uint32_t, EdgeMaker::Strand> strands_;
  std::vector<std::pair<uint64_t, std::vector<uint8_t>>> variables_;
  std::unique_ptr<State> entry_; ///< of the call that is to be repeated
  uint64_t last_return_ = 0;     ///< in instructions
  bool is_in_call_ = false;
};

} // namespace clew::tracing
