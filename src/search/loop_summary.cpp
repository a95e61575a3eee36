// One round of the loop is run with a new variable in each cell that changes. A part of a cell that comes out
// as itself plus a fixed step has a closed form; any other must be dead. The solver then proves that only one
// number of rounds fits the exit.
#include "search/loop_summary.h"

#include "search/cells.h"
#include "term/variable_ranges.h"
#include "term/walk.h"

#include <unordered_map>

namespace clew {
namespace {

constexpr uint64_t longest_round = 5000, conflicts_a_proof = 3000;
constexpr VariableId first_cell_variable = first_variable(VariableRange::LoopCell),
                     first_round_count = first_variable(VariableRange::LoopRounds);

constexpr uint8_t cell_size = 8;

Value number_in(Cell cell, const State& state, const Machine& machine) {
  return cell.is_register() ? cell.read(state) : machine.in_byte_order(cell.read(state));
}

void put_number(Cell cell, State& state, const Machine& machine, Value number) {
  cell.write(state, cell.is_register() ? number : machine.in_byte_order(number));
}

using Substitution = std::unordered_map<Term, Term>;

/// Adds what it finds to `substitution`.
Value substituted(Value value, Substitution& substitution) {
  if (value.is_concrete()) return value;
  walk(
      value.term(), [&](Term part) { return substitution.contains(part); },
      [&](Term part) {
        Term operands[3] = {};
        for (unsigned i = 0; i < part->arity; ++i) operands[i] = substitution[part->operands[i]];
        substitution[part] = part->arity == 0 ? part : part->store().rebuild(part, operands);
      });
  return substitution[value.term()];
}

bool has_cell_variable(Value value) {
  Substitution seen;
  substituted(value, seen);
  return std::ranges::any_of(seen, [](const auto& entry) {
    return entry.first->is_variable() && lies_in(entry.first->variable, VariableRange::LoopCell);
  });
}

/// The two ways on from a halt, or none.
States take_branch(const State& halted, Machine& machine) {
  auto state = std::make_unique<State>(halted);
  const Pause pause = machine.run(*state, 1);
  States ways = std::exchange(machine.forks(), {});
  if (pause != Pause::Forked || ways.size() != 1) return {};
  ways.push_back(std::move(state));
  return ways;
}

struct Round {
  std::unique_ptr<State> halted, next;
  Value stays; ///< the condition on which the one becomes the other
};

/// From just after the branch to there again, with no other fork and no effect outside registers and memory.
std::optional<Round> run_round(State& start, uint64_t branch, Machine& machine) {
  auto state = std::make_unique<State>(start);
  const Pause pause = machine.run(*state, longest_round);
  if (!std::exchange(machine.forks(), {}).empty() || pause != Pause::Budget ||
      awaited(*state).is_concrete() || state->thread().pc != branch)
    return std::nullopt;
  States ways = take_branch(*state, machine);
  if (ways.empty() || ways[0]->thread().pc == ways[1]->thread().pc) return std::nullopt;
  const bool fork_stays = ways[0]->thread().pc == start.thread().pc;
  const Value stays = fork_stays ? ways[0]->unchecked : ~ways[0]->unchecked;
  std::unique_ptr<State>& next = ways[fork_stays ? 0 : 1];
  if (!differ_only_in_cells(*next, start)) return std::nullopt;
  return Round{std::move(state), std::move(next), stays};
}

class Summariser {
public:
  explicit Summariser(Machine& machine) : machine_(machine) {}

  /// The state that leaves the loop after `start` has gone round at least once more.
  std::unique_ptr<State> run(State& start, uint64_t branch);
  bool is_complete = false;

private:
  struct Variable {
    Value symbol, first, next; ///< what stands in the cell, what it held, and what it holds a round later
  };
  struct Counter {
    unsigned width;
    uint64_t step; ///< up or down
  };

  Value closed_form(const Variable& variable, unsigned low, unsigned width, Value rounds);
  Substitution after(Value rounds);
  Value first_exit(Value stays, Value rounds) {
    Substitution now = after(rounds), before = after(rounds - 1);
    return ~substituted(stays, now) & (eq(rounds, 0) | substituted(stays, before));
  }
  bool is_impossible(PathCondition path, Value condition) {
    return machine_.solver().assume(path, condition, conflicts_a_proof) == Verdict::Unsat;
  }
  std::optional<Value> count_rounds(State& state, Value stays);

  Machine& machine_;
  std::vector<Variable> variables_;
  std::vector<Counter> counters_;
};

/// What has no closed form stays a part of the cell's variable.
Value Summariser::closed_form(const Variable& variable, unsigned low, unsigned width, Value rounds) {
  const Value symbol = extract(variable.symbol, low, width), first = extract(variable.first, low, width),
              next = extract(variable.next, low, width), step = next - symbol;
  if (next == first) return first;
  if (!has_cell_variable(step)) {
    if (step.is_concrete() && !step.is(0))
      counters_.push_back({width, std::min(step.number(), (-step).number())});
    return first + step * resize(rounds, width);
  }
  if (width <= 8 || width % 2 != 0) return symbol;
  return concat(closed_form(variable, low + width / 2, width / 2, rounds),
                closed_form(variable, low, width / 2, rounds));
}

Substitution Summariser::after(Value rounds) {
  counters_.clear();
  Substitution substitution;
  for (const Variable& variable : variables_)
    substitution[variable.symbol.term()] =
        closed_form(variable, 0, variable.symbol.width(), rounds).term_in(machine_.terms());
  return substitution;
}

/// Gives the state the condition that makes the result the number of the round that leaves.
std::optional<Value> Summariser::count_rounds(State& state, Value stays) {
  std::vector<Counter> counters = counters_;
  std::ranges::sort(counters, {}, [](Counter counter) { return std::pair(counter.width, counter.step); });
  constexpr size_t most_counters = 4;
  counters.resize(std::min(counters.size(), most_counters));
  std::optional<Value> found;
  for (const auto [width, step] : counters) {
    const auto unknown = [&, bits = width](uint64_t which) {
      const VariableId id = first_round_count + (which << 54 | uint64_t{bits - 1} << 48 | state.instructions);
      return resize(machine_.terms().variable(id, bits), 64);
    };
    const uint64_t most = low_mask(width) / step;
    const Value rounds = unknown(0), other = unknown(1),
                leaves = first_exit(stays, rounds) & ule(rounds, most);
    if (has_cell_variable(leaves) ||
        !is_impossible(state.path, leaves & first_exit(stays, other) & ult(other, rounds)))
      continue;
    // Every exit is covered if the last round always leaves, or if the rounds only repeat from there on.
    const Value any = machine_.terms().variable(first_round_count + (uint64_t{2} << 54), 64);
    Substitution last = after(Value(most, 64)), late = after(any), early = after(any & most);
    is_complete = (std::has_single_bit(most + 1) || most == ~uint64_t{0}) &&
                  is_impossible(state.path, substituted(stays, late) ^ substituted(stays, early));
    is_complete = is_complete || is_impossible(state.path, substituted(stays, last));
    state.unchecked = leaves;
    found = rounds;
    if (is_complete) break;
  }
  return found;
}

std::unique_ptr<State> Summariser::run(State& start, uint64_t branch) {
  const std::optional<Round> sample = run_round(start, branch, machine_);
  if (!sample) return nullptr;
  const std::vector<Cell> cells = differing_cells(start, *sample->next, machine_.arch(), cell_size);
  constexpr size_t most_cells = 32;
  if (cells.size() > most_cells) return nullptr;
  State general = start;
  for (const Cell& cell : cells) {
    const Value first = number_in(cell, start, machine_);
    const VariableId id = first_cell_variable + (uint64_t{first.width()} << 8 | variables_.size());
    variables_.push_back({machine_.terms().variable(id, first.width()), first, {}});
    put_number(cell, general, machine_, variables_.back().symbol);
  }
  std::optional<Round> round = run_round(general, branch, machine_);
  if (!round) return nullptr;
  for (const Cell& cell : differing_cells(general, *round->next, machine_.arch(), cell_size))
    if (std::ranges::count(cells, cell) == 0) return nullptr;
  for (size_t i = 0; i < cells.size(); ++i) variables_[i].next = number_in(cells[i], *round->next, machine_);

  after(Value(0, 64));
  State& leaving = *round->halted;
  const std::optional<Value> rounds = count_rounds(leaving, round->stays);
  if (!rounds) return nullptr;
  Substitution substitution = after(*rounds);
  for (const Cell& cell : differing_cells(start, leaving, machine_.arch(), cell_size)) {
    const Value value = substituted(number_in(cell, leaving, machine_), substitution);
    if (has_cell_variable(value)) return nullptr;
    put_number(cell, leaving, machine_, value);
  }
  Halt& halt = leaving.components.edit<Halt>();
  halt.condition = {};
  if (halt.jump) halt.jump->condition = substituted(halt.jump->condition, substitution);
  halt.has_skipped_rounds = true;
  return std::move(round->halted);
}

} // namespace

std::optional<LoopSummary> summarise_loop(const State& halted, Machine& machine) {
  // A timer or another thread would have to run in the rounds that are skipped.
  // So would whoever watches memory.
  if (halted.next_interrupt != ~uint64_t{0} || halted.memory().watch().end != 0 ||
      halted.processes.size() > 1 || !halted.unchecked.is(1))
    return std::nullopt;
  States ways = take_branch(halted, machine);
  for (std::unique_ptr<State>& way : ways) {
    Summariser summariser(machine);
    if (std::unique_ptr<State> leaving = summariser.run(*way, halted.thread().pc)) {
      way = std::move(leaving);
      return LoopSummary{std::move(ways), summariser.is_complete};
    }
  }
  return std::nullopt;
}

} // namespace clew
