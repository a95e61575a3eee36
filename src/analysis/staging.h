#pragma once

#include "analysis/options.h"
#include "analysis/place_watch.h"

namespace clew {

/// Carries out a launch's start, call, memory and skipped functions. Subscribe it after the `PlaceWatch`.
class Staging final : public Observer {
public:
  /// Throws `UserError` if those make no sense; for a place, once the libraries are loaded.
  Staging(const Launch& launch, const Places& places, Platform& platform, PlaceWatch& watch,
          HookTable& hooks);

  /// A state at the first instruction, which `machine` has entered.
  std::unique_ptr<State> start(Machine& machine) const { return start(machine, launch_); }
  /// The same with other arguments, variables, files or streams.
  std::unique_ptr<State> start(Machine& machine, const Launch& launch) const;
  void on_new_code(Machine& machine, Arrival arrival) override;

  /// How many instructions ago the path came to the start; nothing if it has not.
  std::optional<uint64_t> since_start(const State& state) const;
  /// Says so if no path has come to the start.
  std::optional<std::string> missed_start() const;
  /// What the model of the machine's state makes of the launch.
  Launch answer(Machine& machine) const;
  /// Of a concrete run; nothing unless the called function has returned.
  static std::optional<Outcome> returned(Machine& machine);

  /// From the start on, or from the call, `size` bytes at `place` are the memory's watch. It has an empty
  /// change at first. Before any machine runs.
  void watch(std::string place, uint64_t size) { watched_ = {std::move(place), size}; }

  /// Acts when the called function has returned, before that ends the path.
  PlaceWatch::Action on_return;

private:
  bool has_start() const {
    return !launch_.start.empty() || !launch_.call.empty() || !launch_.memory.empty() || watched_;
  }
  void watch_for_main(Machine& machine, Arrival arrival);
  void watch_for_windows_main(Machine& machine, Arrival arrival);
  void at_entry(Machine& machine);
  bool start_musl(Machine& machine) const;
  bool run_constructor(Machine& machine) const;
  void begin(Machine& machine);
  CodeAddress called_function(Machine& machine) const;
  void call(Machine& machine, uint64_t function) const;
  MemoryWatch find_watched(Machine& machine) const;
  void at_return(Machine& machine);

  const Launch& launch_;
  const Places& places_;
  Platform& platform_;
  HookTable& hooks_;
  std::string start_; ///< a place; empty for the entry point, or for a main that has no name
  std::optional<std::pair<std::string, uint64_t>> watched_;
  bool seeks_main_ = false;
  bool has_entered_ = false; ///< set before any fork, so only one thread writes it
  std::atomic<bool> has_begun_{false};
};

} // namespace clew
