#pragma once

#include "search/compass.h"
#include "search/lane.h"
#include "search/search.h"

namespace clew {

/// One worker's lanes, and their shares of its work. Each gets as much as the plain search while it is
/// productive, and an eighth of that otherwise.
class Portfolio {
public:
  Portfolio(Machine& machine, Analysis& analysis, const SearchOptions& options, size_t worker);

  /// The first worker's plain search calls these around each run, and they open the lanes that it calls for.
  /// The machine still holds the forks.
  void before_run(const State& state);
  /// Returns whether paths have just been found to explode. Every worker that has lanes is then to `open`
  /// them.
  bool after_run(const State& state, Pause pause);
  /// Together they stand for every path.
  const States& origins() const { return origins_; }
  static size_t workers_with_lanes(const SearchOptions& options);
  void open(States origins);

  /// The lane whose turn it is, or null for the plain search.
  Lane* next();
  /// Whether a lane is trying inputs one by one, and may soon be through.
  bool is_enumerating() const;
  /// Of that lane, which can then prove nothing.
  void note_lost_path() { shares_[*running_].has_lost_path = true; }
  /// Charges the turn that `next` gave. Returns whether it has ended the last path of a complete lane.
  bool end_turn(uint64_t work);
  std::vector<State*> states() const;

private:
  struct Share {
    std::unique_ptr<Lane> lane;
    uint64_t work;
    uint64_t portions = 1;
    bool has_lost_path = false;
  };

  bool owns(LaneKind kind) const;
  void open_lanes();
  void open_from_start(std::unique_ptr<Lane> lane, uint64_t delay);
  void survey();

  Machine& machine_;
  Analysis& analysis_;
  const SearchOptions& options_;
  size_t worker_;
  States origins_;
  uint64_t forks_ = 0;

  std::unique_ptr<State> last_forked_;
  uint64_t requests_at_fork_ = 0;
  bool has_enumerated_ = false;

  Compass compass_;
  uint64_t next_survey_ = ~uint64_t{0}; ///< in the plain search's work
  bool is_aimed_ = false;
  const Lane* directed_ = nullptr;

  std::vector<Share> shares_;
  uint64_t plain_work_ = 0;
  std::optional<size_t> running_;
};

} // namespace clew
