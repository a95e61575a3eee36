#include "os/libc/probe.h"

#include "os/guest_bytes.h"

namespace clew::libc {
namespace {

/// No guest can map the lowest addresses, so they are free for a stack, for data and to return to.
constexpr uint64_t area_start = 0x1000, area_end = 0x10000, data_size = 0x1000, return_address = 0x100;

MachineSetup setup_for(const Machine& original, const HookTable& hooks, Observer* observer) {
  const MachineSetup& setup = original.setup();
  return {.translator = setup.translator,
          .kernel = setup.kernel,
          .stop = setup.stop,
          .hooks = &hooks,
          .observers = {observer},
          .jit = false};
}

} // namespace

Probe::Probe(Machine& original) : original_(original), machine_(setup_for(original, hooks_, this)) {
  hooks_.add({return_address, [](Machine& machine) { machine.end({Ending::Kind::Goal}); }});
  reset();
}

void Probe::reset() {
  state_ = std::make_unique<State>(original_.state());
  // Terms of the original's store may lie in memory and registers, and a probe must not work on them.
  {
    Relocator relocator(machine_.terms());
    state_->relocate(relocator);
  }
  state_->unchecked = Value::truth(true);
  state_->memory().map({area_start, area_end, Read | Write});
  free_ = area_end - data_size;
  output_.clear();
  machine_.enter(*state_);
}

uint64_t Probe::place(std::string_view bytes) {
  GuestBytes(std::string(bytes)).store(machine_, free_);
  return std::exchange(free_, align_up(free_ + bytes.size() + 1, 16));
}

std::optional<uint64_t> Probe::call(uint64_t function, std::initializer_list<uint64_t> arguments) {
  const Arch& arch = machine_.arch();
  Registers& registers = state_->thread().registers;
  for (const Slot slot : arch.calls.scratch) registers.set(slot, 0);
  uint64_t next = area_end - 2 * data_size - arch.word_bytes();
  registers.set(arch.stack_pointer, next);
  state_->memory().write(next, machine_.word(return_address));
  for (size_t i = 0; const uint64_t argument : arguments) {
    if (i < arch.calls.arguments.size())
      registers.set(arch.calls.arguments[i++], argument);
    else
      state_->memory().write(next += arch.word_bytes(), machine_.word(argument));
  }
  state_->ending.reset();
  state_->thread().pc = function;
  constexpr uint64_t patience = 20'000;
  const bool has_returned =
      machine_.run(*state_, patience) == Pause::Ended && state_->ending->kind == Ending::Kind::Goal;
  const Value result = state_->thread().registers.get(arch.calls.result);
  return has_returned && std::exchange(machine_.forks(), {}).empty() && result.is_concrete()
             ? std::optional(result.number())
             : std::nullopt;
}

std::string Probe::bytes(uint64_t address, size_t size) const {
  std::string text(size, '\0');
  state_->memory().read_bytes(address, {reinterpret_cast<uint8_t*>(text.data()), size});
  return text;
}

void Probe::on_output(Machine& /*machine*/, int /*stream*/, std::span<const Value> bytes, Value /*count*/) {
  for (const Value byte : bytes) output_ += static_cast<char>(byte.is_concrete() ? byte.number() : 0);
}

} // namespace clew::libc
