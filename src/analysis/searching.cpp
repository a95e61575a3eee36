#include "analysis/searching.h"

#include "analysis/solve/bounds.h"
#include "os/input/inputs.h"
#include "search/store/packing.h"

namespace clew {
namespace {

void add_sample(std::vector<SearchStats>& timeline, const SearchStats& stats) {
  constexpr size_t most_samples = 400;
  const size_t count = timeline.size();
  const double step = count < 2 ? 0 : (timeline.back().seconds - timeline[0].seconds) / most_samples;
  if (count != 0 && stats.seconds - timeline.back().seconds < 2 * step) return;
  timeline.push_back(stats);
  if (count < most_samples) return;
  for (size_t index = 1; 2 * index <= count; ++index) timeline[index] = timeline[2 * index];
  timeline.resize(count / 2 + 1);
}

} // namespace

void append_new(std::vector<std::string>& list, const std::vector<std::string>& more) {
  for (const std::string& sentence : more)
    if (std::ranges::count(list, sentence) == 0) list.push_back(sentence);
}

SearchStats run_search(Engine& engine, MachineSetup setup, SearchOptions options, Analysis& analysis,
                       const std::function<void(Search&)>& on_start) {
  // With no time limit, a loop that never ends must still end its path.
  constexpr uint64_t patience = 20'000'000'000;
  if (!engine.options.limits.seconds)
    options.path_instructions = std::min(options.path_instructions, patience);
  if (engine.options.depot && !options.repeats_paths)
    throw UserError(
        "a search with --unit, --consistency, --influence, --fork-limit or a plugin cannot have a "
        "checkpoint or a cluster");
  Depot* const depot = analysis.name().empty() ? nullptr : engine.options.depot;
  const auto search =
      std::make_shared<Search>(std::move(setup), options, analysis, engine.stop, engine.watchdog, depot);
  engine.watchdog.on_tick([&engine, &search] {
    const SearchStats stats = search->stats();
    add_sample(engine.timeline, stats);
    if (engine.options.on_progress) engine.options.on_progress(stats);
  });
  try {
    if (on_start) on_start(*search);
    search->run();
  } catch (...) {
    engine.watchdog.on_tick(nullptr);
    throw;
  }
  engine.watchdog.on_tick(nullptr);
  static auto* const kept = new std::vector<std::shared_ptr<Search>>;
  if (!engine.options.frees_states && search->stats().waiting != 0) kept->push_back(search);
  SearchStats stats = search->stats();
  if (!engine.timeline.empty()) engine.timeline.push_back(stats);
  for (const SearchStats& sample : engine.timeline) stats.memory = std::max(stats.memory, sample.memory);
  return stats;
}

void report_cut_path(Machine& machine, const Engine& engine) {
  const Ending& ending = *machine.state().ending;
  if (ending.kind == Ending::Kind::Unsupported) machine.report({Caveat::Kind::Gap, ending.detail, ""});
  if (ending.kind == Ending::Kind::Exhausted)
    machine.report(
        {Caveat::Kind::Gap, ending.detail,
         engine.stop.raised() ? "" : "if it would finish, raise --max-memory or give a --timeout"});
}

UsedInputs::UsedInputs(const Launch& launch) {
  for_each_input(launch, [&](InputId id, const Input& input) {
    if (is_on_offer(id, input)) offered_.push_back(id);
  });
}

void UsedInputs::note(Machine& machine) {
  for (const InputId id : offered_) {
    if (!is_declared(machine, id)) continue;
    const std::lock_guard lock(mutex_);
    if (std::ranges::count(used_, id) == 0) used_.push_back(id);
  }
}

void UsedInputs::take_notes(Notes& notes) {
  const std::lock_guard lock(mutex_);
  for (; noted_ < used_.size(); ++noted_)
    notes.push_back(
        {"used", Packer().number(std::ranges::find(offered_, used_[noted_]) - offered_.begin()).bytes});
}

bool UsedInputs::on_note(const Note& note) {
  if (note.kind != "used") return false;
  const InputId id = offered_[Unpacker(note.body).below(offered_.size())];
  if (std::ranges::count(used_, id) != 0) return false;
  used_.insert(used_.begin() + static_cast<ptrdiff_t>(noted_++), id);
  return true;
}

} // namespace clew
