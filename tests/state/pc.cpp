#include "os/machine/pc.h"
#include "arch/x86.h"

#include <doctest/doctest.h>

using namespace clew;
using namespace std::literals;

namespace {

constexpr uint64_t code = 0x5000, handler = 0x5800, device = 0x20'0000, vector = 0x30;

/// The first 2 MiB are RAM, and the next are not. The one handler halts.
pc::SavedMachine machine_with(std::string_view instructions, uint32_t timer) {
  std::string memory(0x6000, '\0');
  const auto put = [&](uint64_t address, uint64_t word) {
    std::memcpy(&memory[address], &word, sizeof word);
  };
  put(0x1000, 0x2003);
  put(0x2000, 0x3003);
  put(0x3000, 0x83);
  put(0x3008, device | 0x83);
  put(0x4008, 0x00af9b000000ffff);
  put(16 * vector, 0x8e0000080000 | handler);
  memory.replace(code, instructions.size(), instructions);
  memory[handler] = '\xf4';

  pc::SavedMachine saved{.memory = Blob::of_bytes(memory), .ranges = {{0, device}}};
  saved.cpu = {.rip = code,
               .rflags = 0x202,
               .system = {.cr0 = 0x80000011,
                          .cr3 = 0x1000,
                          .cr4 = 0x20,
                          .efer = 0x500,
                          .gdt = {0x4000, 15},
                          .idt = {0, 0xfff}}};
  saved.cpu.general[x86_slot::sp - x86_slot::general] = 0x8000;
  saved.cpu.segments[1] = {.flags = 0xa09b00, .selector = 8};
  saved.chipset.local_apic.spurious = 0x1ff;
  // It counts nanoseconds, and fires one after it has come to 0.
  saved.chipset.local_apic.divide = 0xb;
  saved.chipset.local_apic.lvt[0] = vector;
  saved.chipset.local_apic.initial_count = timer == 0 ? 0 : timer - 1;
  return saved;
}

struct Card : pc::Extension {
  std::optional<Value> read(Machine& running, pc::Space space, uint64_t address, unsigned size) override {
    if (space != pc::Space::Port || address != 0x50) return std::nullopt;
    return running.terms().variable(1, 8 * size);
  }
  bool write(Machine& /*running*/, pc::Space space, uint64_t address, Value value) override {
    if (space == pc::Space::Memory) written.emplace_back(address, value);
    return space == pc::Space::Memory;
  }

  std::vector<std::pair<uint64_t, Value>> written;
};

struct Bench {
  explicit Bench(std::string_view instructions, uint32_t timer = 0)
      : kernel(machine_with(instructions, timer)) {
    kernel.add(card);
  }
  MachineSetup setup(bool jit = true) {
    return {.translator = translator, .kernel = kernel, .stop = stop, .jit = jit};
  }

  Card card;
  pc::Pc kernel;
  Translator translator{pc::arch()};
  StopFlag stop;
};

} // namespace

TEST_CASE("an interrupt comes at the very instruction at which its timer runs out") {
  // inc eax; inc eax; jmp to the start
  for (const uint32_t count : {3001, 3002, 3003})
    for (const bool jit : {false, true}) {
      Bench bench("\xff\xc0\xff\xc0\xeb\xfa", count);
      Machine machine(bench.setup(jit));
      const std::unique_ptr<State> state = bench.kernel.start(machine);
      REQUIRE(machine.run(*state, 1 << 20) == Pause::Ended);
      CHECK(machine.registers().get(x86_slot::ax).is(count / 3 * 2 + count % 3));
      const uint64_t frame = machine.registers().get(x86_slot::sp).number();
      CHECK(state->memory().read(frame, 8).is(code + count % 3 * 2));
    }
}

TEST_CASE("a device's symbol forks a machine, whose other half goes on in another worker") {
  // in al, 0x50; cmp al, 7; jne past the next; mov [0x7000], al; mov [device + 4], al; cli; hlt
  Bench bench("\xe4\x50\x3c\x07\x75\x07\x88\x04\x25\x00\x70\x00\x00\x88\x04\x25\x04\x00\x20\x00\xfa\xf4"sv);
  Machine first(bench.setup()), second(bench.setup());
  const std::unique_ptr<State> unequal = bench.kernel.start(first);
  REQUIRE(first.run(*unequal, 100) == Pause::Forked);
  const std::unique_ptr<State> equal = std::move(first.forks().back());
  {
    Relocator relocator(second.terms());
    equal->relocate(relocator);
  }
  REQUIRE(second.run(*equal, 100) == Pause::Ended);
  REQUIRE(first.run(*unequal, 100) == Pause::Ended);
  CHECK(second.simplify(equal->memory().read_physical(0x7000, 1)).is(7));
  CHECK(unequal->memory().read(0x7000, 1).is(0));
  REQUIRE(bench.card.written.size() == 2);
  CHECK(bench.card.written[1].first == device + 4);
  CHECK(bench.card.written[1].second == Value(first.terms().variable(1, 8)));
}
