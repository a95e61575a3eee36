#pragma once

#include "analysis/profile/costs.h"
#include "analysis/solve/solve.h"

#include <map>

namespace clew {

struct ProfileOptions {
  /// If given, only its outermost calls count, with all that they call. Otherwise everything does, from the
  /// launch's start or call on.
  std::string function;
  uint32_t calls = 0; ///< a path ends once that many of them have returned; 0 for no limit
  std::vector<std::string> end_places;
  std::vector<NamedShape> shapes;
  Hardware hardware;
  Metric metric = Metric::Instructions; ///< that the search aims at, and that the status is about
  /// Inputs by their keys, such as "param1". If there are none, all are secret to a function.
  std::vector<std::string> secrets;
  bool with_details = false; ///< whether the hot code gets its lines and listings
  bool with_calls = false;   ///< and with those, its calls, which makes a run slower
};

/// A run that has been made concretely.
struct MeasuredRun {
  Launch launch;
  Costs costs;
  Outcome outcome;
  uint64_t calls = 0; ///< of the function
};

struct CostRange {
  Metric metric;
  MeasuredRun best, worst;
  bool is_proved = false; ///< whether no input within the bounds lies outside
  /// How many paths have each cost. It is empty if their counts are not exact.
  std::map<uint64_t, uint64_t> paths;
};

/// Where one run spent its costs. Names and paths are safe to print.
struct HotCode {
  struct Line {
    uint64_t address; ///< in its module's file
    std::string file;
    unsigned line = 0;
    std::string source, instruction; ///< their text, in the hottest functions
    Costs costs;
  };
  struct Call {
    size_t line;     ///< of the caller
    size_t function; ///< the callee
    uint64_t count = 0;
    Costs costs; ///< with all that it calls
  };
  struct Function {
    std::string name, module;
    Costs costs;             ///< of its own code
    std::vector<Line> lines; ///< one for each instruction, by address
    std::vector<Call> calls;
  };
  static constexpr size_t most_listed = 8;
  std::vector<Function> functions; ///< the costliest first
};

/// An instruction at which two inputs part that differ only in secrets.
struct Leak {
  enum class Kind : uint8_t { Branch, Address };
  Kind kind;
  uint64_t address = 0;
  std::string place, function, source;
  std::array<Launch, 2> inputs;
};

struct Secrecy {
  /// Addresses go `ViaBranches` if they differ only between paths that a secret has already parted.
  enum class Verdict : uint8_t { Independent, Dependent, ViaBranches, Unknown };
  std::vector<std::string> secrets;
  Verdict branches = Verdict::Unknown, addresses = Verdict::Unknown;
  std::vector<Leak> leaks;
  std::vector<std::string> reasons; ///< why a verdict is unknown
};

struct Profile {
  Metric metric = Metric::Instructions;
  Hardware hardware;
  bool is_concrete = false;      ///< whether there was only one input
  std::vector<CostRange> ranges; ///< for each metric of the hardware; none if no run has counted
  /// A run that had not ended when it had cost more instructions than the worst.
  std::optional<MeasuredRun> unfinished;
  HotCode hot_code; ///< in the worst case of `metric`
  std::optional<Secrecy> secrecy;
  std::vector<std::string> reasons; ///< why a range is not proved
  std::vector<std::string> assumptions;
  SearchStats stats;

  /// Null if there is none.
  const CostRange* range(Metric wanted) const;
  bool is_complete() const { return range(metric) && range(metric)->is_proved; }
};

/// Finds the best and worst costs over all symbolic inputs, or those of the one run if there are none. Throws
/// `UserError`.
Profile profile(Launch launch, const ProfileOptions& wanted, const EngineOptions& options, StopFlag& stop);

} // namespace clew
