#include "cpu/calling.h"

namespace clew {
namespace {

/// From two words, in the order that they would have in memory.
Value joined(const Arch& arch, Value first, Value second) {
  return arch.big_endian ? concat(first, second) : concat(second, first);
}

} // namespace

Value CallFrame::stack_place(unsigned index) const {
  const Arch& arch = machine_.arch();
  return machine_.registers().get(arch.stack_pointer) +
         (convention_.first_stack_argument + (index - convention_.arguments.size()) * arch.word_bytes());
}

Value CallFrame::argument(unsigned index) const {
  return machine_.simplify(index < convention_.arguments.size()
                               ? machine_.registers().get(convention_.arguments[index])
                               : machine_.load(stack_place(index), machine_.arch().word_bytes()));
}

Value CallFrame::wide_argument(unsigned& index) const {
  if (machine_.arch().word_bits == 64) return argument(index++);
  if (convention_.aligns_pairs) index += index % 2;
  index += 2;
  return joined(machine_.arch(), argument(index - 2), argument(index - 1));
}

void CallFrame::set_argument(unsigned index, Value value) const {
  if (index < convention_.arguments.size())
    machine_.registers().set(convention_.arguments[index], value);
  else
    machine_.store(stack_place(index), value);
}

Value CallFrame::return_address() const {
  const Registers& registers = machine_.registers();
  return machine_.simplify(convention_.link ? registers.get(*convention_.link)
                                            : machine_.load(registers.get(machine_.arch().stack_pointer),
                                                            machine_.arch().word_bytes()));
}

void CallFrame::finish(Value result) const {
  const Arch& arch = machine_.arch();
  Registers& registers = machine_.registers();
  machine_.jump(return_address());
  if (!convention_.link)
    registers.set(arch.stack_pointer, registers.get(arch.stack_pointer) + arch.word_bytes());
  if (result.width() > arch.word_bits) {
    registers.set(convention_.second_result, extract(result, arch.big_endian ? 0 : 32, 32));
    result = extract(result, arch.big_endian ? 32 : 0, 32);
  }
  const bool extends = convention_.extends_integers && result.width() == 32;
  registers.set(convention_.result, extends ? resize_signed(result, 64) : result);
}

void begin_call(Machine& machine, uint64_t function, std::span<const Value> arguments,
                uint64_t return_address) {
  const Arch& arch = machine.arch();
  const CallingConvention& convention = arch.calls;
  Registers& registers = machine.registers();
  const uint64_t used = machine.concretize(registers.get(arch.stack_pointer)) - convention.red_zone;
  uint64_t frame =
      align_down(used - convention.first_stack_argument - arguments.size() * arch.word_bytes(), 16);
  if (convention.link)
    registers.set(*convention.link, return_address);
  else
    machine.store(machine.word(frame -= arch.word_bytes()), machine.word(return_address));
  registers.set(arch.stack_pointer, frame);
  for (unsigned i = 0; i < arguments.size(); ++i) CallFrame(machine).set_argument(i, arguments[i]);
  if (convention.own_address) registers.set(*convention.own_address, function);
  machine.jump(function);
}

Value call_result(Machine& machine, unsigned width) {
  const Arch& arch = machine.arch();
  const Value first = machine.registers().get(arch.calls.result);
  return width <= arch.word_bits ? resize(first, width)
                                 : joined(arch, first, machine.registers().get(arch.calls.second_result));
}

} // namespace clew
