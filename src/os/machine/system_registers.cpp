#include "cpu/probe.h"
#include "os/machine/devices/board.h"

#include <algorithm>

namespace clew::pc {
namespace {

namespace slot = x86_slot;

constexpr uint64_t bit(unsigned place) { return uint64_t{1} << place; }
constexpr uint64_t cr0_protected = bit(0), cr0_lazy_floats = bit(2) | bit(3), cr0_fixed = bit(4),
                   cr0_write_protect = bit(16), cr0_paging = bit(31);
constexpr uint64_t cr4_debug = bit(3), cr4_wide_tables = bit(5), cr4_global = bit(7), cr4_smep = bit(20);
constexpr uint64_t cr4_known = low_mask(11) | cr4_smep;
constexpr uint64_t efer_long = bit(8), efer_active = bit(10), efer_no_execute = bit(11);
constexpr uint64_t efer_writable = bit(0) | efer_long | efer_no_execute | bit(12);

constexpr std::pair<unsigned, const char*> cr4_features[] = {
    {12, "five-level paging"}, {18, "XSAVE"}, {21, "SMAP"},           {17, "PCID"},
    {16, "FSGSBASE"},          {11, "UMIP"},  {22, "protection keys"}};

enum Msr : uint32_t {
  time_stamp = 0x10,
  apic_base = 0x1b,
  check_capabilities = 0x179,
  check_status = 0x17a,
  debug_control = 0x1d9,
  first_bank = 0x400,
  extended_features = 0xc0000080,
};
constexpr unsigned bank_count = 10;

constexpr std::pair<uint32_t, uint64_t SystemRegisters::*> plain_msrs[] = {
    {0x174, &SystemRegisters::sysenter_cs},  {0x175, &SystemRegisters::sysenter_esp},
    {0x176, &SystemRegisters::sysenter_eip}, {0x277, &SystemRegisters::pat},
    {0xc0000081, &SystemRegisters::star},    {0xc0000082, &SystemRegisters::lstar},
    {0xc0000083, &SystemRegisters::cstar},   {0xc0000084, &SystemRegisters::fmask},
    {0xc0000103, &SystemRegisters::tsc_aux}};

std::optional<Slot> slot_of_msr(uint32_t number) {
  constexpr Slot bases[] = {slot::fs_base, slot::gs_base, slot::kernel_gs_base};
  const uint32_t index = number - 0xc0000100;
  return index < std::size(bases) ? std::optional(bases[index]) : std::nullopt;
}

/// No machine check ever happens, and no branch is recorded.
bool is_always_zero(uint32_t number) {
  return number == check_status || number == debug_control ||
         (number - first_bank < 4 * bank_count && number % 4 != 0);
}

template <class Change>
void change_modes(State& state, Change&& change) {
  SystemRegisters system = system_registers(state);
  change(system);
  check_modes(system);
  state.components.edit<Processor>().system = system;
  update_paging(state);
}

unsigned debug_index(const State& state, unsigned number) {
  if (number != 4 && number != 5) return number;
  if ((system_registers(state).cr4 & cr4_debug) != 0) throw Refusal{invalid_opcode, {}};
  return number + 2;
}

} // namespace

Value read_flags(Machine& machine) {
  constexpr uint32_t system_call = 0x050f;
  const Registers& registers = machine.registers();
  const auto at = [&](Value value, unsigned place) { return resize(value, 64) << place; };
  return run_probe(machine, system_call, slot::r11) | at(registers.get(slot::system_flags), 0) |
         at(registers.get(slot::interrupt_flag), x86_flag::interrupt) |
         at(extract(registers.get(slot::direction), 63, 1), x86_flag::direction) |
         at(registers.get(slot::id_flag), x86_flag::id);
}

Value settle_flags(Machine& machine, Value flags) {
  constexpr uint64_t controls = x86_flag::system | bit(x86_flag::trap) | bit(x86_flag::interrupt) |
                                bit(x86_flag::direction) | bit(x86_flag::id);
  if (flags.is_symbolic()) flags = (flags & x86_flag::status) | machine.concretize(flags & controls);
  if (extract(flags, x86_flag::trap, 1).is(1)) throw Unmodelled("single-stepping");
  return flags;
}

void write_flags(State& state, Value flags) {
  Registers& registers = state.thread().registers;
  const uint64_t known = flags.is_concrete() ? flags.number() : state.path.model().evaluate(flags);
  for (const Slot unused : {slot::cc_op, slot::cc_dep2, slot::cc_ndep}) registers.set(unused, 0);
  registers.set(slot::cc_dep1, flags & x86_flag::status);
  registers.set(slot::direction, (known & bit(x86_flag::direction)) != 0 ? ~uint64_t{0} : 1);
  registers.set(slot::id_flag, known >> x86_flag::id);
  registers.set(slot::system_flags, known & x86_flag::system);
  enable_interrupts(state, (known & bit(x86_flag::interrupt)) != 0);
}

void check_modes(const SystemRegisters& system) {
  if ((~system.cr0 & (cr0_protected | cr0_paging)) != 0 || (system.cr4 & cr4_wide_tables) == 0 ||
      (~system.efer & (efer_long | efer_active)) != 0)
    throw Unmodelled("a CPU that is not in 64-bit mode");
  if ((system.cr0 & cr0_lazy_floats) != 0) throw Unmodelled("trapping of floating-point instructions");
  for (const auto& [place, name] : cr4_features)
    if ((system.cr4 & bit(place)) != 0) throw Unmodelled("the CPU's {}, which qemu64 lacks too", name);
  if ((system.cr4 & ~cr4_known) != 0) throw Unmodelled("the bits {:#x} of CR4", system.cr4 & ~cr4_known);
  if ((system.debug[7] & 0x20ff) != 0) throw Unmodelled("hardware breakpoints");
}

void update_paging(State& state) {
  const SystemRegisters& system = system_registers(state);
  state.memory().set_paging({.root = page_of(system.cr3),
                             .is_privileged = privilege(state) < 3,
                             .protects_writes = (system.cr0 & cr0_write_protect) != 0,
                             .has_no_execute = (system.efer & efer_no_execute) != 0,
                             .has_global_pages = (system.cr4 & cr4_global) != 0,
                             .bars_user_code = (system.cr4 & cr4_smep) != 0});
}

uint64_t read_control(const State& state, unsigned number) {
  const SystemRegisters& system = system_registers(state);
  switch (number) {
  case 0: return system.cr0;
  case 2: return system.cr2;
  case 3: return system.cr3;
  case 4: return system.cr4;
  default: return chipset(state).local_apic.task_priority >> 4;
  }
}

void write_control(State& state, unsigned number, uint64_t value) {
  switch (number) {
  case 0:
    if (value >> 32 != 0) throw Refusal{};
    return change_modes(state, [&](SystemRegisters& system) { system.cr0 = value | cr0_fixed; });
  case 2: state.components.edit<Processor>().system.cr2 = value; return;
  case 3:
    if (value >= physical_size) throw Refusal{};
    state.components.edit<Processor>().system.cr3 = value;
    update_paging(state);
    return state.memory().forget_local_routes();
  case 4:
    if ((value & ~cr4_known) != 0) throw Refusal{};
    return change_modes(state, [&](SystemRegisters& system) { system.cr4 = value; });
  default: edit_board(state).chipset.local_apic.task_priority = (value & 15) << 4;
  }
}

uint64_t read_debug(const State& state, unsigned number) {
  return system_registers(state).debug[debug_index(state, number)];
}

void write_debug(State& state, unsigned number, uint64_t value) {
  const unsigned index = debug_index(state, number);
  if (index >= 6 && value >> 32 != 0) throw Refusal{};
  const uint64_t fixed = index == 6 ? 0xffff0ff0 : index == 7 ? 0x400 : 0;
  change_modes(state, [&](SystemRegisters& system) { system.debug[index] = value | fixed; });
}

Value read_msr(const State& state, uint32_t number) {
  if (const std::optional<Slot> base = slot_of_msr(number)) return state.thread().registers.get(*base);
  for (const auto& [known, field] : plain_msrs)
    if (known == number) return {system_registers(state).*field, 64};
  if (is_always_zero(number)) return {0, 64};
  switch (number) {
  case time_stamp: return {time_stamp_of(state), 64};
  case apic_base: return {chipset(state).local_apic.base, 64};
  case check_capabilities: return {0x1000100 | bank_count, 64};
  case extended_features: return {system_registers(state).efer, 64};
  default: throw Unmodelled("reading the MSR {:#x}", number);
  }
}

void write_msr(Machine& machine, uint32_t number, Value value) {
  State& state = machine.state();
  if (const std::optional<Slot> base = slot_of_msr(number)) return machine.registers().set(*base, value);
  const uint64_t given = machine.concretize(value);
  for (const auto& [known, field] : plain_msrs)
    if (known == number) return void(state.components.edit<Processor>().system.*field = given);
  if (number == extended_features)
    return change_modes(
        state, [&](SystemRegisters& system) { system.efer = (given & efer_writable) | efer_active; });
  if (!(is_always_zero(number) && given == 0) &&
      !(number == apic_base && given == chipset(state).local_apic.base))
    throw Unmodelled("writing {:#x} to the MSR {:#x}", given, number);
}

/// The answers of QEMU's qemu64, which is what the guest has booted on.
std::array<uint32_t, 4> identify(uint32_t leaf, uint32_t index) {
  constexpr uint32_t last_basic = 0xd, hypervisor = 0x40000000, extended = 0x80000000, topology = 0xb;
  constexpr uint32_t auth = 0x68747541, enti = 0x69746e65, camd = 0x444d4163, signature = 0x60fb1;
  constexpr std::pair<uint32_t, std::array<uint32_t, 4>> leaves[] = {
      {0, {last_basic, auth, camd, enti}},
      {1, {signature, 0x800, 0x80002001, 0x078bfbfd}},
      {5, {0, 0, 3, 0}},
      {hypervisor, {hypervisor + 1, 0x54474354, 0x43544743, 0x47435447}},
      {extended, {extended + 10, auth, camd, enti}},
      {extended + 1, {signature, 0, 5, 0x2193fbfd}},
      {extended + 2, {0x554d4551, 0x72695620, 0x6c617574, 0x55504320}},
      {extended + 3, {0x72657620, 0x6e6f6973, 0x352e3220, 0x2b}},
      {extended + 5, {0x01ff01ff, 0x01ff01ff, 0x40020140, 0x40020140}},
      {extended + 6, {0, 0x42004200, 0x02008140, 0x00808140}},
      {extended + 8, {0x3028, 0, 0, 0}},
      {extended + 10, {1, 0x10, 0, 0}}};
  if (leaf == topology) return {0, index < 2, index < 2 ? (index + 1) << 8 | index : index & 0xff, 0};
  const auto* found = std::ranges::find(leaves, leaf, [](const auto& known) { return known.first; });
  return found == std::end(leaves) ? std::array<uint32_t, 4>{} : found->second;
}

} // namespace clew::pc
