#include "analysis/select/fork_policy.h"

#include "analysis/select/boundary.h"
#include "analysis/select/injections.h"
#include "analysis/select/soft_constraints.h"
#include "analysis/select/trail.h"
#include "base/error.h"
#include "base/text.h"
#include "os/input/inputs.h"
#include "term/variables.h"

#include <fmt/format.h>

namespace clew {
namespace {

/// A path with injections does not stand for a real one that goes the same way.
uint64_t way_of(const State& state) { return trail_of(state).hash + is_injected(state); }

/// What one machine knows of a block of the unit.
struct Watched {
  explicit Watched(const ir::Block& block) : values(block.code.size()) {
    for (const ir::Instruction& at : block.code) {
      accesses.push_back(at.code == ir::Code::Load || at.code == ir::Code::Store);
      all.push_back(accesses.back() != 0 || at.code == ir::Code::Get ||
                    (at.code == ir::Code::Put && block.code[at.a].code != ir::Code::Constant));
    }
  }

  std::vector<uint8_t> accesses, all;        ///< marks
  std::vector<std::vector<uint64_t>> values; ///< the first few that each instruction has moved
  uint64_t runs = 0;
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
    Trail& trail = machine_.state().components.edit<Trail>();
    trail.hash = mix(trail.hash, block.address);
    trail.has_left = false;
    if (edges_.insert(mix(std::exchange(trail.last_block, block.address), block.address)).second)
      trail.is_pioneer = true;
    const auto [known, is_new] = watched_[is_injected(machine_.state())].try_emplace(&block, block);
    if (is_new) spares().note_block(block);
    if (!may_step_back(block.address) && !trail.is_repeat) return nullptr;
    block_ = &block;
    running_ = &known->second;
    // The first runs show what is usual.
    constexpr uint64_t usual = 64;
    return (trail.is_repeat || ++running_->runs <= usual ? running_->all : running_->accesses).data();
  }

  void on_marked(unsigned place, const Interpreter& operands) override {
    const ir::Instruction& at = block_->code[place];
    if (at.code == ir::Code::Get) return note_value(place, machine_.registers().get(at.detail));
    at.code == ir::Code::Put ? note_value(place, operands.value(at.a)) : free_address(operands.value(at.a));
  }

  void on_departure(const Departure& departure) override {
    if (departure.target.is_concrete()) {
      if (departure.jump == ir::Jump::Return && policy_.confines_ && is_in_unit(departure.instruction) &&
          !unit_.holds(departure.target.number()))
        leave_unit();
    } else if (may_step_back(departure.instruction)) {
      // A switch whose index is pinned.
      if (const Value target = machine_.simplify(departure.target); target.is_concrete())
        on_blocked({eq(departure.target, target), true, std::nullopt});
    }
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
      return spares().on_fork(machine_, decision, other);
    }
    if ((has_soft(other) || !policy_.setting_.limited.empty()) && is_blocked(machine_, other))
      return has_soft(other) ? on_blocked(decision) : void();
    if (!policy_.passes_limits(address))
      return drop(other, "a place has forked as often as it may", "raise --fork-limit");
    follow(decision, other);
    if (!policy_.confines_ || !decision.jump) return;
    note_path(decision);
    const bool is_new = policy_.claim(key_of(decision, !decision.outcome));
    if (!trail_of(other).is_repeat) return;
    is_new ? spares().note_path(other) : spares().set_aside(other);
  }

private:
  bool is_in_unit(uint64_t address) const {
    return unit_.holds(address) && !machine_.state().process().is_foreign;
  }
  bool may_step_back(uint64_t address) const {
    return steps_back_ && !is_in_kernel_ && is_in_unit(address) && has_soft(machine_.state());
  }

  Spares& spares() const { return policy_.spares_of(machine_.state()); }
  uint64_t way() const { return way_of(machine_.state()); }

  /// The rest of the path is less urgent, so the strategy is to choose again.
  void leave_unit() {
    State& state = machine_.state();
    Trail& trail = state.components.edit<Trail>();
    trail.has_left = true;
    if (state.last_fork.instructions <= trail.paused_at) return;
    trail.paused_at = state.instructions;
    // Any fork pauses the machine, and one that is impossible is then dropped.
    machine_.forks().emplace_back(std::make_unique<State>(state))->unchecked = Value::truth(false);
  }

  /// A number that the unit has not had shows that the environment's forks matter to it.
  void note_value(unsigned place, Value value) {
    constexpr size_t most_values = 32;
    std::vector<uint64_t>& values = running_->values[place];
    const uint64_t number = value.is_concrete() ? value.number() : value.term()->hash;
    if (std::ranges::count(values, number) != 0) return;
    values.push_back(number);
    running_->all[place] = values.size() < most_values;
    spares().note_progress();
  }

  /// Soft constraints may keep an index from a part of its table, or from leaving it.
  void free_address(Value address) {
    constexpr unsigned most_tries = 32;
    if (address.is_concrete() || !may_step_back(machine_.pc()) ||
        ++address_tries_[{machine_.pc(), is_injected(machine_.state())}] > most_tries)
      return;
    const Stride reach = machine_.solver().bounds(machine_.state().path, address);
    try_step_back(within(address, reach.first, reach.last), mix(way(), mix(reach.first, reach.last)));
  }

  uint64_t key_of(const Decision& decision, bool outcome) const {
    return mix(way(), decision.jump ? (outcome ? decision.jump->taken : decision.jump->onward)
                                    : decision.condition.term()->hash + outcome);
  }

  void note_path(const Decision& decision) {
    if (policy_.claim(key_of(decision, decision.outcome))) spares().note_path(machine_.state());
  }

  void follow(const Decision& decision, State& other) {
    note_hard(machine_.state(), decision.taken());
    note_hard(other, ~decision.taken());
  }

  void drop(State& other, const char* what, const char* advice) {
    if (!is_blocked(machine_, other)) report_gap(machine_, what, advice);
    other.unchecked = Value::truth(false);
  }

  /// For a path on which `held` is false. It may not get there, so it leaves the key to one that does.
  void try_step_back(Value held, uint64_t key) {
    if (held.is_concrete() || policy_.is_claimed(key) || policy_.is_claimed(~key) ||
        !policy_.is_influenced(held))
      return;
    if (std::unique_ptr<State> again = step_back(machine_, ~held);
        again && policy_.claim(~key) && policy_.passes_limits(machine_.pc())) {
      spares().note_path(*again);
      // On its way back it is not behind the unit, even if it has been there before.
      again->components.edit<Trail>().has_left = false;
      machine_.forks().insert(machine_.forks().begin(), std::move(again));
    }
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
  std::unordered_set<uint64_t> edges_;
  std::array<std::unordered_map<const ir::Block*, Watched>, 2> watched_; ///< for real paths apart
  Watched* running_ = nullptr;
  const ir::Block* block_ = nullptr;
  std::map<std::pair<uint64_t, bool>, unsigned> address_tries_; ///< by instruction, for real paths apart
};

ForkPolicy::ForkPolicy(const Setting& setting, bool confines)
    : setting_(setting), confines_(confines), real_spares_(setting), injected_spares_(setting) {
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

Spares& ForkPolicy::spares_of(const State& state) {
  return is_injected(state) ? injected_spares_ : real_spares_;
}

bool ForkPolicy::is_influenced(Value condition) const {
  if (influences_.empty()) return true;
  return condition.is_symbolic() &&
         std::ranges::any_of(variables_of(std::array{condition.term()}), [&](Term variable) {
           const auto place = offset_of(variable);
           return place && std::ranges::count(influences_, place->id) != 0;
         });
}

bool ForkPolicy::passes_limits(uint64_t address) {
  if (setting_.limited.empty()) return true;
  const std::lock_guard lock(mutex_);
  const uint64_t count = ++forks_[address];
  for (size_t i = 0; const ForkLimit& limit : setting_.selection.fork_limits)
    if ((setting_.limited[i++].holds(address) || limit.code.empty()) && count > limit.forks) return false;
  return true;
}

void ForkPolicy::on_end(State& state) {
  if (!confines_) return;
  if (claim(way_of(state)))
    spares_of(state).note_path(state);
  else if (trail_of(state).is_repeat)
    spares_of(state).note_repeat(state);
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
  if (unfollowed() == 0) return {};
  return {fmt::format("{}{} forks outside the unit were not followed; {}",
                      real_spares_.has_met_unit() ? "" : "no path came to the unit, and ", unfollowed(),
                      setting_.selection.consistency == Consistency::ScUe ? "try --consistency sc-se"
                                                                          : "widen --unit to cover them")};
}

} // namespace clew
