// Runs a path on each input that leads to it, one by one. That is the way through a cipher or a hash whose
// key earlier checks have narrowed down: compiled code tries thousands of keys before its terms would be
// built.
#include "search/lane.h"
#include "solver/path_listing.h"
#include "term/variables.h"
#include "term/walk.h"

#include <unordered_map>

namespace clew {
namespace {

class Enumerating final : public Lane {
public:
  Enumerating(std::unique_ptr<State> start, Machine& machine, std::span<const Term> also)
      : machine_(machine) {
    if (machine.solver().assume(start->path, std::exchange(start->unchecked, Value::truth(true))) !=
        Verdict::Sat)
      return;
    std::vector<Term> terms(also.begin(), also.end());
    for (const Constraint* constraint : constraints_of(start->path)) terms.push_back(constraint->term);
    for (const Term variable : variables_of(terms))
      variables_.emplace_back(variable->variable, variable->width());
    std::ranges::sort(variables_);
    start->unpack();
    find_decided(*start);
    open_.push_back({std::move(start), 0});
  }

  std::unique_ptr<State> take() override {
    if (!running_.empty()) {
      std::unique_ptr<State> state = std::move(running_.back());
      running_.pop_back();
      return state;
    }
    if (open_.empty()) return nullptr;
    Open open = std::move(open_.back());
    open_.pop_back();
    for (; open.pinned < variables_.size(); ++open.pinned) pin(*open.state, open.pinned);
    ++tried_;
    settle(*open.state);
    return std::move(open.state);
  }

  void add(std::unique_ptr<State> state, Machine& /*machine*/) override {
    if (state->postponements == 0) running_.push_back(std::move(state));
  }

  std::vector<State*> states() const override {
    std::vector<State*> all;
    all.reserve(size());
    for (const Open& open : open_) all.push_back(open.state.get());
    for (const auto& state : running_) all.push_back(state.get());
    return all;
  }
  size_t size() const override { return open_.size() + running_.size(); }
  bool runs_on_numbers() const override { return true; }
  bool is_productive() const override {
    constexpr uint64_t patience = 1 << 18;
    return tried_ < patience;
  }

private:
  struct Open {
    std::unique_ptr<State> state;
    size_t pinned; ///< how many of the variables
  };

  /// To what the model gives. The other values wait.
  void pin(State& state, size_t index) {
    constexpr uint64_t conflicts = 2000;
    const Value variable = machine_.terms().variable(variables_[index].first, variables_[index].second),
                is_as_in_model = eq(variable, state.path.model().evaluate(variable));
    if (PathCondition rest = state.path;
        machine_.solver().assume(rest, ~is_as_in_model, conflicts) == Verdict::Sat) {
      open_.push_back({std::make_unique<State>(state), index});
      open_.back().state->path = std::move(rest);
    }
    machine_.solver().assume(state.path, is_as_in_model);
  }

  /// Lists the registers and bytes whose variables will all be pinned.
  void find_decided(State& state) {
    std::unordered_map<Term, bool> decided;
    const auto is_decided = [&](Value value) {
      if (value.is_concrete()) return false;
      walk(
          value.term(), [&](Term part) { return decided.contains(part); },
          [&](Term part) {
            decided[part] =
                part->is_variable()
                    ? std::ranges::binary_search(variables_, std::pair(part->variable, part->width()))
                    : std::ranges::all_of(part->children(), [&](Term child) { return decided[child]; });
          });
      return decided[value.term()];
    };
    const Registers& registers = state.thread().registers;
    registers.symbolic().for_each([&](Slot slot) {
      if (is_decided(registers.get(slot))) decided_slots_.push_back(slot);
    });
    const AddressSpace& memory = state.memory();
    memory.for_each_symbolic([&](uint64_t at) {
      if (is_decided(memory.read(at, 1))) decided_bytes_.push_back(at);
      return true;
    });
  }

  /// Turns those into numbers, which compiled code needs.
  void settle(State& state) const {
    const Model& model = state.path.model();
    Registers& registers = state.thread().registers;
    for (const Slot slot : decided_slots_) registers.set(slot, model.evaluate(registers.get(slot)));
    AddressSpace& memory = state.memory();
    const MemoryWatch watch = memory.watch();
    for (const uint64_t address : decided_bytes_)
      memory.write(address, Value(model.evaluate(memory.read(address, 1)), 8));
    memory.set_watch(watch);
  }

  Machine& machine_;
  std::vector<std::pair<VariableId, unsigned>> variables_; ///< with their widths
  std::vector<Slot> decided_slots_;
  std::vector<uint64_t> decided_bytes_;
  std::vector<Open> open_;
  States running_;
  uint64_t tried_ = 0;
};

} // namespace

std::unique_ptr<Lane> make_enumerating_lane(std::unique_ptr<State> start, Machine& machine) {
  return std::make_unique<Enumerating>(std::move(start), machine, std::span<const Term>());
}

std::unique_ptr<Lane> make_small_input_lane(const State& start, Machine& machine) {
  constexpr unsigned most_bits = 24, most_cells = 64;
  std::vector<Term> held;
  const Registers& registers = start.thread().registers;
  registers.symbolic().for_each([&](Slot slot) { held.push_back(registers.get(slot).term()); });
  start.memory().for_each_symbolic([&](uint64_t at) {
    if (const Value byte = start.memory().read(at, 1); byte.is_symbolic()) held.push_back(byte.term());
    return held.size() <= most_cells;
  });
  unsigned bits = 0;
  for (const Term variable : variables_of(held)) bits += variable->width();
  if (bits == 0 || bits > most_bits || held.size() > most_cells) return nullptr;
  return std::make_unique<Enumerating>(std::make_unique<State>(start), machine, held);
}

} // namespace clew
