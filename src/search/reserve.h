#pragma once

#include "cpu/state.h"

#include <map>

namespace clew {

/// A state with this component waits until its worker has no other, and then `Analysis::resumes` decides.
struct Spare {
  auto fields() { return std::tie(); }
};

/// Those states of one worker. Each branch that has left some takes its turn, with its newest.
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
  };
  std::map<std::pair<uint64_t, bool>, Branch> branches_;
};

} // namespace clew
