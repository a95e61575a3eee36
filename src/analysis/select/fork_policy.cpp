#include "analysis/select/fork_policy.h"

#include "analysis/select/boundary.h"
#include "analysis/select/injections.h"
#include "analysis/select/selectors.h"
#include "analysis/select/soft_constraints.h"
#include "base/error.h"
#include "base/text.h"

#include <fmt/format.h>

namespace clew {
namespace {

/// The state's component.
struct Trail {
  uint64_t hash = 0;      ///< of the unit's blocks so far
  bool is_repeat = false; ///< whether it comes from a spare, and so may go where other paths have gone
  auto fields() { return std::tie(hash, is_repeat); }
};

} // namespace

class ForkPolicy::Forks final : public Monitor {
public:
  Forks(ForkPolicy& policy, Machine& machine)
      : policy_(policy), machine_(machine), unit_(policy.setting_.unit),
        steps_back_(policy.confines_ && policy.setting_.selection.consistency != Consistency::ScUe) {
    keeps_terms = steps_back_;
  }

  bool may_compile(const ir::Block& block) override {
    return !policy_.confines_ || !unit_.holds(block.address);
  }
  void on_system_call() override { is_in_kernel_ = true; }
  void after_host() override { is_in_kernel_ = false; }

  const uint8_t* on_block(const ir::Block& block, Arrival /*arrival*/) override {
    is_in_kernel_ = false;
    if (!policy_.confines_ || !is_in_unit(block.address)) return nullptr;
    uint64_t& hash = machine_.state().components.edit<Trail>().hash;
    hash = mix(hash, block.address);
    if (seen_.insert(&block).second) policy_.spares_.note_block(block);
    block_ = &block;
    return may_step_back(block.address) ? marks_.of(block) : nullptr;
  }

  /// Soft constraints may keep an index from a part of its table, or from leaving it.
  void on_marked(unsigned place, const Interpreter& operands) override {
    constexpr unsigned most_tries = 32;
    const Value address = operands.value(block_->code[place].a);
    if (address.is_concrete() ||
        ++address_tries_[{machine_.pc(), is_injected(machine_.state())}] > most_tries)
      return;
    const Stride reach = machine_.solver().bounds(machine_.state().path, address);
    try_step_back(within(address, reach.first, reach.last), mix(way(), mix(reach.first, reach.last)));
  }

  void on_departure(const Departure& departure) override {
    if (departure.target.is_concrete() || !may_step_back(departure.instruction)) return;
    // A switch whose index is pinned.
    if (const Value target = machine_.simplify(departure.target); target.is_concrete())
      on_blocked({eq(departure.target, target), true, std::nullopt});
  }

  void on_forced(const Decision& decision) override {
    if (may_step_back(machine_.pc())) on_blocked(decision);
  }

  void on_fork(const Decision& decision, State& other) override {
    const uint64_t address = other.thread().pc;
    // How much input there is to read is no choice of the environment's.
    if (is_in_kernel_ || is_injection_choice(decision.condition)) return follow(decision, other);
    if (!policy_.is_influenced(decision.condition))
      return drop(other, "a branch that the chosen inputs do not influence went only one way",
                  "widen --influence");
    if (policy_.confines_ && !is_in_unit(address)) {
      if (steps_back_) note_soft(machine_, decision, other);
      return policy_.spares_.set_aside(other, address);
    }
    if ((has_soft(other) || !policy_.setting_.limited.empty()) && is_blocked(machine_, other))
      return has_soft(other) ? on_blocked(decision) : void();
    if (!policy_.passes_limits(address))
      return drop(other, "a place has forked as often as it may", "raise --fork-limit");
    follow(decision, other);
    if (!policy_.confines_ || !decision.jump) return;
    note_path(decision);
    if (!policy_.claim(key_of(decision, !decision.outcome)) && trail().is_repeat)
      policy_.spares_.set_aside(other, address);
  }

private:
  bool is_in_unit(uint64_t address) const {
    return unit_.holds(address) && !machine_.state().process().is_foreign;
  }
  bool may_step_back(uint64_t address) const {
    return steps_back_ && !is_in_kernel_ && is_in_unit(address) && has_soft(machine_.state());
  }

  Trail trail() const {
    const Trail* held = machine_.state().components.find<Trail>();
    return held ? *held : Trail();
  }

  /// A path with injections does not stand for a real one that goes the same way.
  uint64_t way() const { return trail().hash + is_injected(machine_.state()); }

  uint64_t key_of(const Decision& decision, bool outcome) const {
    return mix(way(), decision.jump ? (outcome ? decision.jump->taken : decision.jump->onward)
                                    : decision.condition.term()->hash + outcome);
  }

  void note_path(const Decision& decision) {
    if (policy_.claim(key_of(decision, decision.outcome))) policy_.spares_.note_path(decision.condition);
  }

  void follow(const Decision& decision, State& other) {
    note_hard(machine_.state(), decision.taken());
    note_hard(other, ~decision.taken());
  }

  void drop(State& other, const char* what, const char* advice) {
    if (!is_blocked(machine_, other)) report_gap(machine_, what, advice);
    other.unchecked = Value::truth(false);
  }

  /// For a path on which `held` is false.
  void try_step_back(Value held, uint64_t key) {
    if (held.is_concrete() || policy_.is_claimed(key) || !policy_.is_influenced(held)) return;
    if (std::unique_ptr<State> again = step_back(machine_, ~held);
        again && policy_.claim(key) && policy_.passes_limits(machine_.pc()))
      machine_.forks().insert(machine_.forks().begin(), std::move(again));
  }

  void on_blocked(const Decision& decision) {
    if (decision.condition.is_concrete()) return;
    note_path(decision);
    try_step_back(decision.taken(), key_of(decision, !decision.outcome));
    note_hard(machine_.state(), decision.taken());
  }

  ForkPolicy& policy_;
  Machine& machine_;
  const CodeRegion& unit_;
  const bool steps_back_;
  bool is_in_kernel_ = false;
  std::unordered_set<const ir::Block*> seen_;
  Marks marks_{{ir::Code::Load, ir::Code::Store}};
  const ir::Block* block_ = nullptr;
  std::map<std::pair<uint64_t, bool>, unsigned> address_tries_; ///< by instruction, for real paths apart
};

ForkPolicy::ForkPolicy(const Setting& setting, bool confines)
    : setting_(setting), confines_(confines), spares_(setting) {
  std::map<std::string, InputId> symbolic;
  const auto add = [&](InputId id, const auto& input) {
    if (input.is_symbolic()) symbolic[input_key(setting.launch, id)] = id;
  };
  for_each_input(setting.launch, add);
  for_each_numbers(setting.launch, add);
  for (const std::string& name : setting.selection.influences) {
    // A variable of --symbolic is an input for each of its fields.
    const auto is_meant = [&](const std::string& key) {
      const std::string variable = "memory:&" + name;
      return key == name || key == variable ||
             (key.starts_with(variable) &&
              std::string_view(".-[").find(key[variable.size()]) != std::string::npos);
    };
    const size_t before = influences_.size();
    std::vector<std::string> keys;
    for (const auto& [key, id] : symbolic) {
      if (is_meant(key)) influences_.push_back(id);
      keys.push_back(key);
    }
    if (influences_.size() == before)
      throw UserError("there is no symbolic input {}; --influence takes {}", escaped(name),
                      keys.empty() ? "none here" : escaped(fmt::to_string(fmt::join(keys, " or "))));
  }
}

std::unique_ptr<Monitor> ForkPolicy::make_monitor(Machine& machine) {
  return is_active() ? std::make_unique<Forks>(*this, machine) : nullptr;
}

bool ForkPolicy::is_influenced(Value condition) const {
  if (influences_.empty()) return true;
  return std::ranges::any_of(inputs_in(condition),
                             [&](InputId id) { return std::ranges::count(influences_, id) != 0; });
}

bool ForkPolicy::passes_limits(uint64_t address) {
  if (setting_.limited.empty()) return true;
  const std::lock_guard lock(mutex_);
  const uint64_t count = ++forks_[address];
  for (size_t i = 0; const ForkLimit& limit : setting_.selection.fork_limits)
    if ((setting_.limited[i++].holds(address) || limit.code.empty()) && count > limit.forks) return false;
  return true;
}

bool ForkPolicy::resumes(Machine& machine) {
  machine.state().components.edit<Trail>().is_repeat = true;
  return spares_.resumes(machine);
}

bool ForkPolicy::claim(uint64_t key) {
  const std::lock_guard lock(mutex_);
  return claimed_.insert(key).second;
}

bool ForkPolicy::is_claimed(uint64_t key) {
  const std::lock_guard lock(mutex_);
  return claimed_.contains(key);
}

std::vector<std::string> ForkPolicy::gaps() const {
  if (spares_.unfollowed() == 0) return {};
  return {fmt::format("{}{} forks outside the unit were not followed; {}",
                      spares_.has_met_unit() ? "" : "no path came to the unit, and ", spares_.unfollowed(),
                      setting_.selection.consistency == Consistency::ScUe ? "try --consistency sc-se"
                                                                          : "widen --unit to cover them")};
}

} // namespace clew
