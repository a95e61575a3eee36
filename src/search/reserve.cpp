#include "search/reserve.h"

namespace clew {

void Reserve::add(std::unique_ptr<State> state) {
  Branch& branch = branches_[{state->last_fork.address, state->last_fork.outcome}];
  state->components.erase<Spare>();
  branch.states.push_back(std::move(state));
}

std::unique_ptr<State> Reserve::take() {
  Branch* next = nullptr;
  for (auto& [key, branch] : branches_)
    if (!branch.states.empty() && (!next || branch.turns < next->turns)) next = &branch;
  if (!next) return nullptr;
  ++next->turns;
  std::unique_ptr<State> state = std::move(next->states.back());
  next->states.pop_back();
  return state;
}

std::vector<State*> Reserve::states() const {
  std::vector<State*> all;
  for (const auto& [key, branch] : branches_)
    for (const auto& state : branch.states) all.push_back(state.get());
  return all;
}

} // namespace clew
