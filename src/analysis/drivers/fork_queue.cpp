#include "analysis/drivers/fork_queue.h"

namespace clew::drivers {
namespace {

constexpr size_t most_waiting = 3; ///< at one side

} // namespace

ForkQueue::Side& ForkQueue::side_of(uint64_t key, unsigned most_tries) {
  Side& side = sides_[key];
  side.most_tries = most_tries;
  return side;
}

/// A full side keeps a fair sample of all that it has been offered.
bool ForkQueue::has_room(Side& side) {
  ++side.offers;
  if (!side.is_spent() && side.states.size() < most_waiting) return true;
  ++left_out_;
  if (side.is_spent() || random_.below(side.offers) >= most_waiting) return false;
  side.states.erase(side.states.begin() + random_.below(most_waiting));
  return true;
}

bool ForkQueue::wants_choice(uint64_t key) { return has_room(side_of(key, tries_)); }

void ForkQueue::add(std::unique_ptr<State> state) {
  const Path& path = *state->components.find<Path>();
  if (path.chosen != 0) return sides_[state->last_fork.address].states.push_back(std::move(state));
  const uint64_t pc = state->thread().pc;
  const bool is_own = unit_.holds(pc), is_contracts = pc == path.callee;
  uint64_t key = mix(mix(pc, state->last_fork.address), state->last_fork.outcome);
  key = mix(key, !is_own ? path.site : path.activations.empty() ? 0 : path.activations.back().function);
  key = mix(key, path.has_handled_event && !path.interruption);
  // What a handler may do matters at each place where it cuts in, and all code for each kind of device. Those
  // sides are many, so they come late and get few tries.
  const bool cuts_in = path.interruption && path.interruption->activations != 0;
  const uint64_t setting = cuts_in ? path.interruption->site : path.device.kind;
  Side& side = side_of(mix(key, setting),
                       (is_own || is_contracts) && setting == 0 ? tries_ : std::max(tries_ / 4, 1U));
  side.first_round = setting != 0 ? 1 + tries_ / 2 : 1;
  side.target = pc;
  if (has_room(side)) side.states.push_back(std::move(state));
}

std::unique_ptr<State> ForkQueue::take() {
  taken_ = nullptr;
  uint64_t best = ~uint64_t{0};
  for (auto& [key, side] : sides_) {
    if (side.is_spent()) left_out_ += std::exchange(side.states, {}).size();
    if (side.states.empty()) continue;
    const uint64_t round = unit_.is_new_block(side.target) ? 0 : side.tries + side.first_round;
    if (const uint64_t rank = round << 32 | random_.below(uint64_t{1} << 32); rank < best)
      best = rank, taken_ = &side;
  }
  if (!taken_) return nullptr;
  const auto chosen = taken_->states.begin() + random_.below(taken_->states.size());
  std::unique_ptr<State> state = std::move(*chosen);
  taken_->states.erase(chosen);
  // Every other try goes on with a device that answers at random, not with zeros.
  state->components.edit<Path>().noise = ++taken_->tries % 2 == 0 ? random_.next() : 0;
  return state;
}

void ForkQueue::note_infeasible() {
  constexpr unsigned failures_a_try = 16;
  if (taken_ && ++taken_->failures % failures_a_try != 0) --taken_->tries;
}

void ForkQueue::drop_half() {
  for (auto& [key, side] : sides_) side.states.resize((side.states.size() + random_.below(2)) / 2);
}

std::vector<State*> ForkQueue::states() const {
  std::vector<State*> all;
  for (const auto& [key, side] : sides_)
    for (const auto& state : side.states) all.push_back(state.get());
  return all;
}

} // namespace clew::drivers
