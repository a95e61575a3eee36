#pragma once

#include "analysis/options.h"

namespace clew {

/// What can be tried without rebuilding the program.
struct Fixes {
  /// Sources that give the same in every run: a name such as "rand", or a kind of cause.
  std::vector<std::string> pins;
  /// Variables that get their first value back before each call: a place, or PLACE:SIZE.
  std::vector<std::string> resets;
  unsigned warm_up = 0; ///< calls that do not count

  bool empty() const { return pins.empty() && resets.empty() && warm_up == 0; }
  /// As options of the command line.
  std::string spelled() const;
};

struct StabilityOptions {
  /// If empty, it is the called function or the libFuzzer target, or else whole runs are compared.
  std::string function;
  std::vector<std::string> inputs;  ///< as in `TraceOptions`
  std::vector<std::string> modules; ///< whose branches count; by default all but the C and C++ libraries
  unsigned runs = 12;               ///< calls in one process, and also processes
  Fixes fixes;
};

struct CodeLine {
  uint64_t address = 0;
  std::string text;
  bool operator==(const CodeLine&) const = default;
};

/// An instruction. Its texts are safe to print.
struct CodeSite {
  uint64_t address = 0; ///< as the user reads it
  std::string module, function;
  std::string source; ///< such as "file.c:12"
  std::string description;
};

struct Cause {
  enum class Kind : uint8_t { State, Random, Time, Address, Uninitialized, Thread, Environment };
  static constexpr std::string_view kind_names[] = {"state",         "random", "time",       "address",
                                                    "uninitialized", "thread", "environment"};
  Kind kind = Kind::State;
  std::string name;               ///< of the variable, or of the call that gave the value
  std::optional<CodeSite> writer; ///< of state; for other kinds, where the program got the value
  bool is_observed = false;       ///< whether it has made runs part, and not only can
  bool is_first_call_only = false;
  std::string advice;
  Fixes fix; ///< empty if there is none to try

  /// The figure with this fix alone, and with those of all causes up to this one.
  std::optional<double> alone, together;
  bool is_estimate = false; ///< whether `alone` is worked out, since no fix can be tried

  std::string_view kind_name() const { return kind_names[static_cast<size_t>(kind)]; }
};

struct Divergence {
  struct Side {
    std::string run;             ///< such as "call 2"
    std::vector<CodeLine> lines; ///< the first that it runs, without those of callees
    uint64_t blocks = 0;         ///< until the two meet again
    bool is_cut = false;         ///< whether it has more lines
  };
  CodeSite branch;
  /// How often compared runs parted here. 0 if they agreed, though other values would go the other way.
  uint64_t count = 0;
  bool is_first_call_only = false;
  std::vector<size_t> causes; ///< by their place in `Stability::causes`
  std::string input;
  std::vector<CodeLine> before; ///< up to the branch
  std::vector<Side> sides;      ///< two, where they first parted
  std::optional<CodeLine> rejoin;
};

struct Stability {
  enum class Status : uint8_t { Stable, Unstable, Incomplete };
  Status status = Status::Incomplete;
  std::string subject; ///< what was compared, as a phrase
  /// AFL++'s figure: the share of the edges that were hit whose counts never changed class.
  double stability = 100;
  std::optional<double> persistent, fresh; ///< the same for repeated calls alone, and for processes alone
  size_t edges = 0, variable_edges = 0;
  Fixes applied;
  std::vector<Divergence> divergences;
  std::vector<Cause> causes;        ///< what gives back most comes first
  std::vector<std::string> reasons; ///< why it may have missed something
  std::vector<std::string> notes;
  std::vector<std::string> files; ///< that were written
  SearchStats stats;
};

/// Runs a program several times on each input, and explains where the runs part. Throws `UserError`.
Stability stability(const Launch& launch, const StabilityOptions& wanted, const EngineOptions& options,
                    StopFlag& stop);

struct CompareOptions {
  std::vector<std::string> traces; ///< instrace text or compact
  /// Of each call, as the first trace has them. Without a start, whole traces are compared; without an end, a
  /// call lasts until it returns.
  std::optional<uint64_t> start, end;
  std::string output; ///< a folder for a file of each call
};

/// Finds where recorded calls part. They have no values, so there are no causes. Throws `UserError`.
Stability compare_traces(const CompareOptions& wanted, const EngineOptions& options, StopFlag& stop);

} // namespace clew
