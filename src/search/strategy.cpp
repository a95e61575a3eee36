// The textbook strategies.
#include "search/strategy.h"

#include "base/random.h"

namespace clew {
namespace {

class InOrder final : public Strategy {
public:
  explicit InOrder(bool newest_first) : newest_first_(newest_first) {}

  void add(std::unique_ptr<State> state, bool /*has_run*/) override {
    // Even depth first, a query that is too hard for now must let the others pass.
    if (newest_first_ && state->postponements > 0)
      states_.push_front(std::move(state));
    else
      states_.push_back(std::move(state));
  }
  std::unique_ptr<State> take() override { return take_from(states_, newest_first_); }
  std::unique_ptr<State> spare() override { return take_from(states_, false); }
  std::vector<State*> states() const override {
    std::vector<State*> all;
    for (const auto& state : states_) all.push_back(state.get());
    return all;
  }

private:
  bool newest_first_;
  StateQueue states_;
};

/// Walks down the tree of forks at random, which favours states near the root.
class RandomPath final : public Strategy {
public:
  explicit RandomPath(uint64_t seed) : random_(seed), nodes_(1) {}

  void add(std::unique_ptr<State> state, bool /*has_run*/) override {
    if (unused_.empty()) unused_.push_back(nodes_.size()), nodes_.emplace_back();
    nodes_[unused_.back()] = {taken_, {}, std::move(state)};
    nodes_[taken_].children.push_back(unused_.back());
    unused_.pop_back();
  }

  std::unique_ptr<State> take() override {
    prune();
    for (taken_ = 0; !nodes_[taken_].state;)
      taken_ = nodes_[taken_].children[random_.below(nodes_[taken_].children.size())];
    return std::move(nodes_[taken_].state);
  }

  std::vector<State*> states() const override {
    std::vector<State*> all;
    for (const Node& node : nodes_)
      if (node.state) all.push_back(node.state.get());
    return all;
  }

private:
  struct Node {
    size_t parent = 0;
    std::vector<size_t> children;
    std::unique_ptr<State> state;
  };

  /// Removes the node last taken and its ancestors, as far as they no longer branch.
  void prune() {
    while (taken_ != 0 && nodes_[taken_].children.size() < 2) {
      Node& parent = nodes_[nodes_[taken_].parent];
      std::erase(parent.children, taken_);
      for (const size_t child : nodes_[taken_].children) {
        parent.children.push_back(child);
        nodes_[child].parent = nodes_[taken_].parent;
      }
      unused_.push_back(std::exchange(taken_, nodes_[taken_].parent));
    }
  }

  Random random_;
  std::vector<Node> nodes_;
  std::vector<size_t> unused_;
  size_t taken_ = 0;
};

} // namespace

std::unique_ptr<State> take_from(StateQueue& queue, bool newest) {
  std::unique_ptr<State> state = std::move(newest ? queue.back() : queue.front());
  newest ? queue.pop_back() : queue.pop_front();
  return state;
}

std::unique_ptr<Strategy> make_strategy(StrategyKind kind, uint64_t seed) {
  if (kind == StrategyKind::Fair) return make_fair_strategy(seed);
  if (kind == StrategyKind::RandomPath) return std::make_unique<RandomPath>(seed);
  return std::make_unique<InOrder>(kind == StrategyKind::DepthFirst);
}

} // namespace clew
