#pragma once

#include "solver/bytes/search.h"
#include "solver/searcher.h"
#include "solver/simplifier.h"
#include "solver/slicer.h"

namespace clew {

/// Mends the model of a path that has gained constraints, by the cheapest means that work.
class Chain {
public:
  Chain(const SolverOptions& options, const StopFlag& stop, Simplifier& simplifier, SolverStats& stats)
      : options_(options), stop_(stop), simplifier_(simplifier), slicer_(options.slicing),
        byte_search_(slicer_, stop, stats), searcher_(options, stop, stats) {}

  /// The model satisfies all of `path` but for `added`. Unless the verdict is Sat, `path` is spoilt.
  Verdict mend(PathCondition& path, std::span<const Constraint> added, uint64_t conflicts) {
    return mend(path, added, {conflicts, Stage::Whole});
  }
  SmtSolver& last_link() { return searcher_.last_link(); }

private:
  /// How far a problem has been worked on; the links of earlier stages are not tried again.
  enum class Stage : uint8_t { Whole, Propagated, Deduced };
  struct Effort {
    uint64_t conflicts;
    Stage stage;
  };
  struct Answer {
    Problem problem;
    std::optional<Model> model;
  };

  Verdict mend(PathCondition& path, std::span<const Constraint> added, Effort effort);
  Verdict solve(const Problem& problem, PathCondition& path, Effort effort);
  Verdict solve_whole(const Problem& problem, PathCondition& path, uint64_t conflicts);
  std::optional<Verdict> recall(const Problem& problem, Model& model);
  bool move_wide_variable(const Problem& problem, PathCondition& path);
  std::optional<PathCondition> propagate(Problem problem, std::span<const Value> extra);
  Verdict solve_with(const Problem& problem, std::span<const Value> extra, bool are_implied,
                     PathCondition& path, Effort effort);

  const SolverOptions& options_;
  const StopFlag& stop_;
  Simplifier& simplifier_;
  Slicer slicer_;
  ByteSearch byte_search_;
  Searcher searcher_;
  std::unordered_map<uint64_t, Answer> answers_;
  size_t cached_constraints_ = 0;
  Model last_model_;
  unsigned lattice_failures_ = 0; ///< since the last success, or the last query that came back for more
};

} // namespace clew
