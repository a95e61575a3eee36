#include "analysis/select/spares.h"

#include "analysis/select/soft_constraints.h"
#include "os/input/inputs.h"
#include "search/reserve.h"
#include "term/variables.h"

namespace clew {
namespace {

/// How many spares a new block earns, once the unit has branched on symbols and before.
constexpr uint64_t patience = 32, early_patience = 512;
/// What a spare earns with a new path, and the most that can be saved.
constexpr uint64_t path_reward = 16, most_credit = 256;
/// Of one branch.
constexpr uint64_t most_relevant = 1 << 14, most_others = 256;

} // namespace

std::vector<InputId> inputs_in(Value condition) {
  std::vector<InputId> inputs;
  if (condition.is_concrete()) return inputs;
  for (const Term variable : variables_of(std::array{condition.term()}))
    if (const auto place = offset_of(variable); place && std::ranges::count(inputs, place->id) == 0)
      inputs.push_back(place->id);
  return inputs;
}

bool Spares::is_relevant(Value condition) const {
  return tested_.empty() || condition.is_concrete() ||
         std::ranges::any_of(inputs_in(condition),
                             [&](InputId id) { return std::ranges::count(tested_, id) != 0; });
}

void Spares::set_aside(State& other, uint64_t address) {
  const std::lock_guard lock(mutex_);
  ++unfollowed_;
  if (const bool matters = is_relevant(other.unchecked);
      ++made_[{address, matters}] > (matters ? most_relevant : most_others))
    other.unchecked = Value::truth(false);
  else
    other.components.edit<Spare>();
}

uint64_t* Spares::credit_for(bool is_relevant) {
  if (setting_.selection.consistency == Consistency::ScUe) return nullptr;
  if (!open_.empty() && block_credit_ != 0) return &block_credit_;
  return is_relevant && path_credit_ != 0 ? &path_credit_ : nullptr;
}

bool Spares::resumes(Machine& machine) {
  std::unique_lock lock(mutex_);
  const bool matters = is_relevant(machine.state().unchecked);
  const bool is_wanted = visited_.empty() || credit_for(matters) != nullptr;
  // While none has been declined, the rest may yet all turn out to be impossible.
  if (!is_wanted && has_declined_) return false;
  lock.unlock();
  const bool is_possible = !is_blocked(machine, machine.state());
  lock.lock();
  if (is_possible && !is_wanted) {
    has_declined_ = true;
    return false;
  }
  --unfollowed_;
  if (!is_possible) return false;
  if (uint64_t* credit = visited_.empty() ? nullptr : credit_for(matters)) --*credit;
  earns_credit_ = true;
  machine.state().last_fork.deferred = false;
  return true;
}

void Spares::note_path(Value condition) {
  const std::vector<InputId> inputs = inputs_in(condition);
  const std::lock_guard lock(mutex_);
  if (tested_.empty() && !inputs.empty()) block_credit_ = patience;
  for (const InputId id : inputs)
    if (std::ranges::count(tested_, id) == 0) tested_.push_back(id);
  if (std::exchange(earns_credit_, false)) path_credit_ = std::min(path_credit_ + path_reward, most_credit);
}

void Spares::note_block(const ir::Block& block) {
  const std::lock_guard lock(mutex_);
  if (!visited_.insert(block.address).second) return;
  block_credit_ = tested_.empty() ? early_patience : patience;
  // Code that a path has run through counts, though no block starts there.
  for (const ir::Instruction& at : block.code)
    if (at.code == ir::Code::Mark) open_.erase(block.address + at.detail);
  for (const ir::Instruction& at : block.code) {
    if ((at.code != ir::Code::ExitIf && at.code != ir::Code::Exit) || at.jump() != ir::Jump::Plain) continue;
    const ir::Instruction& target = block.code[at.code == ir::Code::Exit ? at.a : at.b];
    // Nothing tells how many targets a switch has.
    if (target.code != ir::Code::Constant)
      open_.insert(0);
    else if (setting_.unit.holds(target.number()) && !visited_.contains(target.number()))
      open_.insert(target.number());
  }
}

} // namespace clew
