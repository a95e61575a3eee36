#pragma once

#include "api/clew.h"

#include <span>

namespace clew {

struct LongRun {
  std::string checkpoint, resume, cluster;
  bool is_asked_for() const { return !checkpoint.empty() || !resume.empty() || !cluster.empty(); }
};

struct Invocation {
  enum class Command : uint8_t {
    Help,
    Run,
    Solve,
    Explore,
    Replay,
    Explain,
    Trace,
    Stability,
    Compare,
    Profile,
    Batch,
    Driver,
    Reverse,
    Net,
    Snapshot,
    Describe,
    Confirm,
    GuestFiles,
    Completion,
    Manual
  };
  Command command = Command::Help;
  std::string text;  ///< all that `Help` prints
  std::string shell; ///< to complete commands in
  Launch launch;     ///< to replay or explain, `program` is the saved result, and of a batch its list
  Goals goals;
  ExploreOptions exploring;
  TraceOptions tracing;
  StabilityOptions stabilising;
  CompareOptions comparing;
  ProfileOptions profiling;
  drivers::Options driving;
  vm::SnapshotOptions snapshot; ///< of which other commands of `clew vm` use only the folder
  bool uses_qemu = false;       ///< to run, or to confirm an answer
  std::string callgrind;        ///< a file for the profile
  bool writes_ktests = false;
  bool allows_incomplete = false;
  std::string page; ///< of HTML
  EngineOptions options;
  bool saves = true;      ///< whether results are written to a folder
  bool needs_json = true; ///< if not, a report may leave it out
  std::string output_folder;
  std::vector<std::string> symbol_files;
  LongRun long_run;
  BatchOptions batch;
  std::vector<std::string> words;     ///< that it was made of
  std::vector<std::string> net_words; ///< what comes after `net`
};

/// `words` come after the program's name. Throws `UserError`.
Invocation parse_command_line(std::span<const std::string> words);

} // namespace clew
