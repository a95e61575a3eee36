// The ways into the kernel and out of it.
#include "os/machine/processor.h"

#include <boost/container/static_vector.hpp>
#include <csignal>

namespace clew::pc {
namespace {

namespace slot = x86_slot;

constexpr uint64_t interrupt_bit = 1 << x86_flag::interrupt, io_privilege_bits = 3 << x86_flag::io_privilege;

/// Where a transfer leads.
struct Destination {
  Value pc;
  uint16_t code = 0, stack = 0;
  Value stack_pointer, flags;
};

void arrive(Machine& machine, const Destination& to) {
  Registers& registers = machine.registers();
  registers.set(slot::cs, to.code);
  registers.set(slot::ss, to.stack);
  registers.set(slot::sp, to.stack_pointer);
  write_flags(machine.state(), to.flags);
  Paging paging = *machine.memory().paging();
  paging.is_privileged = (to.code & 3) < 3;
  machine.memory().set_paging(paging);
  machine.jump(to.pc);
}

Descriptor code_segment(Machine& machine, uint16_t selector) {
  const std::optional<Descriptor> found = find_descriptor(machine, selector);
  if (!found || !found->is_code()) throw refusal_of(selector);
  return *found;
}

/// A handler's frame, and the state in which it starts.
struct Entry {
  Destination to;
  boost::container::static_vector<Value, 6> frame; ///< in the order of pushing
};

Entry prepare_entry(Machine& machine, const Event& event) {
  constexpr unsigned interrupt_gate = 14, trap_gate = 15, first_stack = 4, first_special_stack = 0x1c;
  const State& state = machine.state();
  const Segment idt = system_registers(state).idt, task = system_registers(state).tr;
  const unsigned level = privilege(state);
  const uint32_t gate_error = 8 * event.vector + 2;
  if (16U * event.vector + 15 > idt.limit) throw Refusal{general_protection, gate_error};
  const uint64_t gate_address = idt.base + uint64_t{16} * event.vector;
  const Descriptor gate{read_system(machine, gate_address, 8)};
  if (!gate.is_system() || gate.type() < interrupt_gate ||
      (event.kind == Event::Kind::Software && gate.privilege() < level))
    throw Refusal{general_protection, gate_error};
  if (!gate.is_present()) throw Refusal{absent_segment, gate_error};
  const uint64_t handler =
      (gate.bits & 0xffff) | gate.bits >> 48 << 16 | read_system(machine, gate_address + 8, 4) << 32;
  const auto selector = static_cast<uint16_t>(gate.bits >> 16);
  const Descriptor code = code_segment(machine, selector);
  if (code.privilege() > level || !code.is_long()) throw refusal_of(selector);
  if (!code.is_present()) throw refusal_of(selector, absent_segment);

  const Registers& registers = machine.registers();
  const unsigned new_level = code.is_conforming() ? level : code.privilege(), special = gate.bits >> 32 & 7;
  const unsigned in_task = special != 0 ? first_special_stack + 8 * special : first_stack + 8 * new_level;
  const bool switches = special != 0 || new_level < level;
  if (switches && in_task + 7 > task.limit) throw refusal_of(task.selector, invalid_task);
  const uint64_t top = align_down(switches ? read_system(machine, task.base + in_task, 8)
                                           : machine.concretize(registers.get(slot::sp)),
                                  16);
  const Value flags = settle_flags(machine, read_flags(machine));
  const uint64_t stack = machine.concretize(registers.get(slot::ss));
  Entry entry{.frame = {machine.word(stack), registers.get(slot::sp), flags,
                        resize(registers.get(slot::cs), 64), machine.word(machine.pc())}};
  if (event.error_code) entry.frame.push_back(machine.word(*event.error_code));
  const unsigned size = 8 * entry.frame.size();
  check_system_access(machine, top - 8, 8, Write);
  check_system_access(machine, top - size, size, Write);
  entry.to = {machine.word(handler), static_cast<uint16_t>((selector & ~3U) | new_level),
              static_cast<uint16_t>(switches ? new_level : stack), machine.word(top - size),
              flags & ~(1 << x86_flag::nested | (gate.type() == trap_gate ? 0 : interrupt_bit))};
  return entry;
}

bool is_contributory(const Event& event) {
  return event.kind == Event::Kind::Exception &&
         (event.vector == divide_error ||
          (event.vector >= invalid_task && event.vector <= general_protection));
}

/// What a return to that code may change of the flags.
Value returned_flags(Machine& machine, Value popped) {
  const unsigned level = privilege(machine.state());
  if (level == 0) return settle_flags(machine, popped);
  const Value now = settle_flags(machine, read_flags(machine));
  const bool may_mask = level <= machine.concretize(extract(now, x86_flag::io_privilege, 2));
  const uint64_t kept = io_privilege_bits | (may_mask ? 0 : interrupt_bit);
  return settle_flags(machine, (popped & ~kept) | (now & kept));
}

void check_return(Machine& machine, uint16_t selector) {
  const Descriptor code = code_segment(machine, selector);
  const unsigned level = selector & 3;
  if (level < privilege(machine.state()) ||
      (code.is_conforming() ? code.privilege() > level : code.privilege() != level))
    throw refusal_of(selector);
  if (!code.is_present()) throw refusal_of(selector, absent_segment);
  if (!code.is_long()) throw Unmodelled("32-bit code");
}

/// Code of less privilege does not keep the data segments that it could not have loaded.
void return_to(Machine& machine, const Destination& to) {
  const unsigned level = to.code & 3;
  boost::container::static_vector<Slot, 4> barred;
  if (level > privilege(machine.state()))
    for (const Slot segment : {slot::es, slot::ds, slot::fs, slot::gs})
      if (const auto found = find_descriptor(machine, machine.concretize(machine.registers().get(segment)));
          found && !found->is_conforming() && found->privilege() < level)
        barred.push_back(segment);
  for (const Slot segment : barred) machine.registers().set(segment, 0);
  arrive(machine, to);
}

Value stacked(Machine& machine, uint64_t offset, unsigned width) {
  return resize(machine.load(machine.registers().get(slot::sp) + offset, width / 8), 64);
}

uint16_t stacked_selector(Machine& machine, uint64_t offset, unsigned width) {
  return machine.concretize(resize(stacked(machine, offset, width), 16));
}

} // namespace

std::optional<Event> event_of(Machine& machine, MemoryFault fault, bool is_privileged) {
  constexpr uint32_t was_present = 1, by_write = 2, by_user = 4, by_reserved_bit = 8, by_fetch = 16;
  AddressSpace& memory = machine.memory();
  memory.forget_route(fault.address);
  const Route route = memory.route(fault.address);
  if (route.end == Route::End::NonCanonical) return Event{.vector = general_protection, .error_code = 0};
  if (route.end == Route::End::Symbolic) {
    const uint64_t entry = route.entries[route.depth - 1];
    memory.write(entry, machine.word(machine.concretize(memory.read(entry, 8))));
    return std::nullopt;
  }
  if (route.allows(fault.access, is_privileged)) {
    if (memory.mappings().find(route.frame)) return std::nullopt;
    throw Unmodelled("{} at the physical address {:#x}, which has no RAM",
                     fault.access == Execute ? "running code" : "this kind of access",
                     *memory.physical_address(fault.address));
  }
  const bool tells_fetch = memory.paging()->has_no_execute || memory.paging()->bars_user_code;
  return Event{.vector = page_fault,
               .error_code = (route.end == Route::End::Absent ? 0 : was_present) |
                             (fault.access == Write ? by_write : 0) | (is_privileged ? 0 : by_user) |
                             (route.end == Route::End::Malformed ? by_reserved_bit : 0) |
                             (fault.access == Execute && tells_fetch ? by_fetch : 0),
               .address = fault.address};
}

void deliver(Machine& machine, Event event, uint64_t instruction) {
  std::optional<uint64_t> faulted_at;
  Entry entry;
  for (;;) {
    const bool is_exception = event.kind == Event::Kind::Exception;
    if (is_exception && event.vector == page_fault) faulted_at = event.address;
    std::optional<Event> next;
    try {
      entry = prepare_entry(machine, event);
      break;
    } catch (const Refusal& refusal) {
      next = {.vector = refusal.vector, .error_code = refusal.error_code};
    } catch (const MemoryFault& fault) {
      next = event_of(machine, fault, true);
    }
    if (!next) continue;
    machine.jump(instruction);
    if (is_exception && event.vector == double_fault)
      return machine.end(
          {Ending::Kind::Crashed, Value(SIGSEGV, 32), "a triple fault, which resets the machine"});
    if (next->vector == page_fault) faulted_at = next->address;
    const bool is_double =
        (is_exception && event.vector == page_fault) || (is_contributory(event) && is_contributory(*next));
    event = is_double ? Event{.vector = double_fault, .error_code = 0} : *next;
  }
  if (faulted_at) write_control(machine.state(), 2, *faulted_at);
  uint64_t address = entry.to.stack_pointer.number() + 8 * entry.frame.size();
  for (const Value word : entry.frame) machine.memory().write(address -= 8, word);
  arrive(machine, entry.to);
}

/// The lifter has already saved the pc and the flags.
void enter_by_call(Machine& machine) {
  const SystemRegisters& system = system_registers(machine.state());
  if ((system.efer & 1) == 0) throw Unmodelled("a system call that the guest has not enabled");
  const auto code = static_cast<uint16_t>(system.star >> 32 & 0xfffc);
  const Registers& registers = machine.registers();
  arrive(machine, {machine.word(system.lstar), code, static_cast<uint16_t>(code + 8), registers.get(slot::sp),
                   settle_flags(machine, registers.get(slot::r11) & ~system.fmask)});
}

void return_from_call(Machine& machine, unsigned width) {
  const SystemRegisters& system = system_registers(machine.state());
  if ((system.efer & 1) == 0) throw Refusal{invalid_opcode, {}};
  if (width != 64) throw Unmodelled("32-bit code");
  const uint64_t first = system.star >> 48 | 3;
  const Registers& registers = machine.registers();
  arrive(machine,
         {registers.get(slot::cx), static_cast<uint16_t>(first + 16), static_cast<uint16_t>(first + 8),
          registers.get(slot::sp), settle_flags(machine, registers.get(slot::r11))});
}

void return_from_interrupt(Machine& machine, unsigned width) {
  if (width == 16) throw Unmodelled("a 16-bit iret");
  if (machine.branch(extract(machine.registers().get(slot::system_flags), x86_flag::nested, 1)))
    throw Refusal{};
  const uint64_t size = width / 8;
  const Destination to{stacked(machine, 0, width), stacked_selector(machine, size, width),
                       stacked_selector(machine, 4 * size, width), stacked(machine, 3 * size, width),
                       returned_flags(machine, stacked(machine, 2 * size, width))};
  check_return(machine, to.code);
  check_stack_segment(machine, to.stack, to.code & 3);
  return_to(machine, to);
}

void return_far(Machine& machine, unsigned width, uint64_t popped) {
  const uint64_t size = width / 8, past = 2 * size + popped;
  const Registers& registers = machine.registers();
  Destination to{stacked(machine, 0, width), stacked_selector(machine, size, width),
                 static_cast<uint16_t>(machine.concretize(registers.get(slot::ss))),
                 registers.get(slot::sp) + past, settle_flags(machine, read_flags(machine))};
  check_return(machine, to.code);
  if ((to.code & 3U) > privilege(machine.state())) {
    to.stack_pointer = stacked(machine, past, width) + popped;
    to.stack = stacked_selector(machine, past + size, width);
    check_stack_segment(machine, to.stack, to.code & 3);
  }
  return_to(machine, to);
}

} // namespace clew::pc
