// The system instructions that the lifter leaves to the machine.
#include "os/machine/devices/board.h"

#include <bit>

namespace clew::pc {
namespace {

namespace slot = x86_slot;
using Kind = SystemRequest::Kind;

/// As an instruction of that width writes a register.
void put_register(Registers& registers, Slot slot, Value value) {
  const unsigned width = value.width();
  registers.set(slot, width >= 32 ? value : concat(extract(registers.get(slot), width, 64 - width), value));
}

void put_pair(Registers& registers, Value value) {
  registers.set(slot::ax, extract(value, 0, 32));
  registers.set(slot::dx, extract(value, 32, 32));
}

void put_word(Machine& machine, SystemRequest request, Value address, uint64_t number) {
  const Value value(number, request.width);
  if (request.target == SystemRequest::to_memory) return machine.store(address, value);
  put_register(machine.registers(), slot::general + request.target, value);
}

uint32_t low_half(Machine& machine, Slot slot) {
  return machine.concretize(resize(machine.registers().get(slot), 32));
}

void store_table(Machine& machine, bool is_idt, Value operand) {
  const Segment table =
      is_idt ? system_registers(machine.state()).idt : system_registers(machine.state()).gdt;
  const Value address = machine.word(machine.concretize(operand));
  machine.check_access(address.number(), 10, Write);
  machine.store(address, {table.limit, 16});
  machine.store(address + 2, {table.base, 64});
}

void load_table(Machine& machine, bool is_idt, Value address) {
  const Segment table{machine.concretize(machine.load(address + 2, 8)),
                      static_cast<uint32_t>(machine.concretize(machine.load(address, 2)))};
  SystemRegisters& system = machine.state().components.edit<Processor>().system;
  (is_idt ? system.idt : system.gdt) = table;
}

void inspect(Machine& machine, SystemRequest request, Value selector) {
  constexpr uint64_t zero_flag = 0x40;
  const auto what = static_cast<SystemRequest::Inspection>(request.which);
  const std::optional<uint32_t> found = inspect_segment(machine, what, machine.concretize(selector));
  const Value flags = settle_flags(machine, read_flags(machine));
  write_flags(machine.state(), found ? flags | zero_flag : flags & ~zero_flag);
  if (found && what <= SystemRequest::Limit) put_word(machine, request, {}, *found);
}

uint16_t checked_port(Machine& machine, Value given, unsigned width) {
  const uint16_t port = machine.concretize(resize(given, 16));
  check_port_access(machine, port, width / 8);
  return port;
}

/// One element. Returns whether the instruction is to run again.
bool move_string(const Pc& pc, Machine& machine, SystemRequest request, Value operand) {
  Registers& registers = machine.registers();
  const uint16_t port = checked_port(machine, registers.get(slot::dx), request.width);
  const bool repeats = request.which != 0, reads = request.kind == Kind::InString;
  if (repeats && machine.branch(eq(registers.get(slot::cx), 0))) return false;
  const unsigned size = request.width / 8;
  const Value address = machine.word(machine.concretize(operand));
  if (reads) {
    machine.check_access(address.number(), size, Write);
    machine.store(address, read_device(pc, machine, Space::Port, port, size));
  } else {
    write_device(pc, machine, Space::Port, port, machine.load(address, size));
  }
  const Slot pointer = reads ? slot::di : slot::si;
  registers.set(pointer, registers.get(pointer) + registers.get(slot::direction) * size);
  if (repeats) registers.set(slot::cx, registers.get(slot::cx) - 1);
  return repeats && !registers.get(slot::cx).is(0);
}

/// Devices see the pc at the instruction, as they do for memory.
void use_port(const Pc& pc, Machine& machine, SystemRequest request, Value operand) {
  Registers& registers = machine.registers();
  const uint64_t following = machine.pc();
  machine.jump(machine.arrival().from);
  if (request.kind == Kind::In)
    put_register(registers, slot::ax,
                 read_device(pc, machine, Space::Port, checked_port(machine, operand, request.width),
                             request.width / 8));
  else if (request.kind == Kind::Out)
    write_device(pc, machine, Space::Port, checked_port(machine, operand, request.width),
                 resize(registers.get(slot::ax), request.width));
  else if (move_string(pc, machine, request, operand))
    return;
  if (!machine.state().ending) machine.jump(following);
}

void serve(const Pc& pc, Machine& machine, SystemRequest request, Value operand) {
  constexpr uint64_t cr4_privileged_clock = 4;
  State& state = machine.state();
  Registers& registers = machine.registers();
  const SystemRegisters& system = system_registers(state);
  const uint8_t which = request.which;
  switch (request.kind) {
  case Kind::Unmask: return call_attention(state);
  case Kind::Halt: state.components.edit<Processor>().is_halted = true; return call_attention(state);
  case Kind::Identify: {
    const uint32_t leaf = low_half(machine, slot::ax);
    constexpr uint32_t topology = 0xb;
    const auto answer = identify(leaf, leaf == topology ? low_half(machine, slot::cx) : 0);
    for (unsigned i = 0; const Slot result : {slot::ax, slot::bx, slot::cx, slot::dx})
      registers.set(result, answer[i++]);
    return;
  }
  case Kind::ReadTimeStamp:
    if ((system.cr4 & cr4_privileged_clock) != 0 && privilege(state) != 0) throw Refusal{};
    return put_pair(registers, machine.word(read_time_stamp(pc, machine)));
  case Kind::ReadControl: return put_word(machine, request, {}, read_control(state, which));
  case Kind::WriteControl: return write_control(state, which, machine.concretize(operand));
  case Kind::ReadDebug: return put_word(machine, request, {}, read_debug(state, which));
  case Kind::WriteDebug: return write_debug(state, which, machine.concretize(operand));
  case Kind::ReadMsr: return put_pair(registers, read_msr(state, low_half(machine, slot::cx)));
  case Kind::WriteMsr:
    return write_msr(machine, low_half(machine, slot::cx),
                     concat(resize(registers.get(slot::dx), 32), resize(registers.get(slot::ax), 32)));
  case Kind::ReadStatusWord: return put_word(machine, request, operand, system.cr0);
  case Kind::ReadSelector:
    return put_word(machine, request, operand, (which != 0 ? system.tr : system.ldt).selector);
  case Kind::LoadSelector: return load_system_segment(machine, which != 0, machine.concretize(operand));
  case Kind::StoreTable: return store_table(machine, which != 0, operand);
  case Kind::LoadTable: return load_table(machine, which != 0, operand);
  case Kind::LoadSegment: return load_segment(machine, slot::es + which, machine.concretize(operand));
  case Kind::InspectSegment: return inspect(machine, request, operand);
  case Kind::InvalidatePage: return machine.memory().forget_route(machine.concretize(operand));
  case Kind::In:
  case Kind::Out:
  case Kind::InString:
  case Kind::OutString: return use_port(pc, machine, request, operand);
  case Kind::Interrupt: return deliver(machine, {Event::Kind::Software, which}, machine.arrival().from);
  case Kind::ReturnFromInterrupt: return return_from_interrupt(machine, request.width);
  case Kind::ReturnFromCall: return return_from_call(machine, request.width);
  case Kind::ReturnFar: return return_far(machine, request.width, operand.number());
  }
}

} // namespace

void serve_request(const Pc& pc, Machine& machine) {
  Registers& registers = machine.registers();
  const auto request =
      std::bit_cast<SystemRequest>(static_cast<uint32_t>(registers.get(slot::system_request).number()));
  const Value operand = registers.get(slot::system_operand);
  // A term that stayed there would keep blocks out of generated code.
  registers.set(slot::system_operand, 0);
  serve(pc, machine, request, operand);
}

} // namespace clew::pc
