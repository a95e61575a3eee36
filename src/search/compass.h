#pragma once

#include "cpu/flow_graph.h"
#include "cpu/state.h"
#include "search/bearing.h"

namespace clew {

/// Tells how many branches lie between a state and a goal in the program's flow graph. That is only a guess.
class Compass {
public:
  /// The distance of a state that seems unable to reach a goal.
  static constexpr uint32_t astray = ~uint32_t{0};

  explicit Compass(Translator& translator) : translator_(translator), arch_(translator.arch()) {}

  void aim(Bearing bearing, const AddressSpace& memory);

  /// Recovers up to `blocks` more of the program, and returns whether there are new distances. They are all 0
  /// until each goal has been found in the code.
  bool survey(size_t blocks);
  /// The state is not packed.
  uint32_t distance(const State& state) const;
  /// A hash of the innermost calls in the program that have not returned.
  uint64_t callers(const State& state) const;

private:
  using Distances = std::unordered_map<uint64_t, uint32_t>; ///< by block

  std::vector<uint64_t> users_of(const std::string& text) const;
  Distances distances_to(std::span<const uint64_t> targets, bool enters_calls) const;
  bool may_return_to(const FlowBlock& call, const FlowBlock* from) const;
  bool can_unwind(const State& state) const;
  /// Calls `visit(call, is_to_library)` from the innermost outwards, while it returns true. `block` holds the
  /// pc. False if the stack is too deep for that.
  template <class Visit>
  bool unwind(const State& state, const FlowBlock* block, Visit&& visit) const;

  Translator& translator_;
  const Arch& arch_;
  Bearing bearing_;
  std::optional<FlowGraph> graph_;
  bool is_whole_ = false;
  Distances to_goal_, to_return_;
  std::unordered_map<uint64_t, const FlowBlock*> calls_; ///< by where they return to
  std::set<std::pair<uint64_t, uint64_t>> tail_calls_;   ///< to function 0 if it is not known
};

} // namespace clew
