#include "search/store/restorer.h"

namespace clew {
namespace {

using Kind = RouteTree::Kind;
constexpr uint64_t instructions_a_run = 1 << 18;

} // namespace

const State& Restorer::origin(uint64_t number) {
  // Each seed has one.
  constexpr size_t most_kept = 256;
  if (origins_.size() == most_kept && !origins_.contains(number)) origins_.clear();
  std::unique_ptr<State>& kept = origins_[number];
  if (kept) return *kept;
  const std::unique_ptr<State> state = analysis_.origin(machine_, number);
  state->lineage = Lineage::origin(number);
  // Short runs bring the copy close to the fork, and long ones keep the copies few.
  constexpr uint64_t shortest_run = 1 << 12;
  do kept = std::make_unique<State>(*state);
  while (state->instructions < most_instructions_ && !machine_.setup().stop.raised() &&
         machine_.run(*state, shortest_run + state->instructions / 64) == Pause::Budget);
  machine_.forks().clear();
  return *kept;
}

void Restorer::begin(std::span<const Bundle> bundles) {
  load_ = std::make_unique<Load>();
  for (const Bundle& bundle : bundles) load_->tree.unpack(bundle.routes, bundle.is_open, load_->terms);
  load_->next_origin = load_->tree[0].first[0];
}

bool Restorer::step() {
  if (load_->running.empty()) {
    if (load_->next_origin == 0) return false;
    const RouteTree::Node& node = load_->tree[load_->next_origin];
    load_->next_origin = node.next;
    const State& start = origin(node.number);
    for (Index next = node.first[0]; next != 0; next = load_->tree[next].next)
      place(std::make_unique<State>(start), next, start.lineage.last());
    return true;
  }
  Walker walker = std::move(load_->running.back());
  load_->running.pop_back();
  const Junction* const since = walker.state->lineage.last();
  const Pause pause = machine_.run(*walker.state, instructions_a_run);
  // Packing a relative moves the pages that the TLB points to.
  walker.state->memory().attach(nullptr);
  if (walker.has_strayed && pause != Pause::Infeasible) load_->trusts_counts = false;
  for (auto& fork : std::exchange(machine_.forks(), {})) place(std::move(fork), walker.node, since);
  if (pause != Pause::Infeasible) place(std::move(walker.state), walker.node, since);
  return true;
}

States Restorer::finish() { return std::move(std::exchange(load_, nullptr)->restored); }

std::vector<State*> Restorer::states() {
  std::vector<State*> all;
  for (const auto& [number, state] : origins_) all.push_back(state.get());
  if (!load_) return all;
  load_->to_machine.reset();
  for (const Walker& walker : load_->running) all.push_back(walker.state.get());
  for (const auto& state : load_->restored) all.push_back(state.get());
  return all;
}

Value Restorer::condition_of(Index node) {
  if (!load_->to_machine) load_->to_machine.emplace(machine_.terms());
  Value condition = load_->tree[node].condition;
  load_->to_machine->move(condition);
  return condition;
}

/// Compares the forks that the state has taken after `since` with the routes from `node` on.
void Restorer::place(std::unique_ptr<State> state, Index node, const Junction* since) {
  for (const Lineage* at = &state->lineage; at->last() != since; at = &at->last()->before)
    forks_.push_back(*at);
  load_->placing.push_back({std::move(state), node, forks_.size()});
  while (!load_->placing.empty()) {
    Walker walker = std::move(load_->placing.back());
    load_->placing.pop_back();
    if (!walker.state->unchecked.is(0)) advance(std::move(walker));
  }
  forks_.clear();
}

void Restorer::branch_out(std::unique_ptr<State> state, Index first, size_t forks_ahead) {
  if (first == 0) return;
  for (Index other = load_->tree[first].next; other != 0; other = load_->tree[other].next)
    load_->placing.push_back({std::make_unique<State>(*state), other, forks_ahead});
  load_->placing.push_back({std::move(state), first, forks_ahead});
}

void Restorer::deliver(std::unique_ptr<State> state) {
  state->pack(templates_);
  load_->restored.push_back(std::move(state));
}

void Restorer::advance(Walker walker) {
  const RouteTree::Node& node = load_->tree[walker.node];
  const State& state = *walker.state;
  if (node.kind == Kind::End) return deliver(std::move(walker.state));
  if (walker.forks_ahead == 0) {
    const bool is_overdue = state.ending || state.instructions / 2 > node.number + instructions_a_run;
    return is_overdue ? impose(std::move(walker)) : load_->running.push_back(std::move(walker));
  }

  const Junction& fork = *forks_[walker.forks_ahead - 1].last();
  const bool side = forks_[walker.forks_ahead - 1].side(), is_split = fork.kind == Lineage::Kind::Split;
  const Value expected = condition_of(walker.node);
  if (is_split
          ? node.kind == Kind::Split && (fork.condition == expected || fork.condition == ~expected)
          : node.kind == Kind::Offshoot && fork.condition == expected && fork.instructions == node.number)
    return branch_out(std::move(walker.state), node.first[side == (fork.condition == expected)],
                      walker.forks_ahead - 1);
  // An ending that the route does not know may be new.
  if (!is_split && side) return deliver(std::move(walker.state));
  if (is_split && (fork.instructions >= node.number || !load_->trusts_counts))
    return impose(std::move(walker));
  walker.has_strayed = is_split && !state.unchecked.is(1);
  --walker.forks_ahead;
  load_->placing.push_back(std::move(walker));
}

/// Takes the state past a node at which it has not forked by itself.
void Restorer::impose(Walker walker) {
  const RouteTree::Node& node = load_->tree[walker.node];
  const Value condition = condition_of(walker.node);
  if (node.kind == Kind::Offshoot) {
    // The state may not have come to that ending yet, so all the inputs that would end there go on.
    if (node.first[1] != 0) narrow(walker, condition, true);
    return branch_out(std::move(walker.state), node.first[0], walker.forks_ahead);
  }
  if (const std::optional<bool> forced = machine_.solver().decide(walker.state->path, condition))
    return branch_out(std::move(walker.state), node.first[*forced], walker.forks_ahead);
  for (const bool side : {false, true})
    if (node.first[side] != 0) narrow(walker, condition, side);
}

/// Sends a copy down that side of its node.
void Restorer::narrow(const Walker& walker, Value condition, bool side) {
  const RouteTree::Node& node = load_->tree[walker.node];
  auto narrowed = std::make_unique<State>(*walker.state);
  narrowed->unchecked = narrowed->unchecked & (side ? condition : ~condition);
  narrowed->lineage.extend(Lineage::Kind::Split, condition, node.number, side);
  branch_out(std::move(narrowed), node.first[side], walker.forks_ahead);
}

} // namespace clew
