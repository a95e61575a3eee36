#include "analysis/invert/workbench.h"

#include "cpu/calling.h"

namespace clew {

Workbench::Workbench(Engine& shared, Launch concrete, const Goals& goals, uint64_t budget,
                     uint64_t least_block)
    : engine(shared), launch(std::move(concrete)), rig(engine, launch), goals_(goals, launch, rig),
      budget_(budget), least_block_(least_block), machine(setup()) {}

MachineSetup Workbench::setup() {
  MachineSetup made = rig.machine_setup({&goals_});
  made.bus = this;
  made.jit = false;
  return made;
}

void Workbench::watch(Tap* tap, std::vector<AddressRange> ranges) {
  tap_ = tap;
  ranges_ = std::move(ranges);
}

Value Workbench::claims(Value address) const {
  if (address.is_concrete()) {
    const uint64_t page = page_of(address.number());
    return Value::truth(std::ranges::any_of(ranges_, [&](const AddressRange& range) {
      return page < range.end() && page + page_size + sizeof(uint64_t) > range.start;
    }));
  }
  // A claim makes the address concrete, which suits a cursor or a length, but not the index of a table.
  const Term variable = address.term()->sole_variable;
  const uint64_t place = machine.state().path.model().evaluate(address);
  return Value::truth(
      (variable && variable->width() > 8) ||
      std::ranges::any_of(ranges_, [&](const AddressRange& range) { return range.holds(place); }));
}

Value Workbench::load(Machine& /*machine*/, uint64_t address, unsigned size) {
  machine.check_access(address, size, Read);
  if (tap_) tap_->on_load(address, size);
  return machine.memory().read(address, size);
}

void Workbench::store(Machine& /*machine*/, uint64_t address, Value value) {
  machine.check_access(address, value.width() / 8, Write);
  machine.memory().write(address, tap_ ? tap_->on_store(address, value) : value);
}

void Workbench::on_fork(State& /*state*/, State& other, Value /*condition*/) {
  if (tap_) tap_->on_fork(other);
}

bool Workbench::step(State& state, std::string_view text) {
  const Arch& arch = machine.arch();
  const auto top = [&] { return state.thread().registers.get(arch.stack_pointer).number(); };
  const uint64_t before = top();
  machine.run(state, 1);
  constexpr uint64_t largest_frame = 1 << 20;
  if (state.ending || top() <= before || top() - before > largest_frame) return false;
  const uint64_t start = before - arch.calls.red_zone;
  frame_.resize(state.memory().accessible(start, top() - start, Write));
  const std::span bytes(reinterpret_cast<uint8_t*>(frame_.data()), frame_.size());
  const bool has_text =
      !text.empty() && state.memory().read_bytes(start, bytes) != 0 && frame_.find(text) != frame_.npos;
  std::ranges::fill(bytes, 0);
  state.memory().write_bytes(start, bytes);
  return has_text;
}

bool Workbench::is_at_goal() {
  goals_.judge_ending(machine);
  State& state = machine.state();
  return state.ending->kind == Ending::Kind::Goal && machine.run(state, 1) == Pause::Ended;
}

void Workbench::enlarge_allocations(const State& state) {
  const uint64_t size = std::exchange(least_block_, 0);
  if (size == 0) return;
  constexpr std::pair<std::string_view, unsigned> allocators[] = {
      {"malloc", 0}, {"calloc", 0}, {"realloc", 1}};
  for (const Module& module : engine.platform->modules(state))
    for (const auto& [name, argument] : allocators)
      for (const Symbol& symbol : module.image->symbols_named(name))
        if (symbol.kind == Symbol::Kind::Function)
          rig.hooks.add({module.bias + symbol.entry,
                         [size, index = argument, has_factor = name == "calloc"](Machine& called) {
                           const CallFrame frame(called);
                           const Value asked =
                               frame.argument(index) * (has_factor ? frame.argument(1) : called.word(1));
                           if (asked.is_concrete() && asked.number() > size) return;
                           frame.set_argument(index, called.word(size));
                           if (has_factor) frame.set_argument(1, called.word(1));
                         },
                         true});
}

} // namespace clew
