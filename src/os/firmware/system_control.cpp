#include "os/firmware/system_control.h"

#include "arch/arm.h"

#include <fmt/format.h>

namespace clew::cortex_m {
namespace {

using namespace arm_slot;

constexpr uint64_t aircr = 0xe000'ed0c, ccr = 0xe000'ed14, cpacr = 0xe000'ed88;
constexpr uint32_t reset_requests = 5, reset_key = 0x05fa, float_access = 0xf << 20;
constexpr unsigned unalign_trp = 3, div_0_trp = 4;

/// A run of registers, and the bits in each that switch on something which is not modelled.
struct Control {
  AddressRange range;
  uint32_t bits = 0;
  const char* effect = nullptr;
  /// Whether they read as 0, so that a change to other bits does not seem to set them.
  bool reads_clear = false;
};
constexpr const char* interrupts = "switch an interrupt on, and none is delivered";

/// The first row that holds an address counts.
constexpr Control controls[] = {
    {{0xe000'2000, 4}, 1, "patch its flash or set breakpoints, which is not modelled"},
    {{0xe000'e008, 4}},                                // ACTLR
    {{0xe000'e010, 4}, 2, interrupts},                 // SysTick
    {{0xe000'e100, 64}, ~0U, interrupts},              // ISER
    {{0xe000'e010, 0x5e0}},                            // what matters only to interrupts that are on
    {{0xe000'ed04, 4}, 0x9400'0000, interrupts, true}, // ICSR
    {{ccr, 4}, 0x500, "have faults ignored, which is not modelled", true},
    {{0xe000'ed24, 4}, 0x30'ffff, interrupts, true}, // SHCSR
    {{0xe000'ed94, 4}, 1, "switch the MPU on, which is not modelled"},
    {{0xe000'ed00, 0xc8}},                          // priorities, sleep, fault status and the MPU's regions
    {{0xe000'edfc, 4}, 0x7'0000, interrupts, true}, // DEMCR
    {{0xe000'ef00, 0x7c}},                          // STIR, the floats of handlers, and cache maintenance
    {{0xe000'e000, 0x1000}, ~0U, "set up its core in a way that is not modelled"}};

Control control_at(uint64_t address) {
  for (const Control& control : controls)
    if (control.range.holds(address)) return control;
  return {};
}

/// The part of a register's `bits` that lies in the byte at `address`.
uint64_t in_byte(uint32_t bits, uint64_t address) { return bits >> 8 * (address % 4) & 0xff; }

uint64_t traps_of(Machine& machine) { return machine.concretize(machine.registers().get(traps)); }

/// The state's component. The slot does not tell, since a core may trap without being asked to.
struct Configuration {
  bool traps_misaligned = false;
  auto fields() { return std::tie(traps_misaligned); }
};

bool asks_for_alignment(Machine& machine) {
  const auto* configuration = machine.state().components.find<Configuration>();
  return configuration && configuration->traps_misaligned;
}

void configure(Machine& machine, Profile profile, Value low_byte) {
  const bool aligns = machine.branch(extract(low_byte, unalign_trp, 1));
  const bool divides = machine.branch(extract(low_byte, div_0_trp, 1));
  const uint64_t wanted = misaligned_multiple | (divides ? zero_divisor : 0) |
                          (aligns || profile != Profile::Mainline ? misaligned_single : 0);
  machine.state().components.edit<Configuration>().traps_misaligned = aligns;
  if (wanted == traps_of(machine)) return;
  machine.registers().set(traps, wanted);
  throw MemoryFault{ccr, Write};
}

} // namespace

void reset_traps(Machine& machine, Profile profile) {
  machine.registers().set(traps,
                          misaligned_multiple | (profile == Profile::Mainline ? 0 : misaligned_single));
}

bool retries_misaligned(Machine& machine, Profile profile) {
  if (profile != Profile::Unknown || asks_for_alignment(machine) || !(traps_of(machine) & misaligned_single))
    return false;
  machine.report({Caveat::Kind::Assumption, "the core allows misaligned accesses, as a Cortex-M3 does", ""});
  machine.report({Caveat::Kind::Gap, "the firmware makes a misaligned access, which faults on some cores",
                  "name the core, as in --arch cortex-m0 or --arch cortex-m4"});
  machine.registers().set(traps, traps_of(machine) & ~uint64_t{misaligned_single});
  return true;
}

Value read_control(Machine& machine, uint64_t address, Value drawn) {
  uint64_t known = 0, ones = 0;
  for (unsigned low = 0; low < drawn.width(); low += 8, ++address) {
    if (const Control control = control_at(address); control.reads_clear)
      known |= in_byte(control.bits, address) << low;
    if (address == aircr) known |= uint64_t{reset_requests} << low;
    if (address != ccr) continue;
    known |= uint64_t{1 << unalign_trp | 1 << div_0_trp} << low;
    if (asks_for_alignment(machine)) ones |= uint64_t{1} << unalign_trp << low;
    if (traps_of(machine) & zero_divisor) ones |= uint64_t{1} << div_0_trp << low;
  }
  return known == 0 ? drawn : (drawn & Value(~known & low_mask(drawn.width()), drawn.width())) | ones;
}

void write_control(Machine& machine, Profile profile, uint64_t address, Value value) {
  if (machine.state().ending) return;
  const auto report = [&](std::string_view effect) {
    machine.report({Caveat::Kind::Gap, fmt::format("the firmware may {}", effect),
                    effect == interrupts ? "--skip what waits for it, or --call its handler"
                                         : "--skip the function that does so"});
  };
  for (unsigned low = 0; low < value.width(); low += 8, ++address) {
    const Value byte = extract(value, low, 8);
    const Control control = control_at(address);
    if (!machine.simplify(byte & in_byte(control.bits, address)).is(0)) report(control.effect);
    if (address == cpacr + 2 && !machine.simplify(~byte & in_byte(float_access, address)).is(0))
      report("switch its floating-point unit off, which is not modelled");
    if (address == ccr) configure(machine, profile, byte);
    if (address == aircr && value.width() >= low + 32 &&
        machine.branch(eq(extract(value, low + 16, 16), reset_key) & ne(byte & reset_requests, 0)))
      machine.end({Ending::Kind::Unsupported, {}, "the firmware asks for a reset, which is not modelled"});
  }
}

bool is_restart(MemoryFault fault) { return fault.address == ccr && fault.access == Write; }

} // namespace clew::cortex_m
