#pragma once

#include "base/stop.h"
#include "solver/options.h"
#include "solver/path.h"
#include "term/store.h"

#include <memory>
#include <optional>

namespace clew {

enum class Verdict : uint8_t { Sat, Unsat, Unknown };

struct SolverStats {
  uint64_t queries = 0;
  uint64_t sat_calls = 0;
  uint64_t conflicts = 0;
  uint64_t simplified = 0; ///< terms, each by a path

  SolverStats operator+(const SolverStats& other) const {
    return {queries + other.queries, sat_calls + other.sat_calls, conflicts + other.conflicts,
            simplified + other.simplified};
  }
  /// Of the queries, in the units of `Machine::work`.
  uint64_t work() const { return 200 * queries + 10'000 * sat_calls + 1000 * conflicts; }
};

/// Sees each term that the solver is asked about, before the solver does anything. It may throw.
class QueryWatcher {
public:
  virtual ~QueryWatcher() = default;
  virtual void on_query(Term term, bool is_assumed) = 0;
};

/// The numbers `first`, `first + step`, ... up to `last`.
struct Stride {
  uint64_t first;
  uint64_t last;
  uint64_t step;
};

/// Answers questions about paths whose terms lie in one store. One for each worker.
class Solver {
public:
  static constexpr uint64_t unlimited = ~uint64_t{0};

  Solver(TermStore& store, SolverOptions options, const StopFlag& stop);
  ~Solver();

  /// Adds `condition` to `path` if both can hold, and mends the model; otherwise `path` is unchanged.
  /// Costs no search when the model already satisfies it. Unknown means that the search took more than
  /// `conflicts`, or that the stop flag was raised.
  Verdict assume(PathCondition& path, Value condition, uint64_t conflicts = unlimited);

  /// The value that `path` forces on `condition`, where that shows without a SAT search. It always
  /// does for a condition that was assumed, and for its negation.
  std::optional<bool> decide(const PathCondition& path, Value condition);

  /// An equal value on `path`: pinned variables become numbers, and choices that the path has settled go.
  Value simplify(const PathCondition& path, Value value);

  /// The same, and a term of one byte, however deep, becomes a sum or a table.
  Value flatten(const PathCondition& path, Value value);

  /// A stride that holds every number that `value` can be on `path`, and perhaps more. No SAT search.
  Stride bounds(const PathCondition& path, Value value);

  /// A sorted list of at most `limit` numbers that holds all that `value` can be on `path`, and perhaps
  /// more; nothing if no such list shows without a SAT search.
  std::optional<std::vector<uint64_t>> candidates(const PathCondition& path, Value value, size_t limit);

  /// Changes the model to one in which `value` is least (unsigned), spending at most `conflicts` on
  /// each step. Adds no condition. Returns the value under the new model.
  uint64_t minimize(PathCondition& path, Value value, uint64_t conflicts = unlimited);

  const SolverStats& stats() const;
  /// Null for none.
  void watch(QueryWatcher* watcher) { watcher_ = watcher; }

private:
  void tell_watcher(Value value, bool is_assumed) const {
    if (watcher_ && value.is_symbolic()) watcher_->on_query(value.term(), is_assumed);
  }

  QueryWatcher* watcher_ = nullptr;
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

} // namespace clew
