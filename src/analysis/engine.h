#pragma once

#include "analysis/options.h"
#include "analysis/places.h"
#include "search/watchdog.h"

namespace clew {

/// The parts that all machines of one analysis share.
struct Engine {
  /// Throws `UserError` if the program cannot be started.
  Engine(const Launch& launch, const EngineOptions& given, StopFlag& flag);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine() { translator.save(); }

  /// Says what raised the stop flag.
  std::string stop_reason() const;
  /// Of the machine's state, which has ended or been stopped.
  Outcome outcome(Machine& machine) const;

  const EngineOptions& options;
  StopFlag& stop;
  std::vector<SearchStats> timeline; ///< of its searches, at even steps; the watchdog adds to it
  Watchdog watchdog;
  std::unique_ptr<Platform> platform;
  Places places;
  Translator translator;
};

/// Runs a state that has no symbolic input until it ends, the stop flag is raised, or about `instructions`
/// have run.
void run_concretely(Machine& machine, State& state, uint64_t instructions = ~uint64_t{0});

} // namespace clew
