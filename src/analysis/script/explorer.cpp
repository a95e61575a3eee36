#include "analysis/script/explorer.h"

#include "analysis/script/crew.h"
#include "search/compass.h"
#include "search/lane.h"

namespace clew::script {
namespace {

/// Rounds without a fork before states sprint. A sprint that is shorter than the second starts the count
/// anew.
constexpr uint64_t calm_rounds = 256, swift_rounds = 8, worthwhile_sprint = 10'000;
/// Smaller searches are over before workers would pay.
constexpr uint64_t work_before_workers = 4'000'000;
/// States are verified when there are more of them than this, and now and then. Once several have been
/// impossible, nothing more is taken on trust.
constexpr unsigned most_on_trust = 64, rounds_on_trust = 4096, most_disappointments = 8;
constexpr size_t most_unusual = 1 << 12;
constexpr unsigned most_unusual_turns = 2;

void move_all(States& from, States& to) {
  for (std::unique_ptr<State>& state : from)
    if (state) to.push_back(std::move(state));
  from.clear();
}

/// Makes a state of a merging lane an ordinary one.
void release(State& state, const Machine& machine) {
  if (const Halt* halt = state.components.find<Halt>(); halt && halt->jump)
    state.thread().pending_jump =
        ite(halt->jump->condition, machine.word(halt->jump->taken), machine.word(halt->jump->onward));
  state.components.erase<Halt>();
}

} // namespace

bool Explorer::is_sorted_out(std::unique_ptr<State>& state) {
  if (is_halted(*state)) return false;
  const uint64_t address = stepper_.program().arch().code_address(state->thread().pc);
  const auto is_among = [&](const std::vector<uint64_t>& addresses) {
    return !state->thread().pending_jump && std::ranges::binary_search(addresses, address);
  };
  const bool is_found = is_among(goal_.find), is_avoided = is_among(goal_.avoid);
  Judgement judgement = is_found && !(is_avoided && goal_.avoids_first) ? Judgement::Found
                        : is_avoided                                    ? Judgement::Avoided
                                                                        : Judgement::Open;
  if (goal_.asking == Goal::Asking::Always || (goal_.asking == Goal::Asking::AfterOutput &&
                                               (is_found || is_avoided || !trail_of(*state).is_judged))) {
    if (goal_.asking == Goal::Asking::Always && !stepper_.verify(*state)) return state.reset(), true;
    state->components.erase<Halt>();
    edit_trail(*state).is_sprinting = false;
    judgement = script_->judge(state);
    edit_trail(*state).is_judged = true;
  }
  if (judgement == Judgement::Open) return false;
  if (judgement == Judgement::Found && !stepper_.verify(*state)) return state.reset(), true;
  if (judgement == Judgement::Found && !state->unchecked.is(1)) return false;
  state->components.erase<Halt>();
  (judgement == Judgement::Found ? stashes_.found : stashes_.avoided).push_back(std::move(state));
  return true;
}

/// The state is gone afterwards, unless the script throws.
void Explorer::advance(std::unique_ptr<State>& state, bool may_sprint) {
  const uint64_t pc = state->thread().pc, before = state->instructions;
  if ((stepper_.hook_for(*state) || trail_of(*state).is_inspected) && !state->ending && !is_halted(*state)) {
    if (!stepper_.verify(*state)) return state.reset();
    auto shown = std::make_unique<State>(*state);
    shown->components.erase<Halt>();
    edit_trail(*shown).is_sprinting = false;
    next_.states = script_->step(std::move(shown));
    return state.reset();
  }
  if (goal_.merges) state->components.edit<Halt>();
  if (!may_sprint || stepper_.is_stop(pc) || state->thread().pending_jump || state->ending)
    return stepper_.step(std::move(state), {}, next_);
  stepper_.sprint(std::move(state), next_);
  if (!next_.states.empty() && next_.states[0]->instructions - before < worthwhile_sprint) calm_ = 0;
}

/// Returns those that go on.
States Explorer::take_successors() {
  for (std::unique_ptr<State>& state : next_.unusual)
    if (stashes_.unusual.size() < most_unusual && trail_of(*state).unusual_turns <= most_unusual_turns)
      stashes_.unusual.emplace_back(std::move(state))->components.erase<Halt>();
  next_.unusual.clear();
  if (next_.states.size() > 1) calm_ = 0;
  if (stepper_.machine().setup().stop.raised()) return std::exchange(next_.states, {});
  for (std::unique_ptr<State>& state : next_.states)
    if (state->ending || state->thread().pending_jump)
      stashes_.stopped.emplace_back(std::move(state))->components.erase<Halt>();
  std::erase(next_.states, nullptr);
  return std::exchange(next_.states, {});
}

void Explorer::run_round() {
  const auto is_swift = [](const std::unique_ptr<State>& state) { return trail_of(*state).is_swift; };
  const bool may_sprint = goal_.asking != Goal::Asking::Always &&
                          (goal_.rounds == ~uint64_t{0}
                               ? ++calm_ > calm_rounds
                               : ++calm_ > swift_rounds && std::ranges::all_of(stashes_.active, is_swift));
  if (may_sprint && script_) stepper_.watch_stops();
  States round = std::exchange(stashes_.active, {});
  const bool may_postpone = goal_.wanted != ~size_t{0} && goal_.rounds == ~uint64_t{0} &&
                            goal_.asking != Goal::Asking::Always && round.size() <= most_on_trust &&
                            ++rounds_ % rounds_on_trust != 0;
  try {
    for (std::unique_ptr<State>& state : round) {
      if (script_) script_->poll();
      if (is_sorted_out(state)) continue;
      if (stepper_.machine().setup().stop.raised()) break;
      stepper_.may_postpone = may_postpone && stepper_.disappointments < most_disappointments;
      advance(state, may_sprint);
      stepper_.may_postpone = false;
      States successors = take_successors();
      move_all(successors, stashes_.active);
    }
  } catch (...) {
    move_all(round, stashes_.active);
    throw;
  }
  move_all(round, stashes_.active);
}

void Explorer::explore_merging() {
  Machine& machine = stepper_.machine();
  stepper_.watch_stops();
  const Compass unaimed(stepper_.program().translator);
  const std::unique_ptr<Lane> lane = make_merging_lane(unaimed);
  const auto add = [&](States states) {
    for (std::unique_ptr<State>& state : states) {
      state->components.edit<Halt>();
      lane->add(std::move(state), machine);
    }
  };
  std::unique_ptr<State> state;
  const auto empty_lane = [&] {
    while (state || (state = lane->take())) {
      release(*state, machine);
      stashes_.active.push_back(std::exchange(state, nullptr));
    }
  };
  add(std::exchange(stashes_.active, {}));
  try {
    for (uint64_t calm = 0; stashes_.found.size() < goal_.wanted && (state = lane->take());) {
      script_->poll();
      if (is_sorted_out(state)) continue;
      calm = is_halted(*state) ? 0 : calm + 1;
      advance(state, calm % calm_rounds == calm_rounds - 1 && goal_.asking != Goal::Asking::Always);
      add(take_successors());
    }
  } catch (...) {
    empty_lane();
    throw;
  }
  empty_lane();
  for (std::unique_ptr<State>& left : std::exchange(stashes_.active, {})) {
    if (left->thread().pending_jump)
      stepper_.step(std::move(left), {}, next_);
    else
      stashes_.active.push_back(std::move(left));
  }
  States resolved = take_successors();
  move_all(resolved, stashes_.active);
}

void Explorer::try_unusual(uint64_t work_before) {
  constexpr uint64_t least_work = 5'000'000;
  const uint64_t enough = stepper_.machine().work() + least_work + 3 * work_before;
  while (stashes_.found.empty() && stepper_.machine().work() < enough) {
    if (stashes_.active.empty()) stashes_.active = std::exchange(stashes_.unusual, {});
    if (stashes_.active.empty()) break;
    run_round();
    stashes_.avoided.clear(), stashes_.stopped.clear();
  }
  move_all(stashes_.active, stashes_.unusual);
  script_->poll();
}

void Explorer::explore() {
  const uint64_t before = stepper_.machine().work();
  stepper_.disappointments = 0;
  const auto is_own = [](const auto& entry) { return entry.second.kind == Procedure::Kind::Script; };
  const auto is_inspected = [](const std::unique_ptr<State>& state) { return trail_of(*state).is_inspected; };
  const bool is_unwatched = goal_.asking == Goal::Asking::Never && goal_.rounds == ~uint64_t{0} &&
                            std::ranges::none_of(*stepper_.stops.procedures, is_own) &&
                            std::ranges::none_of(stashes_.active, is_inspected);
  if (goal_.merges) explore_merging();
  for (uint64_t round = 0; round < goal_.rounds && !is_over(); ++round) {
    if (is_unwatched && stepper_.machine().work() - before > work_before_workers)
      explore_in_parallel(stepper_, goal_, *script_, stashes_);
    else
      run_round();
  }
  script_->poll();
}

} // namespace clew::script
