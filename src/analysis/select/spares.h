#pragma once

#include "analysis/select/setting.h"
#include "os/input/input_list.h"

#include <map>
#include <unordered_set>

namespace clew {

/// The inputs that a condition is about.
std::vector<InputId> inputs_in(Value condition);

/// Decides which forks of the environment run after all. Thread-safe.
///
/// They are needed where the unit depends on input through a branch alone, such as on the length of a copied
/// string: no term shows that, so no step back finds it. They run until a path comes to the unit, and then
/// for as long as they show new things there.
class Spares {
public:
  explicit Spares(const Setting& setting) : setting_(setting) {}

  /// Makes a fork a `Spare`, or drops it if its branch has left too many.
  void set_aside(State& other, uint64_t address);
  /// Of the machine's state, which is one.
  bool resumes(Machine& machine);

  /// Of the unit.
  void note_block(const ir::Block& block);
  /// The unit has branched on it, on a path that is new.
  void note_path(Value condition);

  // Not while machines are running.
  uint64_t unfollowed() const { return unfollowed_; }
  bool has_met_unit() const { return !visited_.empty(); }

private:
  bool is_relevant(Value condition) const;
  /// What a spare of that kind would use up; null if it is not to run.
  uint64_t* credit_for(bool is_relevant);

  const Setting& setting_;
  std::mutex mutex_;
  std::unordered_set<uint64_t> visited_, open_; ///< the unit's blocks, and those that they only lead to
  std::vector<InputId> tested_;                 ///< by the unit
  std::map<std::pair<uint64_t, bool>, uint64_t> made_; ///< by address and relevance
  uint64_t unfollowed_ = 0;
  /// How many more may run: of those about inputs that the unit tests, and of any while it has open blocks.
  uint64_t path_credit_ = 4, block_credit_ = 0;
  bool earns_credit_ = false; ///< whether the last spare has yet to show a new path
  bool has_declined_ = false;
};

} // namespace clew
