#pragma once

#include "analysis/explore/campaign.h"
#include "analysis/explore/harness.h"
#include "analysis/explore/seeds.h"
#include "analysis/searching.h"
#include "analysis/select/selecting.h"
#include "analysis/stuck_report.h"

namespace clew {

/// One search for tests and bugs.
class Exploring final : public Analysis {
public:
  /// The first of `launches` has the most arguments. Unless it `starts_afresh`, it only follows the seeds.
  Exploring(Campaign& campaign, std::span<const Launch> launches, Seeds& seeds, bool starts_afresh);

  /// Adds to the result's reasons, assumptions and figures.
  void run(Exploration& result);

  std::unique_ptr<State> start(Machine& machine) override;
  void on_end(Machine& machine) override;
  std::unique_ptr<Strategy> strategy(uint64_t seed) override { return selecting_.strategy(seed); }
  bool resumes(Machine& machine) override { return selecting_.resumes(machine); }
  void on_merge(Machine& machine, State& both) override { selecting_.on_merge(machine, both); }
  void on_unfinished(Machine& machine, size_t count) override {
    used_.note(machine);
    stuck_.on_unfinished(machine, count);
  }
  void on_cost(Machine& machine, Cost cost, uint64_t branch, uint64_t amount) override {
    stuck_.on_cost(machine, cost, branch, amount);
  }
  std::string name() const override { return "explore"; }
  void on_resume() override { is_resumed_ = true; }
  /// The seeds that the user gave come after the launches.
  std::unique_ptr<State> origin(Machine& machine, uint64_t number) override;
  void take_notes(Machine& machine, Notes& notes) override;
  bool on_note(const Note& note, bool is_known) override;

private:
  class Scout;

  Launch answer(Machine& machine, const Finding* finding) const;
  void make_test(Machine& machine, bool is_kept);
  void confirm(Machine& machine, const Finding& finding);
  void confirm_injected(Machine& machine, const Finding& finding, uint64_t site);
  void judge(Machine& machine);
  std::unique_ptr<State> start_from(Machine& machine, const Seed& seed);
  void follow_seeds(Machine& machine);

  Campaign& campaign_;
  std::span<const Launch> launches_;
  Seeds& seeds_;
  bool starts_afresh_;
  bool repeats_paths_ = false, is_resumed_ = false;

  Rig rig_;
  Checkers checkers_;
  Harness harness_;
  Selecting selecting_;
  StuckReport stuck_;
  UsedInputs used_;
  std::atomic<double> next_poll_{0};
};

} // namespace clew
