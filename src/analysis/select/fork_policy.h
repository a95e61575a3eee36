#pragma once

#include "analysis/select/spares.h"
#include "os/input/input_list.h"

#include <map>
#include <unordered_set>

namespace clew {

/// Decides which forks a search follows. Thread-safe.
class ForkPolicy {
public:
  /// Unless it `confines` forks to the unit, only limits and influences count. Throws `UserError`.
  ForkPolicy(const Setting& setting, bool confines);

  /// Null if every fork is followed.
  std::unique_ptr<Monitor> make_monitor(Machine& machine);
  bool confines() const { return confines_; }
  bool is_active() const {
    return confines_ || !influences_.empty() || !setting_.selection.fork_limits.empty();
  }
  /// Of the machine's state, which is a spare.
  bool resumes(Machine& machine) { return spares_of(machine.state()).resumes(machine); }
  void on_end(State& state);

  // Not while machines are running.
  bool has_left_environment() const { return unfollowed() != 0; }
  std::vector<std::string> gaps() const;

private:
  class Forks;

  Spares& spares_of(const State& state);
  uint64_t unfollowed() const { return real_spares_.unfollowed() + injected_spares_.unfollowed(); }
  bool is_influenced(Value condition) const;
  bool passes_limits(uint64_t address);
  /// Whether it is new that a path takes the way with that key.
  bool claim(uint64_t key);
  bool is_claimed(uint64_t key);

  const Setting& setting_;
  const bool confines_;
  std::vector<InputId> influences_;
  /// What a path with injections has done must not end the search for a real one that does it.
  Spares real_spares_, injected_spares_;

  std::mutex mutex_;
  std::unordered_set<uint64_t> claimed_;
  std::map<uint64_t, uint64_t> forks_; ///< by address
};

} // namespace clew
