#pragma once

#include "search/compass.h"
#include "search/lane.h"
#include "search/search.h"

namespace clew {

/// The lanes of one search, and their shares of its work. Each gets as much as the plain search while it is
/// productive, and an eighth of that otherwise.
class Portfolio {
public:
  Portfolio(Machine& machine, Analysis& analysis, const SearchOptions& options);

  /// The plain search calls these around each run, and they open the lanes that it calls for. The machine
  /// still holds the forks.
  void before_run(const State& state);
  void after_run(const State& state, Pause pause);
  /// The lane whose turn it is, or null for the plain search.
  Lane* next();
  /// Charges the turn that `next` gave. Returns whether it has ended the last path of a complete lane.
  bool end_turn(uint64_t work);
  std::vector<State*> states() const;

private:
  struct Share {
    std::unique_ptr<Lane> lane;
    uint64_t work;
    uint64_t portions = 1;
  };

  void open_from_start(std::unique_ptr<Lane> lane, uint64_t delay);
  void survey();

  Machine& machine_;
  Analysis& analysis_;
  Compass compass_;
  uint64_t next_survey_ = 0; ///< in the plain search's work
  bool is_directed_ = false;
  uint64_t portions_; ///< of a productive lane; more if other workers carry the plain search on
  bool proves_;
  States first_; ///< together they stand for every path
  uint64_t forks_ = 0;
  std::unique_ptr<State> last_forked_;
  uint64_t requests_at_fork_ = 0;
  bool has_enumerated_ = false;
  std::vector<Share> shares_;
  uint64_t plain_work_ = 0;
  std::optional<size_t> running_;
};

} // namespace clew
