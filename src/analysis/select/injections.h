// What a path has been given that is neither input nor the real environment's doing.
#pragma once

#include "analysis/engine.h"
#include "analysis/select/selection.h"

namespace clew {

struct Injected {
  std::string name;
  /// Its description is `before`, then the number or the bytes if there are any, then `after`.
  std::string before, after;
  uint64_t pc = 0;
  std::optional<Value> number;
  std::vector<Value> bytes;
  std::optional<Value> real; ///< what `number` stands in for, if it can be the same
  bool is_by_contract = false;
  Occasion occasion;
  uint64_t contract = 0;
  std::optional<uint64_t> count; ///< what a call is shortened to
  uint64_t instructions = 0;

  auto fields() {
    return std::tie(name, before, after, pc, number, bytes, real, is_by_contract, occasion, contract, count,
                    instructions);
  }
};

/// The state's component.
struct Injections {
  std::vector<Shared<Injected>> list;
  auto fields() { return std::tie(list); }
};

std::span<const Shared<Injected>> injections_of(const State& state);
void note_injection(State& state, Injected injected);

/// Counts a visit. A summary changes how many instructions a path runs, but not these.
Occasion count_occasion(State& state, uint64_t site);
/// The same for a hook, which may run again for one visit.
Occasion count_occasion_once(State& state, uint64_t site);
/// Null unless this is a replay that has one.
const Recipe* recipe_for(const Selection& selection, Occasion occasion);

/// A new symbol for the path's next injection, which may have several. It is 0 in the model.
Value injected_symbol(Machine& machine, unsigned width, uint32_t index = 0);
/// A word from `low` to `high`, likewise.
Value injected_number(Machine& machine, int64_t low, int64_t high);

/// Whether the model of the path differs from a real run by any of them.
bool is_injected(const State& state);
/// Limits the path to where none does, if that is possible.
void prefer_real(Machine& machine);
/// Those that do.
std::vector<Injection> describe_injections(const Engine& engine, const State& state);

} // namespace clew
