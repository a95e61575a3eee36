#include "analysis/searching.h"

#include "analysis/solve/bounds.h"
#include "os/input/inputs.h"

namespace clew {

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
  const auto search =
      std::make_shared<Search>(std::move(setup), options, analysis, engine.stop, engine.watchdog);
  if (engine.options.on_progress)
    engine.watchdog.on_tick([&show = engine.options.on_progress, watched = std::weak_ptr(search)] {
      if (const auto running = watched.lock()) show(running->stats());
    });
  if (on_start) on_start(*search);
  search->run();
  engine.watchdog.on_tick(nullptr);
  static auto* const kept = new std::vector<std::shared_ptr<Search>>;
  if (!engine.options.frees_states && search->stats().waiting != 0) kept->push_back(search);
  return search->stats();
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

} // namespace clew
