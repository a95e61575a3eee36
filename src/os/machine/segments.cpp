#include "os/machine/processor.h"

namespace clew::pc {
namespace {

constexpr unsigned local_table = 2, free_task = 9, busy_task = 11, call_gate = 12, type_byte = 5;

/// Of the first `size` bytes of the selector's entry.
std::optional<uint64_t> address_of(const State& state, uint16_t selector, unsigned size = 8) {
  const Segment& table = (selector & 4) != 0 ? system_registers(state).ldt : system_registers(state).gdt;
  const unsigned offset = selector & ~7U;
  if (is_null(selector) || offset + size - 1 > table.limit) return std::nullopt;
  return table.base + offset;
}

void set_type_bits(Machine& machine, uint16_t selector, Descriptor descriptor, uint8_t bits) {
  if ((descriptor.type() & bits) != 0) return;
  const uint64_t address = *address_of(machine.state(), selector) + type_byte;
  check_system_access(machine, address, 1, Write);
  machine.memory().write(address, Value(descriptor.bits >> 8 * type_byte | bits, 8));
}

bool is_within_reach(const State& state, uint16_t selector, Descriptor descriptor) {
  return descriptor.is_conforming() || descriptor.privilege() >= std::max(privilege(state), selector & 3U);
}

} // namespace

uint32_t Descriptor::limit() const {
  const uint32_t units = (bits & 0xffff) | (bits >> 32 & 0xf0000);
  return (bits >> 55 & 1) != 0 ? units << page_bits | (page_size - 1) : units;
}

void check_system_access(Machine& machine, uint64_t address, unsigned size, Access access) {
  AddressSpace& memory = machine.memory();
  for (const uint64_t byte : {address, std::max(address, page_of(address + size - 1))})
    if (const Route route = memory.route(byte);
        !route.allows(access, true) || !memory.mappings().find(route.frame)) {
      // The TLB may remember the page as it was before it came to allow this.
      memory.forget_route(byte);
      if (!memory.route(byte).allows(access, true) || memory.accessible(byte, 1, 0) == 0)
        throw MemoryFault{byte, access};
    }
  memory.mark_used(address, size, access);
}

uint64_t read_system(Machine& machine, uint64_t address, unsigned size) {
  check_system_access(machine, address, size, Read);
  return machine.concretize(machine.memory().read(address, size));
}

std::optional<Descriptor> find_descriptor(Machine& machine, uint16_t selector) {
  const std::optional<uint64_t> address = address_of(machine.state(), selector);
  return address ? std::optional(Descriptor{read_system(machine, *address, 8)}) : std::nullopt;
}

void check_stack_segment(Machine& machine, uint16_t selector, unsigned level) {
  if (is_null(selector) && level < 3) return;
  const std::optional<Descriptor> found = find_descriptor(machine, selector);
  if (!found || !found->is_writable() || (selector & 3U) != level || found->privilege() != level)
    throw refusal_of(selector);
  if (!found->is_present()) throw refusal_of(selector, stack_fault);
  set_type_bits(machine, selector, *found, 1);
}

void load_segment(Machine& machine, Slot slot, uint16_t selector) {
  Registers& registers = machine.registers();
  uint64_t base = 0;
  if (slot == x86_slot::ss) {
    check_stack_segment(machine, selector, privilege(machine.state()));
    registers.set(x86_slot::interrupt_shadow, machine.pc());
  } else if (!is_null(selector)) {
    const std::optional<Descriptor> found = find_descriptor(machine, selector);
    if (!found || !found->is_readable() || !is_within_reach(machine.state(), selector, *found))
      throw refusal_of(selector);
    if (!found->is_present()) throw refusal_of(selector, absent_segment);
    set_type_bits(machine, selector, *found, 1);
    base = found->base();
  }
  registers.set(slot, selector);
  if (slot >= x86_slot::fs) registers.set(slot == x86_slot::fs ? x86_slot::fs_base : x86_slot::gs_base, base);
}

void load_system_segment(Machine& machine, bool is_task, uint16_t selector) {
  Segment loaded{.selector = selector};
  if (is_task || !is_null(selector)) {
    const std::optional<uint64_t> address = address_of(machine.state(), selector, 16);
    if (!address || (selector & 4) != 0) throw refusal_of(selector);
    const Descriptor found{read_system(machine, *address, 8)};
    if (!found.is_system() || found.type() != (is_task ? free_task : local_table)) throw refusal_of(selector);
    if (!found.is_present()) throw refusal_of(selector, absent_segment);
    loaded = {found.base() | read_system(machine, *address + 8, 4) << 32, found.limit(),
              static_cast<uint32_t>(found.bits >> 32), selector};
    if (is_task) set_type_bits(machine, selector, found, busy_task - free_task);
  }
  SystemRegisters& system = machine.state().components.edit<Processor>().system;
  (is_task ? system.tr : system.ldt) = loaded;
}

std::optional<uint32_t> inspect_segment(Machine& machine, SystemRequest::Inspection what, uint16_t selector) {
  const std::optional<Descriptor> found = find_descriptor(machine, selector);
  if (!found || !is_within_reach(machine.state(), selector, *found)) return std::nullopt;
  const unsigned type = found->type();
  const bool has_limit = !found->is_system() || type == local_table || type == free_task || type == busy_task;
  const auto result = [](bool succeeds, uint32_t number) {
    return succeeds ? std::optional(number) : std::nullopt;
  };
  switch (what) {
  case SystemRequest::Rights: return result(has_limit || type == call_gate, found->bits >> 32 & 0xf0ff00);
  case SystemRequest::Limit: return result(has_limit, found->limit());
  case SystemRequest::Readable: return result(found->is_readable(), 0);
  default: return result(found->is_writable(), 0);
  }
}

void check_port_access(Machine& machine, uint16_t port, unsigned size) {
  constexpr unsigned bitmap_pointer = 0x66;
  const unsigned level = privilege(machine.state());
  if (level == 0 ||
      level <=
          (machine.concretize(machine.registers().get(x86_slot::system_flags)) >> x86_flag::io_privilege & 3))
    return;
  const Segment task = system_registers(machine.state()).tr;
  if (task.limit < bitmap_pointer + 1) throw Refusal{};
  const uint64_t offset = read_system(machine, task.base + bitmap_pointer, 2) + port / 8;
  if (offset + 1 > task.limit ||
      (read_system(machine, task.base + offset, 2) >> port % 8 & low_mask(size)) != 0)
    throw Refusal{};
}

} // namespace clew::pc
