#pragma once

#include "search/lane.h"
#include "search/search.h"
#include "search/store/route_tree.h"

#include <map>

namespace clew {

/// Gets states back by running their routes.
///
/// A run mostly forks as the route says, and the sides that are done with are dropped. But forks also depend
/// on models, on what was compiled, and on the release. Where they differ, the route's own conditions are
/// imposed, so the states that come out stand for the routes' inputs in any case.
class Restorer {
public:
  Restorer(Machine& machine, Analysis& analysis, StateTemplates& templates, uint64_t most_instructions)
      : machine_(machine), analysis_(analysis), templates_(templates), most_instructions_(most_instructions) {
  }

  /// That first state of the search, shortly before it first forks. Running it there has set the hooks.
  const State& origin(uint64_t number);

  /// Throws `UserError`.
  void begin(std::span<const Bundle> bundles);
  /// Runs one state for a while. Returns false once there is none.
  bool step();
  /// The states that have come back, and nothing else is kept.
  States finish();

  /// All that it holds, for a collection of terms.
  std::vector<State*> states();

private:
  using Index = RouteTree::Index;
  struct Walker {
    std::unique_ptr<State> state;
    Index node = 0;           ///< the next of its route
    size_t forks_ahead = 0;   ///< that the state has taken, and the route has not been compared with
    bool has_strayed = false; ///< whether it is the other side of a fork that the route lacks
  };
  struct Load {
    TermStore terms;
    RouteTree tree;
    std::optional<Relocator> to_machine;
    std::vector<Walker> running, placing;
    States restored;
    Index next_origin = 0;
    bool trusts_counts = true; ///< whether a fork before the route's next one has only one possible side
  };

  Value condition_of(Index node);
  void place(std::unique_ptr<State> state, Index node, const Junction* since);
  void branch_out(std::unique_ptr<State> state, Index first, size_t forks_ahead);
  void advance(Walker walker);
  void impose(Walker walker);
  void narrow(const Walker& walker, Value condition, bool side);
  void deliver(std::unique_ptr<State> state);

  Machine& machine_;
  Analysis& analysis_;
  StateTemplates& templates_;
  uint64_t most_instructions_; ///< before an origin's first fork
  std::map<uint64_t, std::unique_ptr<State>> origins_;
  std::unique_ptr<Load> load_;
  std::vector<Lineage> forks_; ///< of the state that is being placed, newest first
};

} // namespace clew
