#pragma once

#include "analysis/trace/edges.h"

namespace clew::tracing {

inline constexpr uint64_t longest_plain_call = 6; ///< in bytes

/// Follows the calls and returns of a flow.
class CallDepth {
public:
  size_t depth() const { return calls_.size(); }
  /// Returns the call that the edge returns from, if it does. It is one of any frame, as a long jump may have
  /// left others.
  const Edge* pass(const Edge& edge) {
    // A trace may lack the callee, and a call of the next instruction only asks where that is.
    if (edge.kind == Transfer::Call && edge.to - edge.from > longest_plain_call) calls_.push_back(&edge);
    return edge.kind == Transfer::Return ? unwind(edge.to) : nullptr;
  }

private:
  const Edge* unwind(uint64_t address);
  std::vector<const Edge*> calls_;
};

/// Where two flows take different edges from one instruction, and where they are in step again.
struct Parting {
  std::array<size_t, 2> start, end;
};

/// Calls `visit` for each parting. The flows meet again at the branch's post-dominator, in the graph of what
/// the two have run, or earlier if both come back to the branch. So the time is linear.
void align(const EdgeTable& edges, std::span<const uint32_t> first, std::span<const uint32_t> second,
           const std::function<void(const Parting&)>& visit);

} // namespace clew::tracing
