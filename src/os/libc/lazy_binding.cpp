#include "os/libc/lazy_binding.h"

#include "cpu/merging.h"

#include <algorithm>

namespace clew::libc {
namespace {

/// A loader that calls the kernel does more than bind, such as reporting a missing symbol.
struct NoKernel final : Kernel {
  void system_call(Machine& machine, ir::Jump jump) override { trap(machine, jump); }
  void trap(Machine& machine, ir::Jump /*jump*/) override { machine.end({Ending::Kind::Unsupported}); }
  void fault(Machine& machine, MemoryFault /*fault*/) override { trap(machine, {}); }
  uint64_t ticks(Machine& machine) override {
    trap(machine, {});
    return 0;
  }
};

} // namespace

bool LazyBinding::is_entered(Machine& machine, Arrival arrival) {
  // The first entry of a PLT pushes the link map from the GOT, by address or from ebx, and then jumps.
  constexpr uint64_t push_size = 6, push_by_address = 0x35ff, push_from_ebx = 0xb3ff;
  const uint64_t push = arrival.from - push_size;
  if (machine.arch().id > ArchId::X86 || arrival.jump != ir::Jump::Plain ||
      machine.memory().accessible(push, push_size, Execute) < push_size)
    return false;
  const Value opcode = machine.memory().read(push, 2);
  return opcode.is(push_by_address) || opcode.is(push_from_ebx);
}

bool LazyBinding::is_lasting(uint64_t address) const {
  return std::ranges::any_of(modules_, [&](const Module& module) { return module.holds(address); });
}

/// Runs the real routine in a copy of the state. The hooks stay, since some wait for what an IFUNC chooses.
std::optional<LazyBinding::Binding> LazyBinding::try_binding(Machine& machine, uint64_t stack_pointer) const {
  constexpr uint64_t patience = 1'000'000;
  const Arch& arch = machine.arch();
  const MachineSetup& setup = machine.setup();
  NoKernel kernel;
  Machine trial({.translator = setup.translator,
                 .kernel = kernel,
                 .stop = setup.stop,
                 .hooks = setup.hooks,
                 .jit = false,
                 .terms = &machine.terms()});
  State copy = machine.state();
  copy.last_fork = {};
  copy.next_interrupt = ~uint64_t{0};
  while (!copy.thread().registers.get(arch.stack_pointer).is(stack_pointer + 2 * arch.word_bytes()))
    if (trial.run(copy, 1) != Pause::Budget || trial.stats().instructions > patience || setup.stop.raised())
      return std::nullopt;
  const uint64_t function = trial.pc();
  if (!is_lasting(function)) return std::nullopt;
  for (const uint64_t changed : differing_words(machine.memory(), copy.memory()))
    for (uint64_t slot = changed; slot < changed + 8 && is_lasting(slot); slot += arch.word_bytes())
      if (copy.memory().read(slot, arch.word_bytes()).is(function)) return Binding{slot, function};
  return std::nullopt;
}

void LazyBinding::run(Machine& machine) {
  const Arch& arch = machine.arch();
  const uint64_t word = arch.word_bytes();
  const Value top = machine.registers().get(arch.stack_pointer);
  if (machine.state().last_fork.address == 0 || top.is_symbolic() ||
      machine.memory().accessible(top.number(), 2 * word, Read) < 2 * word)
    return;
  const Value map = machine.memory().read(top.number(), word),
              relocation = machine.memory().read(top.number() + word, word);
  if (map.is_symbolic() || relocation.is_symbolic()) return;

  const Import import{map.number(), relocation.number()};
  std::unique_lock lock(mutex_);
  auto known = bindings_.find(import);
  if (known == bindings_.end()) {
    lock.unlock();
    const std::optional<Binding> tried = try_binding(machine, top.number());
    lock.lock();
    known = bindings_.emplace(import, tried).first;
  }
  lock.unlock();
  const std::optional<Binding> binding = known->second;
  if (!binding || machine.memory().accessible(binding->slot, word, Write) < word) return;
  machine.memory().write(binding->slot, machine.word(binding->function));
  machine.registers().set(arch.stack_pointer, top.number() + 2 * word);
  machine.jump(binding->function);
}

} // namespace clew::libc
