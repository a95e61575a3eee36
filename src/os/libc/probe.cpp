#include "os/libc/probe.h"

#include "cpu/calling.h"
#include "os/guest_bytes.h"

namespace clew::libc {
namespace {

/// The area holds a stack, and above it the data. No guest can map the address to return to.
constexpr uint64_t area_size = 0x10000, data_size = 0x1000, return_address = 0x100;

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
  state_->next_interrupt = ~uint64_t{0};
  const uint64_t start =
      state_->memory().mappings().highest_gap(area_size, page_size, 1 << 30).value_or(page_size);
  state_->memory().map({start, start + area_size, Read | Write});
  stack_end_ = free_ = start + area_size - data_size;
  output_.clear();
  machine_.enter(*state_);
}

uint64_t Probe::place(std::string_view bytes) {
  GuestBytes(std::string(bytes)).store(machine_, free_);
  return std::exchange(free_, align_up(free_ + bytes.size() + 1, 16));
}

std::optional<uint64_t> Probe::call(uint64_t function, std::initializer_list<uint64_t> arguments,
                                    uint64_t patience) {
  const Arch& arch = machine_.arch();
  Registers& registers = state_->thread().registers;
  for (const Slot slot : arch.calls.scratch) registers.set(slot, 0);
  registers.set(arch.stack_pointer, stack_end_ - data_size);
  std::vector<Value> words;
  for (const uint64_t argument : arguments) words.push_back(machine_.word(argument));
  state_->ending.reset();
  begin_call(machine_, function, words, return_address);
  const bool has_returned =
      machine_.run(*state_, patience) == Pause::Ended && state_->ending->kind == Ending::Kind::Goal;
  const Value result = call_result(machine_, arch.word_bits);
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
