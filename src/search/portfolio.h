#pragma once

#include "search/lane.h"

namespace clew {

/// The lanes of one search, and their shares of its work. Each gets as much as the plain search while it is
/// productive, and an eighth of that otherwise.
class Portfolio {
public:
  /// Together the `first` states stand for every path.
  Portfolio(States first, Machine& machine, bool has_other_workers);

  /// The lane whose turn it is, or null for the plain search.
  Lane* next();
  /// Charges the turn that `next` gave. Returns whether it has ended the last path of a complete lane.
  bool end_turn(uint64_t work);
  std::vector<State*> states() const;

private:
  struct Share {
    std::unique_ptr<Lane> lane;
    uint64_t work;
    bool has_started = false;
  };

  States first_;
  Machine& machine_;
  std::vector<Share> shares_;
  uint64_t plain_weight_; ///< is greater if other workers carry the plain search on
  uint64_t plain_work_ = 0;
  Share* running_ = nullptr;
};

} // namespace clew
