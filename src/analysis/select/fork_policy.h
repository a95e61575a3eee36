#pragma once

#include "analysis/select/setting.h"
#include "cpu/monitor.h"
#include "os/input/input_list.h"

#include <map>
#include <unordered_set>

namespace clew {

/// Decides which forks a search follows. Thread-safe.
///
/// A fork of the environment is only a spare. Spares run while no path has come to the unit, and then a few
/// more if the unit has code that none has run: a result may depend on input through a branch, which no term
/// shows and so no step back finds.
class ForkPolicy {
public:
  /// Unless it `confines` forks to the unit, only limits and influences count. Throws `UserError`.
  ForkPolicy(const Setting& setting, bool confines);

  /// Null if every fork is followed.
  std::unique_ptr<Monitor> make_monitor(Machine& machine);
  bool is_active() const {
    return confines_ || !influences_.empty() || !setting_.selection.fork_limits.empty();
  }
  /// Of the machine's state, which is a spare.
  bool resumes(Machine& machine);

  // Not while machines are running.
  bool has_left_environment() const { return unfollowed_ != 0; }
  std::vector<std::string> gaps() const;

private:
  class Forks;

  bool is_influenced(Value condition) const;
  bool passes_limits(uint64_t address);
  void set_aside(State& other, uint64_t address);
  void note_block(const ir::Block& block);
  /// Whether it is new that a path takes the way with that key.
  bool claim(uint64_t key);
  bool is_claimed(uint64_t key);

  const Setting& setting_;
  const bool confines_;
  std::vector<InputId> influences_;

  std::mutex mutex_;
  std::unordered_set<uint64_t> claimed_;
  std::unordered_set<uint64_t> visited_, open_; ///< the unit's blocks, and those that they only lead to
  std::map<uint64_t, uint64_t> forks_, spares_; ///< by address
  uint64_t unfollowed_ = 0;
  uint64_t idle_spares_ = 0; ///< since the last new block
  std::atomic<bool> has_met_symbols_{false};
  bool has_declined_ = false;
};

} // namespace clew
