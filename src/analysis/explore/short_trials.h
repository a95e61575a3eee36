#pragma once

#include "analysis/explore/trial.h"

#include <mutex>

namespace clew {

class TrialRun;

/// Loading a program takes far longer than a short test of it. So inputs that differ only in their standard
/// input and files are run from one loaded process. Thread-safe.
class ShortTrials {
public:
  ShortTrials(Engine& engine, CodeMap& code, const Checks& checks);
  ~ShortTrials();

  /// As `run_trial`. Nothing if the input needs that: for a long run, or one with a bug, among others.
  std::optional<Trial> run(const Launch& launch, uint64_t instructions);

private:
  /// False if this input is not to be tried. `loaded` stays null if the program has to be loaded first.
  bool borrow(const std::string& start, std::unique_ptr<TrialRun>& loaded);

  Engine& engine_;
  CodeMap& code_;
  const Checks& checks_;
  std::mutex mutex_;
  std::string start_; ///< all of the last launch that a loaded process depends on
  std::vector<std::unique_ptr<TrialRun>> idle_;
  /// Each failure in a row doubles the number of inputs that are not even tried.
  unsigned failures_ = 0, pause_ = 0;
};

} // namespace clew
