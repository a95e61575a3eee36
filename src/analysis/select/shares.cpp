#include "analysis/select/shares.h"

#include "analysis/select/injections.h"
#include "analysis/select/trail.h"

namespace clew {
namespace {

enum Kind : uint8_t { Ahead, WithInjection, PioneerBehind, Behind, Repeat };
/// How much each kind is charged for its work. A pioneer gets its test when it ends.
constexpr std::array<uint64_t, 5> weights = {1, 2, 8, 16, 8};

Kind kind_of(const State& state) {
  const Trail trail = trail_of(state);
  if (trail.has_left) return trail.is_pioneer ? PioneerBehind : Behind;
  return is_injected(state) ? WithInjection : trail.is_repeat ? Repeat : Ahead;
}

class Shares final : public Strategy {
public:
  explicit Shares(uint64_t seed) {
    for (Queue& queue : queues_) queue.states = make_fair_strategy(seed);
  }

  void add(std::unique_ptr<State> state, bool has_run) override {
    const Kind kind = kind_of(*state);
    Queue& queue = queues_[kind];
    // Having had nothing to do earns no credit.
    if (queue.count++ == 0) queue.charged = std::max(queue.charged, now_);
    queue.states->add(std::move(state), has_run && kind == taken_);
  }

  std::unique_ptr<State> take() override {
    const auto next = std::ranges::min_element(
        queues_, {}, [](const Queue& queue) { return std::pair(queue.count == 0, queue.charged); });
    taken_ = static_cast<Kind>(next - queues_.begin());
    now_ = next->charged;
    --next->count;
    return next->states->take();
  }

  bool keeps_turn(const State& state) const override { return kind_of(state) == taken_; }

  void end_turn(const State& state, uint64_t work) override {
    queues_[taken_].charged += work * weights[taken_];
    queues_[taken_].states->end_turn(state, work);
  }

  std::unique_ptr<State> spare() override {
    Queue& longest = *std::ranges::max_element(queues_, {}, &Queue::count);
    --longest.count;
    return longest.states->spare();
  }

  std::vector<State*> states() const override {
    std::vector<State*> all;
    for (const Queue& queue : queues_) std::ranges::copy(queue.states->states(), std::back_inserter(all));
    return all;
  }

private:
  struct Queue {
    std::unique_ptr<Strategy> states;
    size_t count = 0;
    uint64_t charged = 0;
  };
  std::array<Queue, weights.size()> queues_;
  Kind taken_ = Ahead;
  uint64_t now_ = 0;
};

} // namespace

std::unique_ptr<Strategy> make_selective_strategy(uint64_t seed) { return std::make_unique<Shares>(seed); }

} // namespace clew
