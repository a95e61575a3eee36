#include "analysis/vm/symbolic_hardware.h"

#include "analysis/vm/door.h"
#include "cpu/calling.h"

#include <fmt/core.h>
#include <set>

namespace clew::vm {
namespace {

constexpr unsigned most_interrupts = 4;
constexpr uint64_t streamed_bytes = 64;
/// The chipset has the first two slots.
constexpr uint16_t first_added_function = 2 << 3;

// The state's components.

/// What the running instruction has read. A fork starts it afresh, and must get the same.
struct Reads {
  struct Read {
    std::string name;
    Value value;
    auto fields() { return std::tie(name, value); }
  };
  uint64_t instructions = 0;
  std::vector<Read> reads;
  auto fields() { return std::tie(instructions, reads); }
};

/// One byte says at which of the next chances an interrupt comes, or with 0 that none does at the next 255.
struct Interrupts {
  std::optional<Value> due;
  unsigned chances = 0, delivered = 0;
  uint64_t last_chance = 0; ///< in instructions
  auto fields() { return std::tie(due, chances, delivered, last_chance); }
};

/// Coherent memory has no RAM while it is allocated, so that each access comes to the devices.
struct Coherent {
  struct Block {
    uint64_t start = 0, size = 0;
    auto fields() { return std::tie(start, size); }
  };
  std::vector<Block> blocks;
  std::vector<Block> wanted; ///< by calls that are yet to return, with the stack pointer after them as start
  auto fields() { return std::tie(blocks, wanted); }
};

Value draw(Machine& machine, const std::string& name, unsigned size) {
  std::vector<Value> bytes = take_mark(machine, name, size);
  bytes.resize(size, Value(0, 8));
  Value whole = bytes[0];
  for (const Value byte : std::span(bytes).subspan(1)) whole = concat(byte, whole);
  return whole;
}

std::optional<std::string> register_name(const State& state, pc::Space space, uint64_t address) {
  const std::optional<pc::PciRegister> found = pc::pci_register(state, space, address);
  if (!found || found->function < first_added_function) return std::nullopt;
  return fmt::format("{:02x}.{} bar{}+{:#x}", found->function >> 3, found->function & 7, found->bar,
                     found->offset);
}

std::optional<std::string> coherent_name(const State& state, pc::Space space, uint64_t address) {
  if (const Coherent* coherent = state.components.find<Coherent>(); coherent && space == pc::Space::Memory)
    for (size_t i = 0; i < coherent->blocks.size(); ++i)
      if (const Coherent::Block& block = coherent->blocks[i]; address - block.start < block.size)
        return fmt::format("dma{}+{:#x}", i, address - block.start);
  return std::nullopt;
}

/// All devices interrupt together, as they may on a shared line.
void offer_interrupt(Machine& machine) {
  constexpr unsigned chances_a_byte = 255;
  State& state = machine.state();
  const std::vector<unsigned> lines = pc::open_interrupt_lines(state, first_added_function);
  if (lines.empty()) return;
  Interrupts next = state.components.edit<Interrupts>();
  if (next.delivered == most_interrupts || next.last_chance == state.instructions) return;
  if (!next.due) {
    next.due = draw(machine, "interrupt", 1);
    state.components.edit<Interrupts>() = next;
  }
  const bool comes = machine.branch(eq(*next.due, ++next.chances));
  if (comes || next.chances == chances_a_byte) next = {std::nullopt, 0, next.delivered + (comes ? 1 : 0)};
  next.last_chance = state.instructions;
  state.components.edit<Interrupts>() = next;
  if (!comes) return;
  // The local APIC keeps the request, so the line can fall at once.
  for (const unsigned line : lines)
    for (const bool level : {true, false}) pc::set_interrupt_line(state, line, level);
}

uint64_t argument(Machine& machine, unsigned index) {
  return machine.concretize(CallFrame(machine).argument(index));
}

uint64_t stack_pointer(Machine& machine) {
  return machine.concretize(machine.registers().get(machine.arch().stack_pointer));
}

void after_allocating(Machine& machine) {
  const uint64_t top = stack_pointer(machine), address = machine.concretize(call_result(machine, 64));
  Coherent& coherent = machine.state().components.edit<Coherent>();
  const auto call = std::ranges::find(coherent.wanted, top, &Coherent::Block::start);
  if (call == coherent.wanted.end()) return;
  if (const std::optional<uint64_t> start = machine.memory().physical_address(address)) {
    coherent.blocks.push_back({*start, call->size});
    machine.memory().unmap(physical_window + *start, physical_window + *start + call->size);
  }
  coherent.wanted.erase(call);
}

void before_freeing(Machine& machine) {
  const std::optional<uint64_t> start = machine.memory().physical_address(argument(machine, 2));
  for (Coherent::Block& block : machine.state().components.edit<Coherent>().blocks)
    if (const uint64_t size = block.start == start ? std::exchange(block.size, 0) : 0)
      machine.memory().map(
          {physical_window + block.start, physical_window + block.start + size, Read | Write | Execute});
}

/// With no IOMMU, the device's address is the physical one.
void before_taking_back(Machine& machine) {
  constexpr uint32_t to_device = 1;
  if (static_cast<uint32_t>(argument(machine, 3)) == to_device) return;
  const Value asked = CallFrame(machine).argument(2);
  const uint64_t start = argument(machine, 1), size = machine.prefer(ule(machine.word(streamed_bytes), asked))
                                                          ? streamed_bytes
                                                          : machine.concretize(asked);
  if (size == 0 || start >= physical_size ||
      machine.memory().mappings().accessible(physical_window + start, size, Write) < size)
    return;
  for (uint64_t at = start; const Value byte : take_mark(machine, "dma buffer", size))
    machine.memory().write_physical(at++, byte);
}

} // namespace

std::optional<Value> SymbolicHardware::read(Machine& machine, pc::Space space, uint64_t address,
                                            unsigned size) {
  State& state = machine.state();
  std::optional<std::string> name = coherent_name(state, space, address);
  if (!name) name = register_name(state, space, address);
  if (!name) return std::nullopt;
  Reads& last = state.components.edit<Reads>();
  if (std::exchange(last.instructions, state.instructions) != state.instructions) last.reads.clear();
  for (const Reads::Read& earlier : last.reads)
    if (earlier.name == *name && earlier.value.width() == 8 * size) return earlier.value;
  const Value value = draw(machine, *name, size);
  state.components.edit<Reads>().reads.push_back({*name, value});
  return value;
}

bool SymbolicHardware::write(Machine& machine, pc::Space space, uint64_t address, Value /*value*/) {
  if (coherent_name(machine.state(), space, address)) return true;
  if (!register_name(machine.state(), space, address)) return false;
  offer_interrupt(machine);
  return true;
}

void SymbolicHardware::on_idle(Machine& machine) { offer_interrupt(machine); }

void add_dma_hooks(const LinuxKernel& kernel, HookTable& hooks) {
  struct Callers {
    std::mutex mutex;
    std::set<uint64_t> hooked;
  };
  kernel.hook(hooks, "dma_alloc_attrs", [&hooks, callers = std::make_shared<Callers>()](Machine& machine) {
    const uint64_t caller = machine.concretize(CallFrame(machine).return_address());
    const Coherent::Block call{stack_pointer(machine) + 8, align_up(argument(machine, 1), page_size)};
    machine.state().components.edit<Coherent>().wanted.push_back(call);
    const std::lock_guard lock(callers->mutex);
    if (callers->hooked.insert(caller).second) hooks.add({caller, after_allocating});
  });
  kernel.hook(hooks, "dma_free_attrs", before_freeing);
  kernel.hook(hooks, "dma_unmap_page_attrs", before_taking_back);
  kernel.hook(hooks, "dma_sync_single_for_cpu", before_taking_back);
}

void report_symbolic_hardware(Machine& machine, bool is_search) {
  machine.report(
      {Caveat::Kind::Assumption,
       "what the added devices answer and when they interrupt are inputs, and writes to them have no "
       "effect",
       ""});
  if (is_search)
    machine.report(
        {Caveat::Kind::Gap,
         fmt::format("symbolic hardware interrupts only {} times, when it is written to or the CPU is "
                     "idle, and fills only {} bytes of a buffer",
                     most_interrupts, streamed_bytes),
         ""});
}

} // namespace clew::vm
