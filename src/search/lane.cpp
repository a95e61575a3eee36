#include "search/lane.h"

namespace clew {

void for_each_local(Machine& machine, const std::function<void(uint64_t, uint64_t)>& visit) {
  const auto offer = [&](uint64_t cell, Value value) {
    if (value.is_symbolic() && value.term()->sole_variable) value = machine.simplify(value);
    if (value.is_concrete() && !value.is(0)) visit(cell, value.number());
  };
  const Arch& arch = machine.arch();
  for (size_t slot = 0; slot < arch.slots.size(); ++slot)
    if (!arch.flags.contains(slot)) offer(slot, machine.registers().get(slot));
  const Value top = machine.registers().get(arch.stack_pointer);
  if (top.is_symbolic()) return;
  constexpr uint64_t frame_size = 256, half = 4;
  const uint64_t size = machine.memory().accessible(top.number(), frame_size, Read);
  for (uint64_t offset = 0; offset + half <= size; offset += half)
    if (machine.memory().concrete_prefix(top.number() + offset, half) == half)
      offer(top.number() + offset, machine.memory().read(top.number() + offset, half));
}

} // namespace clew
