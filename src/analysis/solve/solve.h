#pragma once

#include "analysis/invert/options.h"
#include "analysis/options.h"
#include "analysis/select/selection.h"

namespace clew {

/// What the called function is to return.
struct ReturnGoal {
  uint64_t value = 0;
  /// How many bits of the result count. With 0 they are 32 if the value fits an int, and otherwise 64.
  uint8_t width = 0;
  bool differs = false; ///< whether it is to be anything but `value`
};

/// What is to be true when execution comes to a place.
struct ConditionGoal {
  std::string place;
  std::string expression; ///< in Vine's language; see docs/fuzzball.md
};

/// What memory is to hold, at the start or after any instruction from there on.
struct TargetGoal {
  std::string place;
  std::string bytes;
};

struct NamedShape {
  std::string
      input; ///< as in "stdin", "arg1" or "file:PATH"; empty for every symbolic input that has no other shape
  InputShape shape;
};

/// A path has succeeded when it meets any `find`, unless it has met an `avoid` or an end before.
struct Goals {
  std::vector<std::string> find_output, avoid_output;
  std::vector<std::string> find_places, avoid_places;
  std::optional<int> find_exit;
  bool find_crash = false;
  std::optional<ReturnGoal> find_return;
  std::vector<std::string> end_places;
  std::vector<ConditionGoal> conditions;
  std::optional<TargetGoal> target;

  /// How many things there are to find.
  size_t count() const {
    return find_output.size() + find_places.size() + find_exit.has_value() + find_crash +
           find_return.has_value() + conditions.size() + target.has_value();
  }
  bool prunes() const { return target && may_prune && count() == 1; }

  // Only a search needs these.
  /// Whether a target, if it is the only goal, is first sought on the paths that store nothing else in it.
  bool may_prune = true;
  std::vector<NamedShape> shapes;
  size_t answers = 1; ///< how many different ones are wanted
  bool asks_if_unique = false;
  InversionOptions inversion;
  Selection selection;
};

/// What QEMU makes of an answer for a whole machine.
struct Confirmation {
  enum class Status : uint8_t { Confirmed, Missed, Untried };
  Status status = Status::Untried;
  std::string detail; ///< safe to print
};

struct Solution {
  enum class Status : uint8_t { Found, Unreachable, Unknown, Candidate };
  Status status = Status::Unknown;
  Launch launch;       ///< if found or a candidate, with concrete inputs in place of the symbolic ones
  std::string reached; ///< which goal, in words
  std::vector<std::string> reasons; ///< why it is unknown, or why there may be further answers
  std::vector<std::string> assumptions;
  SearchStats stats;
  std::vector<Launch> others; ///< further answers
  /// If more than one answer was looked for: whether there are no more than those found.
  std::optional<bool> is_exhaustive;
  Provenance provenance;
  PluginResults plugins;
  std::optional<Confirmation> in_qemu;
};

/// Searches for inputs that reach a goal. If `launch` has no symbolic input, standard input becomes one.
/// Throws `UserError`.
Solution solve(Launch launch, const Goals& goals, const EngineOptions& options, StopFlag& stop);

struct Replay {
  std::optional<std::string> reached; ///< which goal, in words
  Outcome outcome;
  std::string output;
  std::vector<std::string> assumptions;
  Provenance provenance;
  PluginResults plugins;
};

/// Runs concrete inputs with no summaries, to the goal and a while longer. The selection's plugins get its
/// events, and its recipes are injected. Throws `UserError`.
Replay replay(const Launch& launch, const Goals& goals, const EngineOptions& options, StopFlag& stop);

} // namespace clew
