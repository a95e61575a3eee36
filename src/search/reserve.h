#pragma once

#include "cpu/state.h"

#include <atomic>
#include <map>

namespace clew {

/// A state with this component waits until its worker has no other, and then `Analysis::resumes` decides.
struct Spare {
  /// Of all the spares of its branch, from 1. The analysis may raise it at any time.
  std::shared_ptr<std::atomic<uint64_t>> worth;
  auto fields() { return std::tie(worth); }
};

/// Those states of one worker. Each branch that has left some gets turns by its worth, for its newest and its
/// oldest in turn.
class Reserve {
public:
  void add(std::unique_ptr<State> state);
  /// Null once there are none. The state is no longer a `Spare`.
  std::unique_ptr<State> take();
  std::vector<State*> states() const;

private:
  struct Branch {
    std::vector<std::unique_ptr<State>> states;
    uint64_t turns = 0;
    std::shared_ptr<std::atomic<uint64_t>> worth;
  };
  std::map<std::pair<uint64_t, bool>, Branch> branches_;
};

} // namespace clew
