// The configuration space of the PCI functions that the saved machine had.
#include "os/machine/devices/board.h"

#include <algorithm>

namespace clew::pc {
namespace {

constexpr unsigned command = 4, cache_line = 0xc, latency = 0xd, first_base = 0x10, past_bases = 0x28,
                   rom_base = 0x30, interrupt_line = 0x3c, interrupt_pin = 0x3d, past_header = 0x40;

const PciFunction* function_at(const State& state, uint32_t address) {
  const std::vector<PciFunction>& functions = state.components.find<PciBus>()->functions;
  const auto found = std::ranges::find(functions, address >> 8, &PciFunction::address);
  return found == functions.end() ? nullptr : &*found;
}

uint32_t field_of(const PciFunction& function, unsigned offset, unsigned size) {
  uint32_t value = 0;
  std::memcpy(&value, &function.config[offset], size);
  return value;
}

std::string name_of(const PciFunction& function) {
  return fmt::format("the PCI device {:04x}:{:04x} at {:02x}:{:02x}.{}", field_of(function, 0, 2),
                     field_of(function, 2, 2), function.address >> 8, function.address >> 3 & 31,
                     function.address & 7);
}

} // namespace

uint32_t read_pci(const State& state, uint32_t address, unsigned size) {
  const PciFunction* function = function_at(state, address);
  return function ? field_of(*function, address & 0xff, size) : ~0U;
}

void write_pci(State& state, uint32_t address, unsigned size, uint32_t value) {
  const PciFunction* function = function_at(state, address);
  const unsigned first = address & 0xff;
  if (!function || field_of(*function, first, size) == value) return;
  if ((first >= first_base && first < past_bases) || first / 4 == rom_base / 4)
    throw Unmodelled("moving or measuring the registers of {}", name_of(*function));
  const size_t index = function - state.components.find<PciBus>()->functions.data();
  PciFunction& edited = state.components.edit<PciBus>().functions[index];
  for (unsigned offset = first; offset < first + size; ++offset, value >>= 8)
    if (offset / 2 == command / 2 || offset == cache_line || offset == latency || offset == interrupt_line ||
        offset >= past_header)
      edited.config[offset] = value;
}

std::optional<PciRegister> pci_register(const State& state, Space space, uint64_t address) {
  constexpr uint64_t chipset_memory = 0xfec00000;
  if (space == Space::PciConfig || address >= chipset_memory) return std::nullopt;
  const bool is_port = space == Space::Port;
  std::optional<PciRegister> nearest;
  for (const PciFunction& function : state.components.find<PciBus>()->functions)
    for (unsigned offset = first_base; offset < past_bases; offset += 4) {
      const uint32_t held = field_of(function, offset, 4), base = held & (is_port ? ~3U : ~15U);
      // A range is aligned to its size.
      if (((held & 1) != 0) == is_port && address - base < (base & -base) &&
          (!nearest || address - base < nearest->offset))
        nearest = PciRegister{function.address, (offset - first_base) / 4, address - base};
    }
  return nearest;
}

std::string pci_owner(const State& state, Space space, uint64_t address) {
  const std::optional<PciRegister> found = pci_register(state, space, address);
  return found ? name_of(*function_at(state, found->function << 8)) : "";
}

/// The slots take turns at four wires, which the ISA bridge routes.
std::vector<unsigned> open_interrupt_lines(const State& state, uint16_t first) {
  constexpr uint32_t bridge = 1 << 3, first_route = 0x60, pin_is_off = 1 << 10, isa_lines = 16;
  constexpr uint64_t masked_or_in_service = 1 << 16 | 1 << 14;
  std::vector<unsigned> lines;
  for (const PciFunction& function : state.components.find<PciBus>()->functions) {
    const uint32_t pin = function.config[interrupt_pin], wire = (function.address / 8 - 1 + pin - 1) % 4,
                   line = read_pci(state, bridge << 8 | (first_route + wire), 1);
    if (function.address >= first && pin != 0 && (field_of(function, command, 2) & pin_is_off) == 0 &&
        line < isa_lines && (chipset(state).io_apic.redirections[line] & masked_or_in_service) == 0)
      lines.push_back(line);
  }
  return lines;
}

} // namespace clew::pc
