#include "os/firmware/firmware.h"

#include "os/firmware/cortex_m.h"
#include "os/firmware/polling.h"
#include "os/firmware/system_control.h"
#include "os/input/numbers.h"

#include <csignal>
#include <fmt/format.h>

namespace clew {
namespace {

AddressRange pages_of(AddressRange range) {
  return {page_of(range.start), align_up(range.end(), page_size) - page_of(range.start)};
}

/// The rest of a block still runs after a store in it has ended the path.
void end_once(Machine& machine, Ending::Kind kind, int signal, std::string detail) {
  if (!machine.state().ending) machine.end({kind, Value(signal, 32), std::move(detail)});
}

void crash(Machine& machine, int signal, const std::string& cause, std::string advice = "") {
  if (machine.state().ending) return;
  machine.report(
      {Caveat::Kind::Gap, "a path ended with " + cause + ", for which no handler is run", std::move(advice)});
  end_once(machine, Ending::Kind::Crashed, signal, cause);
}

/// Memory that only shares a page with a device has lost its protection.
void check_mapped(Machine& machine, uint64_t address, unsigned size, Access access) {
  for (const uint64_t byte : {address, address + size - 1})
    if (!machine.memory().mappings().find(byte)) throw MemoryFault{byte, access};
}

std::string listed(const std::vector<AddressRange>& ranges) {
  std::string text;
  for (const AddressRange& range : ranges)
    text += fmt::format("{}{:#x}+{:#x}", text.empty() ? "" : ", ", range.start, range.size);
  return text;
}

} // namespace

Firmware::Firmware(const Launch& launch)
    : firmware_(load_firmware(launch)), devices_(launch.board->devices), console_(launch.board->console) {
  if (console_ && !is_device(*console_, 1)) devices_.push_back({*console_, 1});
  if (is_cortex_m()) devices_.push_back(cortex_m::core_registers);
}

std::unique_ptr<State> Firmware::start(Machine& machine) const {
  auto state = std::make_unique<State>(image().arch());
  machine.enter(*state);
  AddressSpace& memory = state->memory();
  const auto map = [&](AddressRange range, uint8_t protection) {
    if (range.size != 0) memory.map({pages_of(range).start, pages_of(range).end(), protection});
  };
  for (const Segment& segment : image().layout().segments)
    map({segment.address, segment.memory_size}, segment.protection);
  for (const AddressRange& range : firmware_.ram) map(range, Read | Write | Execute);
  for (const Segment& segment : image().layout().segments)
    memory.write_bytes(segment.address,
                       image().file()->bytes().subspan(segment.file_offset, segment.file_size));
  for (const AddressRange& device : devices_)
    memory.protect(pages_of(device).start, pages_of(device).end(), Execute);
  machine.registers().set(machine.arch().stack_pointer, firmware_.stack_top);
  if (is_cortex_m()) cortex_m::reset_traps(machine, firmware_.profile);
  machine.jump(image().layout().entry);
  report_board(machine);
  return state;
}

void Firmware::report_board(Machine& machine) const {
  const auto assume = [&](std::string what) {
    machine.report({Caveat::Kind::Assumption, std::move(what), ""});
  };
  uint64_t base = ~uint64_t{0};
  for (const Segment& segment : image().layout().segments) base = std::min(base, segment.address);
  assume(fmt::format("the image is for {}, lies at {:#x} and is entered at {:#x}, with the stack at {:#x}",
                     is_cortex_m() ? cortex_m::name : machine.arch().name, base, machine.pc(),
                     firmware_.stack_top));
  assume("RAM starts as zeros, at " + listed(firmware_.ram));
  if (!devices_.empty())
    assume("each read of a device is an input, and a write has no effect, at " + listed(devices_));
  assume("no interrupt is delivered");
}

void Firmware::system_call(Machine& machine, ir::Jump /*jump*/) {
  end_once(machine, Ending::Kind::Unsupported, 0,
           "the firmware makes a supervisor call, for which no handler is run");
}

void Firmware::trap(Machine& machine, ir::Jump jump) {
  constexpr uint8_t x86_halt = 0xf4;
  const bool is_x86 = machine.arch().id == ArchId::Amd64 || machine.arch().id == ArchId::X86;
  if (jump == ir::Jump::Breakpoint) return crash(machine, SIGTRAP, "a breakpoint");
  if (jump == ir::Jump::Illegal) return crash(machine, SIGILL, "an illegal instruction");
  if (jump == ir::Jump::Divide) return crash(machine, SIGFPE, "a division by zero, or one that overflows");
  if (is_cortex_m()) {
    if (!cortex_m::retries_misaligned(machine, firmware_.profile))
      crash(machine, SIGBUS, "a misaligned access");
    return;
  }
  if (is_x86 && machine.memory().read(machine.pc(), 1).is(x86_halt))
    return end_once(machine, Ending::Kind::Stuck, 0, "it halts");
  const std::string text = machine.setup().disassemble ? machine.setup().disassemble(machine) : "";
  end_once(machine, Ending::Kind::Unsupported, 0,
           "the engine cannot run the privileged or misaligned instruction " + text);
}

void Firmware::fault(Machine& machine, MemoryFault fault) {
  if (is_cortex_m() && cortex_m::is_restart(fault)) return;
  const char* access = fault.access == Read ? "read from" : fault.access == Write ? "write to" : "jump to";
  crash(machine, SIGSEGV, fmt::format("a {} {:#x}", access, fault.address),
        "if the board has something there, give it with --device or --ram");
}

uint64_t Firmware::ticks(Machine& machine) {
  machine.report({Caveat::Kind::Gap, "the firmware reads the cycle counter", ""});
  return machine.state().instructions;
}

bool Firmware::is_device(uint64_t address, unsigned size) const {
  return std::ranges::any_of(devices_, [&](const AddressRange& device) {
    return device.holds(address) || AddressRange{address, size}.holds(device.start);
  });
}

Value Firmware::claims(Value address) const {
  Value claimed = Value::truth(false);
  for (const AddressRange& device : devices_)
    claimed = claimed | within(address, pages_of(device).start, pages_of(device).end() - 1);
  return claimed;
}

Value Firmware::load(Machine& machine, uint64_t address, unsigned size) {
  if (is_device(address, size)) {
    const InputId id{InputId::Kind::Device};
    const size_t before = drawn_numbers(machine, id).count();
    const Value value = draw_number(machine, id, 8 * size, address);
    const DrawnNumbers& reads = drawn_numbers(machine, id);
    if (reads.kind == NumberInput::Kind::Symbolic && reads.count() > before)
      note_device_read(machine, address, value);
    return is_cortex_m() ? cortex_m::read_control(machine, address, value) : machine.in_byte_order(value);
  }
  check_mapped(machine, address, size, Read);
  return machine.memory().read(address, size);
}

/// A device that is given an address in RAM may write there. A single bit is more likely a flag.
void Firmware::check_for_transfer(Machine& machine, Value written) const {
  if (written.is_symbolic() || std::has_single_bit(written.number()) || is_device(written.number(), 1))
    return;
  if (std::ranges::any_of(firmware_.ram, [&](const AddressRange& ram) {
        return ram.start >= cortex_m::sram.start && ram.holds(written.number());
      }))
    machine.report({Caveat::Kind::Gap, "the firmware gives a device an address in RAM, as it would for DMA",
                    "mark that memory with --device"});
}

void Firmware::store(Machine& machine, uint64_t address, Value value) {
  if (!is_device(address, value.width() / 8)) {
    check_mapped(machine, address, value.width() / 8, Write);
    return machine.memory().write(address, value);
  }
  if (const auto& ending = machine.state().ending; ending && ending->kind == Ending::Kind::Unsupported)
    return;
  if (is_cortex_m() && cortex_m::core_registers.holds(address))
    cortex_m::write_control(machine, firmware_.profile, address, value);
  else if (is_cortex_m())
    check_for_transfer(machine, value);
  note_device_write(machine);
  const Value character = resize(machine.in_byte_order(value), 8);
  if (address == console_) machine.report_output(1, {&character, 1}, {1, 32});
}

void Firmware::on_fork(State& state, State& other, Value condition) { note_fork(state, other, condition); }

} // namespace clew
