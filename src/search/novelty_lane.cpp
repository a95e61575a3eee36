// Follows the paths that bring a variable to a value that it has not had at that branch: a cursor that moves
// further, or a state machine's next state. The others wait the longer, the more branches they have passed
// since they last did. Of equals the shortest goes first, so that input is not used up for nothing.
#include "base/random.h"
#include "search/compass.h"
#include "search/lane.h"

#include <boost/unordered/unordered_flat_set.hpp>
#include <cstring>
#include <map>

namespace clew {
namespace {

class Novelty final : public Lane {
public:
  explicit Novelty(const Compass& compass) : compass_(compass) {}

  std::unique_ptr<State> take() override {
    if (queue_.empty()) return nullptr;
    auto node = queue_.extract(queue_.begin());
    std::tie(staleness_, depth_, std::ignore) = node.key();
    ++turns_since_news_;
    return std::move(node.mapped());
  }

  void add(std::unique_ptr<State> state, Machine& machine) override {
    Rank rank{staleness_, depth_, arrivals_++};
    auto& [staleness, depth, arrival] = rank;
    if (awaited(*state).is_symbolic()) {
      machine.enter(*state);
      staleness = compass_.distance(*state) != Compass::astray && has_news(machine) ? 0 : staleness + 1;
      ++depth;
    } else if (state->unchecked.is(1) ? state->instructions - state->last_fork.instructions > long_run
                                      : state->postponements > 0 || state->last_fork.deferred) {
      staleness += 2;
    }
    queue_.emplace(rank, std::move(state));
    constexpr size_t most_states = 10'000;
    if (queue_.size() > most_states) queue_.erase(std::prev(queue_.end()));
  }

  std::vector<State*> states() const override {
    std::vector<State*> all;
    all.reserve(queue_.size());
    for (const auto& [rank, state] : queue_) all.push_back(state.get());
    return all;
  }
  size_t size() const override { return queue_.size(); }
  bool is_productive() const override {
    constexpr uint64_t patience = 5000;
    return turns_since_news_ < patience;
  }

private:
  using Rank = std::tuple<unsigned, uint64_t, uint64_t>;
  static constexpr uint64_t long_run = 100'000;

  bool has_news(Machine& machine) {
    constexpr size_t most_facts = 1 << 20;
    if (seen_.size() > most_facts) return false;
    const size_t before = seen_.size();
    const auto note = [&](uint64_t cell, uint64_t number) {
      seen_.insert(mix(mix(machine.pc(), cell), number));
    };
    for_each_local(machine, note);
    for_each_changed_word(machine.memory(), note);
    for_each_symbolic_edge(machine.memory(), note);
    if (seen_.size() > before) turns_since_news_ = 0;
    return seen_.size() > before;
  }

  /// Where the first few stretches of symbolic bytes start: input that gets to a new place is news too.
  template <class Visit>
  static void for_each_symbolic_edge(const AddressSpace& memory, Visit&& visit) {
    unsigned room = 1024;
    uint64_t next = 0;
    memory.for_each_symbolic([&](uint64_t at) {
      if (std::exchange(next, at + 1) != at) visit(at, ~uint64_t{0});
      return --room > 0;
    });
  }

  /// The first few that differ from what the first state had.
  template <class Visit>
  void for_each_changed_word(const AddressSpace& memory, Visit&& visit) {
    unsigned room = 64;
    for (const uint64_t page : memory.written_pages()) {
      const uint8_t* now = memory.host_page(page);
      const auto [place, is_new] = first_pages_.try_emplace(page);
      if (is_new) std::memcpy(place->second.data(), now, page_size);
      if (std::memcmp(place->second.data(), now, page_size) == 0) continue;
      for (size_t index = 0; index < place->second.size(); ++index) {
        uint32_t word = 0;
        std::memcpy(&word, now + index * sizeof word, sizeof word);
        if (word == place->second[index]) continue;
        visit(page + index * sizeof word, word);
        if (--room == 0) return;
      }
    }
  }

  const Compass& compass_;
  std::map<Rank, std::unique_ptr<State>> queue_;
  boost::unordered_flat_set<uint64_t> seen_;
  std::unordered_map<uint64_t, std::array<uint32_t, page_size / 4>> first_pages_;
  unsigned staleness_ = 0; ///< of the state last taken, as is its depth
  uint64_t depth_ = 0, arrivals_ = 0, turns_since_news_ = 0;
};

} // namespace

std::unique_ptr<Lane> make_novelty_lane(const Compass& compass) { return std::make_unique<Novelty>(compass); }

} // namespace clew
