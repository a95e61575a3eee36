#include "analysis/select/selectors.h"

#include "analysis/select/injections.h"
#include "analysis/select/soft_constraints.h"
#include "analysis/select/variables.h"
#include "base/error.h"
#include "base/text.h"
#include "loader/text_file.h"

#include <fmt/core.h>
#include <map>

namespace clew {
namespace {

/// The state's component: how often it has left a copy on each edge, by the edge's hash.
struct ForcedEdges {
  std::map<uint64_t, uint8_t> counts;
  auto fields() { return std::tie(counts); }
};

class EdgeForcer final : public Monitor {
public:
  EdgeForcer(const Setting& setting, Machine& machine) : setting_(setting), machine_(machine) {}

  bool may_compile(const ir::Block& block) override { return !setting_.unit.holds(block.address); }

  const uint8_t* on_block(const ir::Block& block, Arrival /*arrival*/) override {
    targets_.reset();
    has_both_ways_ = false;
    if (!setting_.unit.holds(block.address) || !setting_.rig.staging.since_start(machine_.state()) ||
        machine_.state().process().is_foreign)
      return nullptr;
    // A loop that was forced past its end may have no other.
    constexpr uint64_t longest_run = 20'000'000;
    if (const auto forced = injections_of(machine_.state());
        !forced.empty() && !setting_.selection.recipes &&
        machine_.state().instructions - forced.back()->instructions > longest_run) {
      report_gap(machine_, "a path was ended that ran on long after an injection");
      machine_.end({Ending::Kind::Avoided, {}, "it runs on after an injection"});
    }
    for (unsigned place = 0, start = 0; place < block.code.size(); ++place) {
      const ir::Instruction& at = block.code[place];
      if (at.code == ir::Code::Mark) start = at.detail;
      if (at.code != ir::Code::ExitIf || at.jump() != ir::Jump::Plain) continue;
      // An instruction that repeats itself is no branch.
      if (const auto onward = plain_continuation(block, place);
          onward && *onward != block.address + start && block.code[at.b].number() != block.address + start)
        targets_ = {block.code[at.b].number(), *onward};
    }
    return nullptr;
  }

  void on_fork(const Decision& decision, State& other) override {
    if (!targets_ || !decision.jump) return;
    // The fork starts past the branch.
    count_occasion(other, mix(targets_->first, targets_->second));
    // What the solver cannot settle quickly is forced too.
    if (!is_blocked(machine_, other) && other.unchecked.is(1)) has_both_ways_ = true;
  }

  void on_departure(const Departure& departure) override {
    constexpr uint8_t most_copies = 4;
    const auto targets = std::exchange(targets_, {});
    if (!targets || departure.jump != ir::Jump::Plain ||
        departure.target.is(targets->first) == departure.target.is(targets->second))
      return;
    const uint64_t target = departure.target.is(targets->first) ? targets->second : targets->first,
                   edge = mix(departure.instruction, target);
    State& state = machine_.state();
    const Occasion occasion = count_occasion(state, mix(targets->first, targets->second));
    if (setting_.selection.recipes) {
      if (!recipe_for(setting_.selection, occasion)) return;
      note_forced(state, departure.instruction, target, occasion);
      // The machine moves the pc after this, and takes a pending jump before it runs anything there.
      state.thread().pending_jump = machine_.word(target);
      return;
    }
    if (has_both_ways_) return;
    uint8_t& copies = state.components.edit<ForcedEdges>().counts[edge];
    if (copies == most_copies || is_start_up(departure.instruction)) return;
    ++copies;
    auto copy = std::make_unique<State>(state);
    copy->components.edit<ForcedEdges>().counts[edge] = most_copies;
    copy->thread().pc = target;
    copy->last_fork = {departure.instruction, state.instructions, target == targets->first};
    note_forced(*copy, departure.instruction, target, occasion);
    machine_.forks().insert(machine_.forks().begin(), std::move(copy));
  }

private:
  /// What the compiler adds to every program only crashes when it is forced.
  bool is_start_up(uint64_t address) const {
    constexpr std::array<std::string_view, 4> names = {"_init", "register_tm_clones", "deregister_tm_clones",
                                                       "__do_global_dtors_aux"};
    return std::ranges::count(
               names, setting_.rig.engine.places.function_of(setting_.locate(machine_, address))) != 0;
  }

  void note_forced(State& state, uint64_t branch, uint64_t target, Occasion occasion) const {
    note_injection(state, {.name = "branch",
                           .before = "a branch is forced to " +
                                     setting_.rig.engine.places.describe(setting_.locate(machine_, target)),
                           .pc = branch,
                           .occasion = occasion});
  }

  const Setting& setting_;
  Machine& machine_;
  std::optional<std::pair<uint64_t, uint64_t>> targets_; ///< of the branch that ends the running block
  bool has_both_ways_ = false;                           ///< whether real paths take both
};

/// The state's component, from the start on.
struct Touch {
  struct Object {
    uint64_t start = 0, size = 0;
    auto fields() { return std::tie(start, size); }
  };
  std::vector<Object> objects;
  Value has_touched;
  auto fields() { return std::tie(objects, has_touched); }
};

class TouchWatch final : public Monitor {
public:
  TouchWatch(const Setting& setting, Machine& machine) : setting_(setting), machine_(machine) {}

  bool may_compile(const ir::Block& /*block*/) override { return false; }

  const uint8_t* on_block(const ir::Block& block, Arrival /*arrival*/) override {
    State& state = machine_.state();
    if (!setting_.is_loaded || state.process().is_foreign || !setting_.rig.staging.since_start(state))
      return nullptr;
    if (!state.components.find<Touch>()) {
      Touch touch;
      for (const std::string& name : setting_.selection.touched) touch.objects.push_back(object_named(name));
      state.components.edit<Touch>() = std::move(touch);
    }
    block_ = &block;
    return state.components.find<Touch>()->has_touched.is(1) ? nullptr : marks_.of(block);
  }

  void on_marked(unsigned place, const Interpreter& operands) override {
    const ir::Instruction& at = block_->code[place];
    on_host_write(operands.value(at.a), machine_.word(at.width / 8));
  }

  void on_host_write(Value given, Value size) override {
    const Touch* touch = machine_.state().components.find<Touch>();
    if (!touch) return;
    const Value address = resize(given, 64), count = resize(size, 64);
    Value touches = touch->has_touched;
    for (const Touch::Object& object : touch->objects)
      touches = touches | (ne(count, 0) & (ult(address - object.start, object.size) |
                                           ult(Value(object.start, 64) - address, count)));
    if (touches != touch->has_touched) machine_.state().components.edit<Touch>().has_touched = touches;
  }

private:
  /// "PLACE+SIZE", a symbol or a variable.
  Touch::Object object_named(const std::string& name) const {
    const Engine& engine = setting_.rig.engine;
    if (const size_t plus = name.rfind('+'); plus != std::string::npos) {
      const std::optional<uint64_t> size = number_in(name.substr(plus + 1), 10);
      if (size.value_or(0) == 0)
        throw UserError("--touch takes NAME or PLACE+SIZE, not \"{}\"", escaped(name));
      return {engine.places.find_data(name.substr(0, plus), machine_), *size};
    }
    for (const Module& module : engine.platform->modules(machine_.state()))
      for (const Symbol& symbol : module.image->symbols_named(name))
        if (symbol.kind == Symbol::Kind::Object && symbol.size != 0)
          return {module.bias + symbol.address, symbol.size};
    const AddressRange found = find_variable(*engine.platform, machine_, name);
    return {found.start, found.size};
  }

  const Setting& setting_;
  Machine& machine_;
  StepMarks marks_{{ir::Code::Load, ir::Code::Store}};
  const ir::Block* block_ = nullptr;
};

/// The thread's component.
struct Rounds {
  struct Seen {
    uint64_t signature = 0, count = 0;
    auto fields() { return std::tie(signature, count); }
  };
  uint64_t last_block = 0;
  uint64_t memory = 0; ///< a hash of how the numbers in memory differ from those at first
  std::vector<Seen> recent;
  auto fields() { return std::tie(last_block, memory, recent); }
};

/// A loop polls if it comes round with the same numbers in registers and memory. Symbols do not count, since
/// each round may read new ones.
class PollingKiller final : public Monitor {
public:
  PollingKiller(const Setting& setting, Machine& machine) : setting_(setting), machine_(machine) {}

  bool may_compile(const ir::Block& block) override { return !setting_.own.holds(block.address); }

  const uint8_t* on_block(const ir::Block& block, Arrival /*arrival*/) override {
    if (!setting_.own.holds(block.address) || machine_.state().process().is_foreign) return nullptr;
    block_ = &block;
    Rounds& rounds = machine_.state().thread().components.edit<Rounds>();
    if (std::exchange(rounds.last_block, block.address) >= block.address &&
        count_round(rounds) > setting_.selection.polling_rounds) {
      report_gap(machine_, "a path was ended in a loop that seems to poll", "raise --kill-polling");
      machine_.end({Ending::Kind::Avoided, {}, "it polls"});
    }
    return marks_.of(block);
  }

  void on_marked(unsigned place, const Interpreter& operands) override {
    const ir::Instruction& at = block_->code[place];
    const Value address = operands.value(at.a), top = machine_.registers().get(machine_.arch().stack_pointer);
    const unsigned size = at.width / 8;
    // What is pushed lands on what libraries have left there.
    if (address.is_symbolic() || address == top - size ||
        machine_.memory().accessible(address.number(), size, Write) < size)
      return;
    const auto hash = [&](Value value) {
      return mix(address.number(), value.is_concrete() ? value.number() : 0);
    };
    machine_.state().thread().components.edit<Rounds>().memory ^=
        hash(machine_.memory().read(address.number(), size)) ^ hash(operands.value(at.b));
  }

private:
  uint64_t count_round(Rounds& rounds) const {
    constexpr size_t remembered = 8;
    uint64_t signature = mix(rounds.memory, rounds.last_block);
    const Registers& registers = machine_.registers();
    for (size_t slot = 0; slot < machine_.arch().slots.size(); ++slot)
      if (const Value value = registers.get(slot);
          value.is_concrete() && !machine_.arch().flags.contains(slot))
        signature = mix(signature, value.number());
    const auto seen = std::ranges::find(rounds.recent, signature, &Rounds::Seen::signature);
    if (seen != rounds.recent.end()) return ++seen->count;
    if (rounds.recent.size() == remembered) rounds.recent.erase(rounds.recent.begin());
    rounds.recent.push_back({signature, 1});
    return 1;
  }

  const Setting& setting_;
  Machine& machine_;
  StepMarks marks_{{ir::Code::Store}};
  const ir::Block* block_ = nullptr;
};

} // namespace

const uint8_t* StepMarks::of(const ir::Block& block) {
  if (codes_.empty()) return nullptr;
  std::vector<uint8_t>& marks = known_[&block];
  for (size_t place = marks.size(); place < block.code.size(); ++place)
    marks.push_back(std::ranges::count(codes_, block.code[place].code));
  return marks.data();
}

std::unique_ptr<Monitor> make_edge_forcer(const Setting& setting, Machine& machine) {
  return setting.selection.consistency == Consistency::RcCc ? std::make_unique<EdgeForcer>(setting, machine)
                                                            : nullptr;
}

std::unique_ptr<Monitor> make_touch_watch(const Setting& setting, Machine& machine) {
  return setting.selection.touched.empty() ? nullptr : std::make_unique<TouchWatch>(setting, machine);
}

bool limit_to_touching(Machine& machine) {
  const Touch* touch = machine.state().components.find<Touch>();
  if (!touch || touch->has_touched.is_concrete()) return touch && touch->has_touched.is(1);
  return machine.solver().assume(machine.state().path, touch->has_touched) == Verdict::Sat;
}

std::unique_ptr<Monitor> make_polling_killer(const Setting& setting, Machine& machine) {
  return setting.selection.polling_rounds == 0 ? nullptr : std::make_unique<PollingKiller>(setting, machine);
}

} // namespace clew
