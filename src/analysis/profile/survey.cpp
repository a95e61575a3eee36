#include "analysis/profile/survey.h"

#include "analysis/profile/climbing.h"
#include "analysis/profile/meter.h"
#include "analysis/profile/secrets.h"
#include "analysis/profile/survey_notes.h"
#include "analysis/searching.h"
#include "analysis/solve/bounds.h"
#include "analysis/solve/polish.h"
#include "analysis/stuck_report.h"
#include "os/libc/summaries.h"

namespace clew::profiling {
namespace {

class Surveying final : public Analysis {
public:
  Surveying(Engine& engine, const Launch& launch, const ProfileOptions& wanted, SurveyPlan plan)
      : engine_(engine), launch_(launch), wanted_(wanted), plan_(plan), rig_(engine, launch),
        region_(rig_, launch, wanted), stuck_(engine), used_(launch) {
    if (plan.watches_secrets) secrets_.emplace(rig_, launch, wanted.secrets);
  }

  Survey run();
  std::unique_ptr<State> start(Machine& machine) override { return region_.start(machine); }
  void on_end(Machine& machine) override;
  void on_unfinished(Machine& machine, size_t count) override { stuck_.on_unfinished(machine, count); }
  void on_cost(Machine& machine, Cost cost, uint64_t branch, uint64_t amount) override {
    stuck_.on_cost(machine, cost, branch, amount);
  }
  std::unique_ptr<Strategy> strategy(uint64_t seed) override {
    return make_climbing_strategy(wanted_.metric, seed);
  }
  std::string name() const override {
    return plan_.splits_addresses ? "profile by lines" : secrets_ ? "profile with secrets" : "profile";
  }
  void take_notes(Machine& machine, Notes& notes) override;
  bool on_note(const Note& note, bool is_known) override;

private:
  Meter::Setup meter_setup();
  void on_turn(Machine& machine);
  void on_inexact(Machine& machine, bool spans_pages);

  Engine& engine_;
  const Launch& launch_;
  const ProfileOptions& wanted_;
  SurveyPlan plan_;
  Rig rig_;
  Region region_;
  StuckReport stuck_;
  UsedInputs used_;
  std::optional<SecretWatch> secrets_;
  std::vector<Metric> metrics_ = metrics_of(wanted_.hardware);
  Search* search_ = nullptr;
  std::atomic<bool> has_given_up_{false};
  std::atomic<uint64_t> long_path_{100'000}; ///< a running path is noted once it has cost that much
  std::mutex mutex_;
  Survey found_;
  SurveyNotes notes_{found_, launch_};
};

void Surveying::on_end(Machine& machine) {
  used_.note(machine);
  report_cut_path(machine, engine_);
  const State& state = machine.state();
  const Ending& ending = *state.ending;
  const Account* const account = state.components.find<Account>();
  if (!account || ending.kind == Ending::Kind::Unsupported || ending.kind == Ending::Kind::Exhausted) return;
  if (ending.kind == Ending::Kind::Stuck && region_.counts(state))
    machine.report({Caveat::Kind::Gap, "a path never ends: " + ending.detail, "give an --end"});
  const Costs costs = account->costs;
  if (secrets_) secrets_->on_end(machine, account->footprint);

  const std::lock_guard lock(mutex_);
  std::optional<Launch> answer;
  const auto candidate = [&](uint64_t count) {
    if (!answer) polish_inputs(machine), answer = rig_.staging.answer(machine);
    return std::make_shared<const Candidate>(Candidate{*answer, count, state.instructions});
  };
  for (const Metric metric : metrics_) {
    Survey::Range& range = found_.ranges[static_cast<int>(metric)];
    const uint64_t count = costs[metric];
    ++range.paths[count];
    if (engine_.options.depot && !engine_.stop.raised()) notes_.count(machine, metric, count);
    if (!range.best || count < range.best->count) range.best = candidate(count);
    if (!range.worst || count > range.worst->count) range.worst = candidate(count);
  }
}

void Surveying::take_notes(Machine& machine, Notes& notes) {
  rig_.take_notes(notes);
  used_.take_notes(notes);
  if (secrets_) secrets_->take_notes(notes);
  if (has_given_up_) notes.push_back({"given up"});
  const std::lock_guard lock(mutex_);
  notes_.take(machine, notes);
}

bool Surveying::on_note(const Note& note, bool /*is_known*/) {
  if (note.kind == "given up") return !has_given_up_.exchange(true);
  return rig_.on_note(note) || used_.on_note(note) || (secrets_ && secrets_->on_note(note)) ||
         notes_.apply(note);
}

void Surveying::on_turn(Machine& machine) {
  if (machine.work() > plan_.most_work && !has_given_up_.exchange(true)) search_->finish();
  const State& state = machine.state();
  const Account* const account = state.components.find<Account>();
  if (!account || account->costs[Event::Ir] < long_path_ || !state.unchecked.is(1)) return;
  const std::lock_guard lock(mutex_);
  long_path_ = account->costs[Event::Ir] / 4 * 5;
  found_.longest = {rig_.staging.answer(machine), account->costs[Event::Ir], state.instructions};
}

void Surveying::on_inexact(Machine& machine, bool spans_pages) {
  const std::lock_guard lock(mutex_);
  for (const Metric metric : metrics_)
    if (metric != Metric::Instructions && (spans_pages || metric < Metric::TlbMisses))
      found_.ranges[static_cast<int>(metric)].is_exact = false;
  if (found_.inexact_place.empty())
    found_.inexact_place = engine_.places.describe(engine_.platform->locate(machine.state(), machine.pc()));
}

Meter::Setup Surveying::meter_setup() {
  Meter::Setup setup{.region = region_,
                     .hardware = wanted_.hardware,
                     .keeps_footprint = secrets_.has_value(),
                     .splits_addresses = plan_.splits_addresses,
                     .on_inexact = std::bind_front(&Surveying::on_inexact, this),
                     .on_turn = std::bind_front(&Surveying::on_turn, this)};
  if (!secrets_) return setup;
  setup.on_symbolic = std::bind_front(&SecretWatch::on_symbolic, &*secrets_);
  setup.on_new_piece = std::bind_front(&SecretWatch::on_new_piece, &*secrets_);
  return setup;
}

Survey Surveying::run() {
  std::vector<Observer*> observers = {&region_};
  std::optional<Summaries> summaries;
  if (const System* system = engine_.platform->system();
      system && engine_.options.summaries && region_.is_partial() && launch_.call.empty()) {
    observers.push_back(&summaries.emplace(*system, rig_.hooks, rig_.resolvers, true));
    summaries->decline_while([this](Machine& machine) { return region_.counts(machine.state()); });
  }
  MachineSetup setup = rig_.machine_setup(observers);
  setup.make_monitor = [this](Machine& machine) { return std::make_unique<Meter>(machine, meter_setup()); };
  SearchOptions options = engine_.options.search;
  // A merged state, a pruned path and a summarised loop have no one cost.
  options.merges = false;
  found_.stats =
      run_search(engine_, std::move(setup), options, *this, [&](Search& search) { search_ = &search; });

  found_.assumptions = describe_bounds(launch_, used_.list());
  append_new(found_.assumptions, rig_.describe(Caveat::Kind::Assumption));
  if (summaries)
    found_.assumptions.emplace_back("summaries may stand in for the C library where it does not count");
  found_.reasons =
      stuck_.describe({"if it does not count, give an --end or --calls", "try a smaller input bound"});
  append_new(found_.reasons, rig_.describe(Caveat::Kind::Gap));
  if (rig_.caveats.has_shortcuts())
    found_.reasons.emplace_back("summaries have left out inputs; try --no-summaries");
  if (engine_.stop.raised() && (found_.stats.waiting > 0 || !found_.reasons.empty()))
    found_.reasons.insert(found_.reasons.begin(), engine_.stop_reason());
  if (has_given_up_) found_.reasons.emplace_back("the search has used up its share of work");
  if (secrets_) found_.secrecy = secrets_->result();
  return std::move(found_);
}

} // namespace

Survey survey(Engine& engine, const Launch& launch, const ProfileOptions& wanted, SurveyPlan plan) {
  return Surveying(engine, launch, wanted, plan).run();
}

} // namespace clew::profiling
