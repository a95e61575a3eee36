#pragma once

#include "analysis/explore/checks/call_stack.h"
#include "analysis/explore/explore.h"

namespace clew {

/// An access that leaves its object.
struct Overrun {
  Value address, size;
  uint64_t start = 0;
  Value extent;
  std::string object; ///< in words, without its size
  bool is_on_heap = false, is_on_stack = false;
  auto fields() { return std::tie(address, size, start, extent, object, is_on_heap, is_on_stack); }
};

/// The component of a state that a check has ended.
struct Finding {
  BugKind kind = BugKind::Crash;
  std::string what; ///< safe to print; of an overrun, only "a write" or the like
  std::optional<Overrun> overrun;
  Trace allocated, freed;
  Trace trace; ///< in place of the state's own, unless it is empty
  std::optional<Claim> claim;
  Value wish = Value::truth(true); ///< what its input is to meet
  auto fields() { return std::tie(kind, what, overrun, allocated, freed, trace, claim, wish); }
};

/// Ends the path with that.
void report_finding(Machine& machine, Finding finding);

/// Asks whether `is_bad` can hold. If so, a state ends with the finding, and this one goes on without it if
/// it can. Nothing is started afresh, so it may come after a step's effects.
void suspect(Machine& machine, Value is_bad, const std::function<Finding()>& make_finding);

/// Narrows the path to the wish, and to the accesses that are nearest to the object, which other tools see
/// too.
void sharpen(Machine& machine, const Finding& finding);

/// What a replay needs, under the state's model.
std::optional<Claim> claim_of(Machine& machine, const Finding& finding);
/// In words, under the state's model.
std::string describe(Machine& machine, const Finding& finding);

} // namespace clew
