#include "search/reserve.h"

namespace clew {

void Reserve::add(std::unique_ptr<State> state) {
  Branch& branch = branches_[{state->last_fork.address, state->last_fork.outcome}];
  branch.worth = state->components.find<Spare>()->worth;
  state->components.erase<Spare>();
  branch.states.push_back(std::move(state));
}

std::unique_ptr<State> Reserve::take() {
  Branch* next = nullptr;
  for (auto& [key, branch] : branches_)
    if (!branch.states.empty() &&
        (!next || (branch.turns + 1) * *next->worth < (next->turns + 1) * *branch.worth))
      next = &branch;
  if (!next) return nullptr;
  const auto chosen = ++next->turns % 2 == 0 ? next->states.begin() : next->states.end() - 1;
  std::unique_ptr<State> state = std::move(*chosen);
  next->states.erase(chosen);
  return state;
}

std::vector<State*> Reserve::states() const {
  std::vector<State*> all;
  for (const auto& [key, branch] : branches_)
    for (const auto& state : branch.states) all.push_back(state.get());
  return all;
}

} // namespace clew
