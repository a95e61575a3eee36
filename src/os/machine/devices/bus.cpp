// Which device answers at each port and physical address.
#include "os/machine/devices/board.h"

#include <algorithm>
#include <csignal>

namespace clew::pc {
namespace {

enum Port : uint16_t {
  first_pic = 0x20,
  keyboard_data = 0x60,
  keyboard_command = 0x64,
  cmos_index = 0x70,
  cmos_data = 0x71,
  delay = 0x80,
  second_pic = 0xa0,
  trigger_modes = 0x4d0,
  pci_address = 0xcf8,
  reset_control = 0xcf9,
  pci_data = 0xcfc,
  general_events = 0xafe0,
};
enum PowerOffset : unsigned { power_status = 0, power_enable = 2, power_control = 4, power_timer = 8 };
constexpr uint64_t io_apic_page = 0xfec00000, hpet_page = 0xfed00000;

constexpr struct {
  Space space;
  uint64_t first, last;
  const char* name;
} known_devices[] = {{Space::Port, 0x00, 0x1f, "the DMA controller"},
                     {Space::Port, 0x40, 0x43, "the 8254 timer"},
                     {Space::Port, 0x61, 0x61, "the speaker and NMI status"},
                     {Space::Port, 0x60, 0x64, "the keyboard controller"},
                     {Space::Port, 0x72, 0x73, "the real-time clock's second bank"},
                     {Space::Port, 0xb2, 0xb3, "system management mode"},
                     {Space::Port, 0x170, 0x177, "the IDE controller"},
                     {Space::Port, 0x1f0, 0x1f7, "the IDE controller"},
                     {Space::Port, 0x2f8, 0x2ff, "the second serial port"},
                     {Space::Port, 0x376, 0x376, "the IDE controller"},
                     {Space::Port, 0x378, 0x37f, "the parallel port"},
                     {Space::Port, 0x3b0, 0x3df, "the VGA adapter"},
                     {Space::Port, 0x3f6, 0x3f6, "the IDE controller"},
                     {Space::Port, 0x3f0, 0x3f7, "the floppy controller"},
                     {Space::Port, 0x510, 0x51b, "QEMU's firmware configuration"},
                     {Space::Memory, 0xa0000, 0xbffff, "the VGA adapter"}};

[[noreturn]] void refuse(const State& state, Space space, uint64_t address, unsigned size) {
  std::string name = pci_owner(state, space, address);
  for (const auto& known : known_devices)
    if (name.empty() && known.space == space && address >= known.first && address <= known.last)
      name = known.name;
  throw Unmodelled("{} (an access of {} bits to the {} {:#x})", name.empty() ? "the device" : name, 8 * size,
                   space == Space::Port ? "port" : "physical address", address);
}

std::optional<uint32_t> pci_address_of(const State& state, uint64_t port, unsigned size) {
  const uint32_t selected = chipset(state).pci_address;
  if (port < pci_data || port + size > pci_data + 4 || selected >> 31 == 0) return std::nullopt;
  return (selected & 0xfffffc) + port - pci_data;
}

std::optional<unsigned> power_offset(const State& state, uint64_t port) {
  const uint16_t first = chipset(state).power_port;
  return first != 0 && port - first <= power_timer ? std::optional<unsigned>(port - first) : std::nullopt;
}

std::optional<uint64_t> read_port(const State& state, uint16_t port, unsigned size) {
  constexpr uint64_t power_timer_hertz = 3'579'545, keyboard_idle = 0x1c;
  const Board& board = board_of(state);
  if (port == pci_address && size == 4) return board.chipset.pci_address;
  if (port >= pci_data && port < pci_data + 4) return ~uint64_t{0};
  if (const std::optional<unsigned> offset = power_offset(state, port)) {
    if (offset == power_timer)
      return static_cast<uint64_t>(static_cast<unsigned __int128>(nanoseconds(state)) * power_timer_hertz /
                                   1'000'000'000) &
             low_mask(24);
    if (size == 2) return offset == power_enable ? board.power_events : offset == power_control ? 1 : 0;
  }
  if (size != 1) return std::nullopt;
  switch (port) {
  case first_pic ... first_pic + 1:
  case second_pic ... second_pic + 1: return read_pic(board.chipset.pics[port / second_pic], port % 2 != 0);
  case trigger_modes ... trigger_modes + 1: return board.chipset.pics[port % 2].level_triggered;
  case keyboard_command: return keyboard_idle;
  case cmos_data: return read_cmos(state);
  case cmos_index:
  case delay: return 0xff;
  case reset_control:
  case general_events ... general_events + 3: return 0;
  default: return std::nullopt;
  }
}

/// Of the keyboard controller, whose keyboard and mouse are as if unplugged. Guests send these as they shut
/// down.
bool is_unanswered_command(uint8_t command) {
  constexpr uint8_t set_mode = 0x60, mouse_off = 0xa7, mouse_on = 0xa8, keyboard_off = 0xad,
                    keyboard_on = 0xae, to_mouse = 0xd4;
  return std::ranges::count(std::array{set_mode, mouse_off, mouse_on, keyboard_off, keyboard_on, to_mouse},
                            command) != 0;
}

bool write_port(Machine& machine, uint16_t port, unsigned size, uint32_t value) {
  constexpr uint32_t sleep = 1 << 13, sleep_type = 7 << 10, pulse_reset = 0xfe, do_reset = 4;
  State& state = machine.state();
  const auto reset = [&] {
    machine.end({Ending::Kind::Crashed, Value(SIGABRT, 32), "a reset of the machine"});
  };
  const auto chips = [&]() -> Chipset& { return edit_board(state).chipset; };
  if (port == pci_address && size == 4) return chips().pci_address = value, true;
  if (port >= pci_data && port < pci_data + 4) return true;
  if (const std::optional<unsigned> offset = power_offset(state, port); offset && size == 2) {
    if (offset == power_enable) edit_board(state).power_events = value;
    if (offset != power_control || (value & sleep) == 0) return true;
    if ((value & sleep_type) != 0) throw Unmodelled("putting the machine to sleep");
    return machine.end({Ending::Kind::Exited, Value(0, 8), "it has switched the machine off"}), true;
  }
  if (size != 1) return false;
  switch (port) {
  case first_pic ... first_pic + 1:
  case second_pic ... second_pic + 1: write_pic(chips().pics[port / second_pic], port % 2 != 0, value); break;
  case trigger_modes ... trigger_modes + 1:
    chips().pics[port % 2].level_triggered = value & (port % 2 == 0 ? 0xf8 : 0xde);
    break;
  case keyboard_command: return value == pulse_reset ? reset(), true : is_unanswered_command(value);
  case cmos_index: chips().cmos.index = value & 0x7f; break;
  case cmos_data: write_cmos(chips().cmos, value); break;
  case reset_control:
    if ((value & do_reset) != 0) reset();
    break;
  case keyboard_data:
  case delay:
  case general_events ... general_events + 3: break;
  default: return false;
  }
  return true;
}

std::optional<uint64_t> read_memory(const State& state, uint64_t address, unsigned size) {
  const Board& board = board_of(state);
  const unsigned offset = offset_in_page(address);
  if (size < 4 || offset % size != 0) return std::nullopt;
  if (page_of(address) == hpet_page && board.chipset.hpet.exists)
    return read_hpet(board, offset & ~7U, nanoseconds(state)) >> 8 * (offset % 8);
  if (size != 4) return std::nullopt;
  if (page_of(address) == page_of(board.chipset.local_apic.base))
    return read_local_apic(board, offset, nanoseconds(state));
  if (page_of(address) == io_apic_page) return read_io_apic(board.chipset.io_apic, offset);
  return std::nullopt;
}

bool write_memory(State& state, uint64_t address, unsigned size, uint64_t value) {
  const unsigned offset = offset_in_page(address), shift = 8 * (offset % 8);
  if (size < 4 || offset % size != 0) return false;
  if (page_of(address) == hpet_page && chipset(state).hpet.exists)
    write_hpet(edit_board(state), offset & ~7U, value << shift, low_mask(8 * size) << shift,
               nanoseconds(state));
  else if (size == 4 && page_of(address) == page_of(chipset(state).local_apic.base))
    write_local_apic(edit_board(state), offset, value, nanoseconds(state));
  else if (size == 4 && page_of(address) == io_apic_page)
    write_io_apic(edit_board(state), offset, value);
  else
    return false;
  return true;
}

bool is_serial(Space space, uint64_t address, unsigned size) {
  return space == Space::Port && size == 1 && address - serial_port < 8;
}

} // namespace

Value read_device(const Pc& pc, Machine& machine, Space space, uint64_t address, unsigned size) {
  for (Extension* extension : pc.extensions())
    if (const std::optional<Value> value = extension->read(machine, space, address, size)) return *value;
  State& state = machine.state();
  if (is_serial(space, address, size)) return read_serial(state, address - serial_port);
  if (const auto selected = space == Space::Port ? pci_address_of(state, address, size) : std::nullopt)
    return read_device(pc, machine, Space::PciConfig, *selected, size);
  const std::optional<uint64_t> number = space == Space::Port     ? read_port(state, address, size)
                                         : space == Space::Memory ? read_memory(state, address, size)
                                                                  : read_pci(state, address, size);
  if (!number) refuse(state, space, address, size);
  return {*number, 8 * size};
}

void write_device(const Pc& pc, Machine& machine, Space space, uint64_t address, Value value) {
  for (Extension* extension : pc.extensions())
    if (extension->write(machine, space, address, value)) return;
  State& state = machine.state();
  const unsigned size = value.width() / 8;
  if (is_serial(space, address, size)) return write_serial(machine, address - serial_port, value);
  if (const auto selected = space == Space::Port ? pci_address_of(state, address, size) : std::nullopt)
    return write_device(pc, machine, Space::PciConfig, *selected, value);
  // Guests write whatever they have at hand to the port for delays.
  const uint64_t number = space == Space::Port && address == delay ? 0 : machine.concretize(value);
  if (space == Space::PciConfig) return write_pci(state, address, size, number);
  if (!(space == Space::Port ? write_port(machine, address, size, number)
                             : write_memory(state, address, size, number)))
    refuse(state, space, address, size);
}

} // namespace clew::pc
