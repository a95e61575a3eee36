// What analyses that search have in common.
#pragma once

#include "analysis/engine.h"
#include "os/input/input_list.h"
#include "search/search.h"

namespace clew {

/// Adds the sentences that the list lacks.
void append_new(std::vector<std::string>& list, const std::vector<std::string>& more);

/// Runs a search within the engine's limits, and shows its progress. `on_start` sees it first.
SearchStats run_search(Engine& engine, MachineSetup setup, SearchOptions options, Analysis& analysis,
                       const std::function<void(Search&)>& on_start = nullptr);

/// Reports a gap if the machine's path has ended where the real program would go on.
void report_cut_path(Machine& machine, const Engine& engine);

/// Which of the inputs that are only on offer some path has asked for. Any worker may add to it.
class UsedInputs {
public:
  explicit UsedInputs(const Launch& launch);
  void note(Machine& machine);
  /// As those of `Analysis`.
  void take_notes(Notes& notes);
  bool on_note(const Note& note);
  std::vector<InputId> list() const {
    const std::lock_guard lock(mutex_);
    return used_;
  }

private:
  std::vector<InputId> offered_, used_;
  size_t noted_ = 0;
  mutable std::mutex mutex_;
};

} // namespace clew
