#include "analysis/select/boundary.h"

#include "analysis/runtime_code.h"
#include "analysis/select/contracts.h"
#include "base/text.h"
#include "cpu/calling.h"
#include "os/linux/abi/abi.h"
#include "os/linux/system.h"
#include "term/variable_ranges.h"

#include <fmt/core.h>

namespace clew {
namespace {

/// A call by the unit.
struct OpenCall {
  uint64_t return_address = 0, stack_pointer = 0;
  uint64_t caller = 0, callee = 0;
  uint64_t instructions = 0;
  bool has_left = false;       ///< the unit
  uint64_t argument_bits = 0;  ///< the `variable_bits` of its arguments
  std::optional<Value> result; ///< of a contract; the call then only fetches the address of errno
  int error = 0;
  auto fields() {
    return std::tie(return_address, stack_pointer, caller, callee, instructions, has_left, argument_bits,
                    result, error);
  }
};

/// The thread's component.
struct OpenCalls {
  std::vector<OpenCall> calls;
  auto fields() { return std::tie(calls); }
};

uint64_t top_of_stack(Machine& machine) {
  return machine.state().path.model().evaluate(machine.registers().get(machine.arch().stack_pointer));
}

/// 0 if it is not known.
uint64_t return_address_of(Machine& machine) {
  const Value top = machine.registers().get(machine.arch().stack_pointer);
  if (top.is_symbolic() || machine.memory().accessible(top.number(), 8, Read) < 8) return 0;
  const Value address = CallFrame(machine).return_address();
  return address.is_concrete() ? address.number() : 0;
}

/// In place of those that a long jump has left.
OpenCall& open_call(Machine& machine, uint64_t return_address) {
  const uint64_t top = top_of_stack(machine);
  std::vector<OpenCall>& calls = machine.state().thread().components.edit<OpenCalls>().calls;
  while (!calls.empty() && calls.back().stack_pointer <= top) calls.pop_back();
  return calls.emplace_back(OpenCall{return_address, top});
}

/// Forks for the injection with that number, from 1. A hook that starts afresh gets the same answer.
bool chooses(Machine& machine, uint64_t number) {
  const uint64_t visit = mix(machine.state().instructions, machine.pc()) & low_mask(56);
  return machine.branch(
      eq(Value(machine.terms().variable(first_variable(VariableRange::InjectedChoice) | visit, 8)), number));
}

/// Every count below a small one, and else the lowest, half and all but one.
std::vector<uint64_t> shorter_counts(Value asked) {
  constexpr uint64_t small = 16, lowest = 4;
  if (asked.is_symbolic()) return {1};
  const uint64_t count = asked.number();
  std::vector<uint64_t> counts;
  for (uint64_t one = 1; one < count && (count <= small || one <= lowest); ++one) counts.push_back(one);
  if (count > small) counts.insert(counts.end(), {count / 2, count - 1});
  return counts;
}

void shorten(Machine& machine, const CallContract& contract, uint64_t count, Injected injected) {
  const CallFrame frame(machine);
  const Value asked = frame.argument(contract.argument), less = machine.word(count);
  frame.set_argument(contract.argument, ite(ult(less, asked), less, asked));
  injected.before = fmt::format("{} is short: it does at most {} of ", injected.name, count);
  injected.number = asked;
  injected.count = count;
  note_injection(machine.state(), std::move(injected));
}

/// As x86's thunks do. They have no result, and must keep the other registers.
bool only_fetches_pc(Machine& machine, const OpenCall& call) {
  return !machine.arch().calls.link && machine.state().instructions - call.instructions == 2 &&
         std::ranges::count(machine.registers().words(), call.return_address) != 0;
}

/// The unit sees only a number of what a black box has computed from its arguments.
void fix_result(Machine& machine, const OpenCall& call) {
  const Slot slot = machine.arch().calls.result;
  const Value result = machine.registers().get(slot);
  if (result.is_concrete() || (result.term()->variable_bits & call.argument_bits) == 0) return;
  const uint64_t number = machine.state().path.model().evaluate(result);
  if (machine.solver().decide(machine.state().path, eq(result, number)) != true)
    report_gap(machine, "under sc-ue, what the environment computes from symbols keeps one value",
               "try --consistency sc-se");
  machine.assume(eq(result, number));
  machine.registers().set(slot, number);
}

} // namespace

bool is_injection_choice(Value condition) {
  const Term variable = condition.term()->sole_variable;
  return variable && lies_in(variable->variable, VariableRange::InjectedChoice);
}

/// Notes the unit's calls, and whether they lead out of it, which a stub or a tail call may do later.
class UnitBoundary::Calls final : public Monitor {
public:
  Calls(UnitBoundary& boundary, Machine& machine) : boundary_(boundary), machine_(machine) {}

  bool may_compile(const ir::Block& block) override { return !boundary_.setting_.unit.holds(block.address); }

  void on_departure(const Departure& departure) override {
    const CodeRegion& unit = boundary_.setting_.unit;
    if (!unit.holds(departure.instruction) || machine_.state().process().is_foreign) return;
    const uint64_t target = machine_.state().path.model().evaluate(departure.target);
    if (const uint64_t back = departure.jump == ir::Jump::Call ? return_address_of(machine_) : 0) {
      OpenCall& call = open_call(machine_, back);
      call.caller = departure.instruction;
      call.instructions = machine_.state().instructions;
      call.argument_bits = argument_bits();
      boundary_.await_return(back);
    }
    const OpenCalls* open = machine_.state().thread().components.find<OpenCalls>();
    if (departure.jump > ir::Jump::Call || unit.holds(target) || !open || open->calls.empty()) return;
    OpenCall& call = machine_.state().thread().components.edit<OpenCalls>().calls.back();
    call.has_left = true;
    call.callee = target;
  }

private:
  uint64_t argument_bits() const {
    const Arch& arch = machine_.arch();
    uint64_t bits = 0;
    const auto add = [&](Value value) { bits |= value.is_symbolic() ? value.term()->variable_bits : 0; };
    for (const Slot slot : arch.calls.arguments) add(machine_.registers().get(slot));
    constexpr unsigned on_stack = 4;
    const uint64_t first = top_of_stack(machine_) + arch.calls.first_stack_argument, word = arch.word_bytes();
    if (arch.calls.arguments.empty() &&
        machine_.memory().accessible(first, on_stack * word, Read) == on_stack * word)
      for (unsigned i = 0; i < on_stack; ++i) add(machine_.memory().read(first + i * word, word));
    return bits;
  }

  UnitBoundary& boundary_;
  Machine& machine_;
};

UnitBoundary::UnitBoundary(const Setting& setting) : setting_(setting) {
  const Selection& selection = setting.selection;
  if (selection.consistency < Consistency::Lc) return;
  for (const CallContract& contract : selection.contracts) given_[contract.function].push_back(contract);
  for (const CallContract& contract : built_in_contracts())
    if (selection.has_built_in_contracts && !given_.contains(contract.function))
      built_in_[contract.function].push_back(contract);
  for (const auto& entry : given_)
    setting.rig.places.add(entry.first, PlaceWatch::Role::Skip,
                           [this, &entry](Machine& machine) { at_entry(machine, entry.second); });
}

void UnitBoundary::hook_libraries(Machine& machine, std::span<const Module> modules) {
  if (setting_.selection.consistency < Consistency::Lc) return;
  // A function may have several names.
  for (const auto& [name, outcomes] : given_)
    for (const Module& module : modules)
      for (const Symbol& symbol : module.image->symbols_named(name))
        entries_.insert(module.bias + symbol.entry);
  for (const Module& module : modules) {
    for (const Symbol& symbol : module.image->symbols_named("__errno_location"))
      errno_function_ = module.bias + symbol.pointer;
    if (modules.size() > 1 && !is_runtime(module)) continue;
    for (const auto& entry : built_in_)
      for_function(setting_.rig.resolvers, module, entry.first, [this, &entry](uint64_t function) {
        const std::lock_guard lock(mutex_);
        if (!setting_.own.holds(function) && entries_.insert(function).second)
          setting_.rig.hooks.add(
              {function, [this, &entry](Machine& called) { at_entry(called, entry.second); }, true});
      });
  }
  if (!built_in_.empty() && modules.size() == 1 && modules[0].image->stripped() &&
      setting_.rig.engine.platform->system())
    report_gap(machine, "the built-in contracts do not apply to a program that is both static and stripped",
               "give contracts by address");
}

std::unique_ptr<Monitor> UnitBoundary::make_monitor(Machine& machine) {
  const Consistency model = setting_.selection.consistency;
  return model == Consistency::ScUe || model == Consistency::RcOc ? std::make_unique<Calls>(*this, machine)
                                                                  : nullptr;
}

bool UnitBoundary::has_injections_left(const State& state) const {
  const auto done = injections_of(state);
  // A later hook at the same place may fork, and this one then runs again.
  return (done.empty() || done.back()->instructions != state.instructions) &&
         std::ranges::count_if(done, [](const auto& one) { return one->is_by_contract; }) <
             setting_.selection.most_injections;
}

void UnitBoundary::at_entry(Machine& machine, const Outcomes& outcomes) {
  const uint64_t back = return_address_of(machine), caller = machine.arch().code_address(back) - 1;
  if (back == 0 || !setting_.unit.holds(caller) || !setting_.rig.staging.since_start(machine.state())) return;
  const Occasion occasion = count_occasion_once(machine.state(), mix(caller, machine.pc()));
  if (!has_injections_left(machine.state())) return;
  const auto injection = [&](uint64_t index) {
    return Injected{.name = escaped(outcomes[index].function),
                    .pc = caller,
                    .is_by_contract = true,
                    .occasion = occasion,
                    .contract = index};
  };
  if (setting_.selection.recipes) {
    const Recipe* recipe = recipe_for(setting_.selection, occasion);
    if (!recipe || recipe->contract >= outcomes.size()) return;
    const CallContract& contract = outcomes[recipe->contract];
    return contract.kind == CallContract::Kind::Returns
               ? give_result(machine, contract, machine.word(recipe->number), injection(recipe->contract))
               : shorten(machine, contract, recipe->number, injection(recipe->contract));
  }
  for (uint64_t index = 0, number = 0; index < outcomes.size(); ++index) {
    const CallContract& contract = outcomes[index];
    if (contract.kind == CallContract::Kind::Returns) {
      if (chooses(machine, ++number))
        return give_result(machine, contract, injected_number(machine, contract.low, contract.high),
                           injection(index));
      continue;
    }
    for (const uint64_t count : shorter_counts(CallFrame(machine).argument(contract.argument)))
      if (chooses(machine, ++number)) return shorten(machine, contract, count, injection(index));
  }
}

void UnitBoundary::give_result(Machine& machine, const CallContract& contract, Value result,
                               Injected injected) {
  injected.before = injected.name + " returns ";
  if (contract.error != 0) injected.after = fmt::format(", with {}", error_name(contract.error));
  injected.number = result;
  note_injection(machine.state(), std::move(injected));
  const System* system = setting_.rig.engine.platform->system();
  const uint64_t back = return_address_of(machine);
  OpenCall& call = open_call(machine, back);
  if (contract.error == 0 || errno_function_ == 0 || !system) return CallFrame(machine).finish(result);
  call.result = result;
  call.error = system->abi->errors.to_guest(contract.error);
  await_return(back);
  if (const std::optional<Slot> own = machine.arch().calls.own_address)
    machine.registers().set(*own, errno_function_);
  machine.jump(errno_function_);
}

void UnitBoundary::await_return(uint64_t address) {
  const std::lock_guard lock(mutex_);
  if (returns_.insert(address).second)
    setting_.rig.hooks.add({address, [this](Machine& machine) { at_return(machine); }});
}

void UnitBoundary::at_return(Machine& machine) {
  const OpenCalls* open = machine.state().thread().components.find<OpenCalls>();
  if (!open) return;
  const uint64_t top = top_of_stack(machine);
  const auto found = std::ranges::find_if(open->calls, [&](const OpenCall& one) {
    return one.return_address == machine.pc() && one.stack_pointer <= top;
  });
  if (found == open->calls.end()) return;
  const OpenCall call = *found;
  const size_t index = found - open->calls.begin();
  const Slot slot = machine.arch().calls.result;
  const Value real = machine.registers().get(slot);
  const uint64_t sample = machine.state().path.model().evaluate(real);
  const bool is_free =
      call.has_left && setting_.selection.consistency == Consistency::RcOc && !only_fetches_pc(machine, call);
  // A pointer that could be anything would reach every object, so it is only made null.
  const bool is_pointer =
      real.is_concrete() && sample >= page_size && machine.memory().mappings().find(sample);
  const Occasion occasion = is_free ? count_occasion_once(machine.state(), machine.pc()) : Occasion();
  const bool is_replay = setting_.selection.recipes.has_value();
  const bool is_null =
      is_free && is_pointer && !is_replay && has_injections_left(machine.state()) && chooses(machine, 1);
  machine.state().thread().components.edit<OpenCalls>().calls.resize(index);

  if (call.result) {
    machine.store(real, Value(call.error, 32));
    return machine.registers().set(slot, *call.result);
  }
  if (call.has_left && setting_.selection.consistency == Consistency::ScUe) return fix_result(machine, call);
  const Recipe* recipe = recipe_for(setting_.selection, occasion);
  if (!is_free || (is_replay ? !recipe : is_pointer && !is_null)) return;
  const Value result = recipe    ? Value(recipe->number, real.width())
                       : is_null ? machine.word(0)
                                 : injected_symbol(machine, real.width());
  if (result.is_symbolic()) {
    // The real result goes first, unless a step back has asked for another.
    PathCondition trial = machine.state().path;
    if (machine.solver().assume(trial, eq(result, sample)) == Verdict::Sat)
      machine.state().path.edit_model() = trial.model();
  }
  const Location callee = setting_.locate(machine, call.callee);
  std::string name = setting_.rig.engine.places.name_of(callee);
  if (name.empty() || name.find('+') != std::string::npos) name = "the call";
  note_injection(machine.state(), {.name = name,
                                   .before = name + " returns ",
                                   .pc = call.caller,
                                   .number = result,
                                   .real = is_null ? std::nullopt : std::optional(real),
                                   .is_by_contract = is_null,
                                   .occasion = occasion});
  machine.registers().set(slot, result);
}

} // namespace clew
