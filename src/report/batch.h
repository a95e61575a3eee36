// Many searches, each in a process of its own and within a budget. See docs/long-runs.md.
#pragma once

#include "base/stop.h"
#include "search/limits.h"

#include <string>
#include <vector>

namespace clew {

struct BatchTarget {
  size_t line = 0;                ///< of the list
  std::vector<std::string> words; ///< as they come after `clew`
};

struct BatchOptions {
  std::string clew = "clew"; ///< the program
  /// For a target that names none: its time, and the memory of all that run at once.
  Limits limits;
  unsigned jobs = 0; ///< how many run at once; 0 for one on each core
  std::string cluster;
  std::string folder; ///< a new one under clew-out if empty
};

struct BatchResult {
  struct Entry {
    BatchTarget target;
    int exit_status = 3;
    std::string status = "not run"; ///< as its JSON has it
    std::string message;            ///< of an error; safe to print
    uint64_t bugs = 0, paths = 0;
    double seconds = 0;
    std::string file; ///< with its JSON
  };
  std::vector<Entry> entries;
  std::string folder;

  /// The gravest of the targets': an error, then a negative, then incomplete.
  int exit_status() const;
};

/// One command on each line. Throws `UserError`.
std::vector<BatchTarget> read_targets(const std::string& path);
/// Throws `UserError` for the folder. What goes wrong with a target is in its entry.
BatchResult run_batch(const std::vector<BatchTarget>& targets, const BatchOptions& options,
                      const StopFlag& stop);

std::string to_text(const BatchResult& result);
std::string to_json(const BatchResult& result);

} // namespace clew
