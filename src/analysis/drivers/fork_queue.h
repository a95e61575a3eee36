#pragma once

#include "analysis/drivers/bench.h"
#include "base/random.h"

namespace clew::drivers {

/// Holds the forks by the side of the branch, or the choice, that made them. Each of those gets a few paths,
/// in rounds, and one that leads to new code gets its turn first. So the search ends, however the driver
/// loops.
class ForkQueue {
public:
  ForkQueue(const Unit& unit, unsigned tries, uint64_t seed) : unit_(unit), tries_(tries), random_(seed) {}

  bool wants_choice(uint64_t key);
  void add(std::unique_ptr<State> state);
  /// Null once no branch has tries left.
  std::unique_ptr<State> take();
  /// The state last taken could not run, so that was no try.
  void note_infeasible();
  void drop_half();

  std::vector<State*> states() const;
  uint64_t left_out() const { return left_out_; }

private:
  struct Side {
    std::vector<std::unique_ptr<State>> states;
    uint64_t target = 0;
    unsigned tries = 0, most_tries = 0, failures = 0, offers = 0, first_round = 1;
    bool is_spent() const { return tries >= most_tries; }
  };
  Side& side_of(uint64_t key, unsigned most_tries);
  bool has_room(Side& side);

  const Unit& unit_;
  unsigned tries_;
  Random random_;
  std::map<uint64_t, Side> sides_;
  Side* taken_ = nullptr;
  uint64_t left_out_ = 0;
};

} // namespace clew::drivers
