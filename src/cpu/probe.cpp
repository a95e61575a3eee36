#include "cpu/probe.h"

#include <algorithm>

namespace clew {

Value run_probe(Machine& machine, uint32_t probe, Slot result) {
  const Arch& arch = machine.arch();
  std::vector<uint64_t> slots(arch.slots.size());
  std::ranges::transform(arch.slots, slots.begin(), &SlotInfo::initial);
  constexpr Slot operation = 0;
  slots[operation] = machine.concretize(machine.registers().get(operation));
  std::array<uint8_t, 32> code{};
  std::memcpy(code.data(), &probe, sizeof probe);
  const ir::Block& block = machine.setup().translator.translate({page_size, code, 1, slots});

  std::vector<Value> values(block.code.size());
  for (size_t place = 0; const ir::Instruction& at : block.code) {
    Value& value = values[place++];
    if (at.code == ir::Code::Put && at.detail == result) return values[at.a];
    if (at.code == ir::Code::Constant) value = {at.number(), at.width};
    if (at.code == ir::Code::Get)
      value = arch.flags.contains(at.detail) ? machine.registers().get(at.detail)
                                             : Value(slots[at.detail], at.width);
    if (at.is_operation())
      value = apply(at.operation(), values[at.a], at.arity > 1 ? values[at.b] : Value(),
                    at.arity > 2 ? values[at.c] : Value());
  }
  throw std::logic_error("the instruction that reads a flag was not lifted");
}

} // namespace clew
