#pragma once

#include "analysis/options.h"
#include "formats/trace.h"

namespace clew {

struct TraceOptions {
  TraceFormat format = TraceFormat::Instrace;
  /// A file, or "-" for standard output. It is a folder with `inputs`. If empty, a name is chosen.
  std::string output;
  /// If any of these two are given, only code in them is recorded. The first module has the addresses of its
  /// file, as the program otherwise does.
  std::vector<std::string> modules;
  std::vector<AddressRange> ranges;
  std::string function; ///< if given, only its calls are recorded
  bool splits = false;  ///< whether each of those gets a file
  /// Files or folders. Each file gets a run: it stands for "@@" among the arguments, or is standard input.
  std::vector<std::string> inputs;
  std::string reduced; ///< a folder for the inputs that add coverage, in place of any trace
};

struct TraceResult {
  struct Run {
    std::string input;
    Outcome outcome;
    bool is_kept = false; ///< by a reduction
  };
  std::vector<Run> runs;
  std::vector<std::string> files;
  uint64_t calls = 0; ///< of the function
  size_t edges = 0;   ///< that a reduction has kept covered
  std::string reduced;
  std::string output;               ///< of a single run, unless its streams were the host's
  std::vector<std::string> reasons; ///< why it is incomplete
  SearchStats stats;
};

/// Runs a program that has no symbolic input, and writes what it executes. If `launch.program` is a compact
/// trace, that is converted. Throws `UserError`.
TraceResult trace(const Launch& launch, const TraceOptions& wanted, const EngineOptions& options,
                  StopFlag& stop);

} // namespace clew
