#include "analysis/explore/exploring.h"

#include "analysis/select/injections.h"
#include "analysis/solve/bounds.h"
#include "analysis/solve/polish.h"
#include "base/error.h"
#include "base/text.h"
#include "cpu/halt.h"
#include "os/input/inputs.h"
#include "os/libc/summaries.h"

#include <cmath>
#include <fmt/core.h>

namespace clew {
namespace {

/// The state's component for the edges that it has taken while no test had.
struct News {
  std::vector<uint64_t> edges;
  uint64_t since = 0; ///< in instructions
  auto fields() { return std::tie(edges, since); }
  bool merge(const News& /*other*/, Value /*guard*/) { return true; }
};

/// The state's component for which of the launches it has.
struct Variant {
  size_t index = 0;
  auto fields() { return std::tie(index); }
};

/// Summaries count as one instruction, so the real run is longer.
uint64_t replay_budget(const State& state, uint64_t margin) {
  const Halt* halt = state.components.find<Halt>();
  return 4 * state.instructions + margin * (halt && halt->has_skipped_rounds ? 100 : 1);
}
constexpr uint64_t test_margin = 3'000'000, bug_margin = 50'000'000;

} // namespace

/// Notices new edges. A path that does not end soon after one gets its test from what it has read so far.
class Exploring::Scout final : public Tracker {
public:
  Scout(Exploring& exploring, Machine& machine) : exploring_(exploring), machine_(machine) {}

  void on_block(const ir::Block& block, uint64_t from) override {
    constexpr uint64_t patience = 20'000;
    constexpr size_t most_edges = 64;
    State& state = machine_.state();
    if (const uint64_t edge = Edge{from, block.address}.key();
        from != 0 && is_wanted(from, block.address) && !exploring_.campaign_.is_settled(edge)) {
      // Editing would give each path a copy of its own.
      if (const News* known = state.components.find<News>();
          !known || std::ranges::count(known->edges, edge) == 0) {
        News& news = state.components.edit<News>();
        if (news.edges.empty()) news.since = state.instructions;
        if (news.edges.size() == most_edges) news.edges.erase(news.edges.begin());
        news.edges.push_back(edge);
      }
    }
    if (++blocks_ % 16 != 0 || exploring_.campaign_.wanted.all_paths || !state.unchecked.is(1)) return;
    // Until a path has forked, its input says nothing.
    if (const News* news = state.components.find<News>(); news && !news->edges.empty() &&
                                                          state.instructions - news->since > patience &&
                                                          state.last_fork.address != 0)
      exploring_.make_test(machine_, false);
  }

private:
  /// Each test is run from the program's start, which would cost far more than the unit does.
  bool is_wanted(uint64_t from, uint64_t to) const {
    const CodeRegion& unit = exploring_.selecting_.unit();
    return exploring_.campaign_.wanted.selection.units.empty() || unit.holds(from) || unit.holds(to);
  }

  Exploring& exploring_;
  Machine& machine_;
  uint64_t blocks_ = 0;
};

Exploring::Exploring(Campaign& campaign, std::span<const Launch> launches, Seeds& seeds, bool starts_afresh)
    : campaign_(campaign), launches_(launches), seeds_(seeds), starts_afresh_(starts_afresh),
      rig_(campaign.engine, launches[0]),
      checkers_(rig_, launches[0], campaign.code, campaign.wanted.checks, std::nullopt),
      harness_(rig_, launches[0], campaign.code, checkers_),
      selecting_(campaign.wanted.selection, launches[0], rig_, campaign.plugins, false),
      stuck_(campaign.engine), used_(launches[0]) {
  for (const std::string& place : campaign.wanted.end_places)
    rig_.places.add(place, PlaceWatch::Role::Avoid, [this, place](Machine& machine) {
      if (rig_.staging.since_start(machine.state()) >= 1)
        machine.end({Ending::Kind::Stuck, {}, "it reaches " + escaped(place)});
    });
}

/// Leaves the path as it is.
Launch Exploring::answer(Machine& machine, const Finding* finding) const {
  PathCondition& path = machine.state().path;
  const PathCondition whole = path;
  if (finding) sharpen(machine, *finding);
  Harness::apply_preferences(machine);
  polish_inputs(machine);
  const Variant* variant = machine.state().components.find<Variant>();
  Launch launch = variant && variant->index != 0 ? concrete_launch(machine, launches_[variant->index])
                                                 : rig_.staging.answer(machine);
  Harness::add_objects(machine, launch);
  // A harness seldom reads the standard input that it gets by default.
  if (Input& input = launch.standard_input;
      launches_[0].standard_input.default_bound && input.bytes.empty() && !harness_objects(launch).empty())
    input.generated = false;
  const Model polished = std::exchange(path, whole).model();
  if (machine.state().ending) path.edit_model() = polished;
  return launch;
}

void Exploring::make_test(Machine& machine, bool is_kept) {
  State& state = machine.state();
  // Its input would not take this path, or the path may yet be left out.
  if (is_injected(state) || (!state.ending && !campaign_.wanted.selection.touched.empty())) return;
  std::vector<uint64_t> edges;
  if (const News* news = state.components.find<News>())
    std::ranges::copy_if(news->edges, std::back_inserter(edges),
                         [&](uint64_t edge) { return !campaign_.is_settled(edge); });
  if (!state.ending || !edges.empty()) state.components.erase<News>();
  if (!edges.empty())
    campaign_.try_input({.launch = answer(machine, nullptr),
                         .instructions = replay_budget(state, test_margin),
                         .edges = std::move(edges),
                         .is_kept = is_kept});
  else if (is_kept)
    campaign_.add_test(answer(machine, nullptr));
}

void Exploring::confirm_injected(Machine& machine, const Finding& finding, uint64_t site) {
  // These attempts are counted apart from those of real paths.
  if (!campaign_.is_open(finding.kind, ~site)) return;
  const Launch launch = answer(machine, &finding);
  campaign_.try_input({.launch = launch,
                       .instructions = replay_budget(machine.state(), test_margin),
                       .claim = claim_of(machine, finding)});
  Bug bug = bug_of(campaign_.engine, campaign_.code, machine, finding, launch);
  bug.provenance = selecting_.provenance(machine.state());
  if (bug.is_candidate()) campaign_.add_candidate(std::move(bug));
}

void Exploring::confirm(Machine& machine, const Finding& finding) {
  const Trace trace = finding.trace.empty() ? trace_of(machine) : finding.trace;
  const auto own = std::ranges::find_if(trace, [&](uint64_t pc) { return campaign_.code.is_program(pc); });
  const uint64_t site = own == trace.end() ? trace[0] : *own;
  if (is_injected(machine.state())) return confirm_injected(machine, finding, site);
  const bool is_kept = campaign_.wanted.all_paths && campaign_.wanted.keeps_tests;
  if (!campaign_.is_open(finding.kind, site)) return make_test(machine, is_kept);
  Launch launch = answer(machine, &finding);
  if (campaign_
          .try_input({.launch = std::move(launch),
                      .instructions = replay_budget(machine.state(), bug_margin),
                      .claim = claim_of(machine, finding),
                      .is_kept = is_kept})
          .bug)
    return campaign_.close(finding.kind, site);
  const std::string place =
      campaign_.engine.places.describe(campaign_.engine.platform->locate(machine.state(), site));
  machine.report({Caveat::Kind::Gap,
                  fmt::format("a path seemed to have a bug ({}) in {}, but {}", bug_name(finding.kind), place,
                              campaign_.engine.stop.raised() ? "the search was stopped while that was checked"
                                                             : "its input does not when it is run again"),
                  ""});
}

void Exploring::judge(Machine& machine) {
  const Ending& ending = *machine.state().ending;
  report_cut_path(machine, campaign_.engine);
  if (const Finding* finding = checkers_.judge_ending(machine)) return confirm(machine, Finding(*finding));
  // What a harness has ruled out makes no test.
  if (ending.kind != Ending::Kind::Avoided || Staging::returned(machine))
    make_test(machine,
              campaign_.wanted.all_paths && campaign_.wanted.keeps_tests && !is_repeat(machine.state()));
}

std::unique_ptr<State> Exploring::start_from(Machine& machine, const Seed& seed) {
  std::unique_ptr<State> state = rig_.staging.start(machine, seed.traced);
  state->components.edit<Variant>().index = seed.variant;
  Harness::seed(*state, seed.objects);
  if (repeats_paths_ && seed.number) state->lineage = Lineage::origin(launches_.size() + *seed.number);
  return state;
}

/// A seed's model leads it down its own path, and each branch that it does not take is left to the search.
void Exploring::follow_seeds(Machine& machine) {
  constexpr uint64_t longest_run = 200'000'000, most_work = 2'000'000;
  constexpr size_t most_forks = 4000;
  Engine& engine = campaign_.engine;
  while (std::optional<Seed> seed = engine.stop.raised() ? std::nullopt : seeds_.take()) {
    const size_t covered = campaign_.edges();
    campaign_.try_input({.launch = seed->concrete, .instructions = longest_run, .is_seed = true});
    // A fuzzer's queue has many inputs that differ only in how often they loop.
    if (!campaign_.wanted.sync_folder.empty() && campaign_.edges() == covered) continue;
    std::unique_ptr<State> state = start_from(machine, *seed);
    const size_t forks = machine.forks().size();
    const uint64_t requests = machine.stats().term_requests;
    Pause pause = Pause::Budget;
    while ((pause == Pause::Budget || pause == Pause::Forked) && state->instructions < longest_run &&
           !engine.stop.raised() && machine.forks().size() - forks < most_forks &&
           machine.stats().term_requests - requests < most_work)
      pause = machine.run(*state, 1 << 20);
    if (pause != Pause::Infeasible) machine.forks().push_back(std::move(state));
  }
  // A later run knows only routes, so those that the stop flag has left need one too.
  while (const std::optional<Seed> seed = engine.options.depot ? seeds_.take() : std::nullopt)
    machine.forks().push_back(start_from(machine, *seed));
}

std::unique_ptr<State> Exploring::origin(Machine& machine, uint64_t number) {
  if (number >= launches_.size() + seeds_.given().size())
    throw UserError("the stored search has other arguments or seeds");
  if (number >= launches_.size()) return start_from(machine, seeds_.given()[number - launches_.size()]);
  std::unique_ptr<State> state = rig_.staging.start(machine, launches_[number]);
  if (number != 0) state->components.edit<Variant>().index = number;
  if (repeats_paths_) state->lineage = Lineage::origin(number);
  return state;
}

void Exploring::take_notes(Machine& /*machine*/, Notes& notes) {
  campaign_.take_notes(notes);
  rig_.take_notes(notes);
  used_.take_notes(notes);
}

bool Exploring::on_note(const Note& note, bool is_known) {
  if (note.kind == "test" || note.kind == "bug") return campaign_.on_note(note, is_known, launches_[0]);
  return rig_.on_note(note) || used_.on_note(note);
}

std::unique_ptr<State> Exploring::start(Machine& machine) {
  if (!is_resumed_) follow_seeds(machine);
  std::unique_ptr<State> first = origin(machine, 0);
  if (!starts_afresh_) first->ending = {Ending::Kind::Avoided, {}, "only seeds are followed"};
  if (!starts_afresh_ || launches_.size() == 1) return first;
  // Each runs to its first fork here. So the hooks are set before there is a second worker, and no launch has
  // to start up in competition with the paths of another.
  const auto start_up = [&](State& state) {
    constexpr uint64_t longest_start = 100'000'000;
    while (state.instructions < longest_start && !campaign_.engine.stop.raised() &&
           machine.run(state, 1 << 20) == Pause::Budget) {
    }
  };
  start_up(*first);
  for (size_t index = 1; index < launches_.size(); ++index) {
    std::unique_ptr<State> state = origin(machine, index);
    start_up(*state);
    machine.forks().push_back(std::move(state));
  }
  return first;
}

void Exploring::on_end(Machine& machine) {
  State& state = machine.state();
  used_.note(machine);
  if (selecting_.on_end(machine)) judge(machine);
  machine.require(Value::truth(!is_repeat(state)));
  if (campaign_.wanted.sync_folder.empty() || state.components.find<Halt>()) return;
  constexpr double between_polls = 1;
  const Watchdog& clock = campaign_.engine.watchdog;
  if (double due = next_poll_; clock.seconds() < due || !next_poll_.compare_exchange_strong(due, INFINITY))
    return;
  seeds_.poll();
  follow_seeds(machine);
  machine.enter(state);
  next_poll_ = clock.seconds() + between_polls;
}

void Exploring::run(Exploration& result) {
  Engine& engine = campaign_.engine;
  std::vector<Observer*> observers = {&checkers_, &harness_, &selecting_};
  std::optional<Summaries> summaries;
  if (const System* system = engine.platform->system(); system) {
    observers.push_back(&summaries.emplace(*system, rig_.hooks, rig_.resolvers, true));
    if (!engine.options.summaries) summaries->only_watch();
  }
  MachineSetup setup = rig_.machine_setup(observers);
  setup.make_monitor = [this](Machine& machine) {
    return checkers_.make_monitor(machine, std::make_unique<Scout>(*this, machine));
  };
  SearchOptions options = engine.options.search;
  // A merged state has only one test, and forgets which variables its pointers walk through.
  options.lanes_prove = false;
  options.merges = options.merges && !campaign_.wanted.all_paths;
  selecting_.equip(setup, options);
  repeats_paths_ = options.repeats_paths;
  const SearchStats stats = run_search(engine, std::move(setup), options, *this);
  result.stats += stats;
  append_new(result.assumptions, describe_bounds(launches_[0], used_.list()));
  append_new(result.assumptions, rig_.describe(Caveat::Kind::Assumption));
  append_new(result.reasons, stuck_.describe({"if it does not matter, end it with --end",
                                              "give it more time, or a smaller input bound"}));
  append_new(result.reasons, rig_.describe(Caveat::Kind::Gap));
  append_new(result.assumptions, selecting_.describe(Caveat::Kind::Assumption));
  append_new(result.reasons, selecting_.describe(Caveat::Kind::Gap));
  if (rig_.caveats.has_shortcuts() && !engine.stop.raised())
    append_new(result.reasons, {"--no-summaries takes none of the shortcuts of summaries"});
}

} // namespace clew
