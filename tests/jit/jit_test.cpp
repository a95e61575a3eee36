// Generated code must do what the interpreter does.
#include "arch/x86.h"
#include "trial.h"

#include <cstdlib>
#include <doctest/doctest.h>
#include <fmt/core.h>

namespace clew::test {
namespace {

using namespace x86_slot;

/// Two machines that run one program after another, at the same address.
struct Tiers {
  explicit Tiers(const Arch& architecture) : arch(architecture) {}

  Record interpreted(State state) { return finish(interpreter, state); }
  Record compiled(State state, uint64_t slice = 100'000) { return finish(jit, state, slice); }
  double compiled_share() {
    const MachineStats& stats = jit.machine().stats();
    return static_cast<double>(stats.compiled_instructions) / static_cast<double>(stats.instructions);
  }

  const Arch& arch;
  Translator translator{arch};
  BareMachine interpreter{translator, false}, jit{translator, true};
};

struct Trial {
  Tiers& tiers;
  Random& random;
  const Program& program;
  State& start;
};

struct Series {
  unsigned programs;
  unsigned longest = 40;
  bool rewrites_itself = false;
  /// Shows that the comparison is not of the interpreter with itself.
  double least_compiled_share = 0;
};

/// `compare` returns a difference. CLEW_ROUNDS asks for that many times as many programs.
void check_programs(Series series, std::string (*compare)(Trial)) {
  const char* rounds = std::getenv("CLEW_ROUNDS");
  const uint64_t count = series.programs * (rounds ? std::stoul(rounds) : 1);
  for (const Arch* arch : {&amd64(), &x86()}) {
    Tiers tiers(*arch);
    for (uint64_t seed = 0; seed < count; ++seed) {
      Random random(seed);
      const unsigned length = 1 + random.below(series.longest);
      const Program program = random_program(random, {arch->word_bits, length, series.rewrites_itself});
      State start = starting_state(*arch, program.code, random);
      const std::string found = compare({tiers, random, program, start});
      CHECK_MESSAGE(found.empty(),
                    fmt::format("{}, seed {}, length {}: {}", arch->name, seed, length, found));
    }
    if (series.least_compiled_share > 0) CHECK(tiers.compiled_share() > series.least_compiled_share);
  }
}

std::string compare_plainly(Trial trial) {
  return difference(trial.tiers.interpreted(trial.start), trial.tiers.compiled(trial.start));
}

/// Puts a variable in place of a number, which the model keeps for it.
Value symbolic(Machine& machine, State& state, VariableId id, Value number) {
  if (number.is_symbolic()) return number;
  state.path.edit_model().set(id, number.number());
  return machine.terms().variable(id, number.width());
}

TEST_CASE("most random programs run to their end") {
  static unsigned finished = 0;
  check_programs({.programs = 200}, [](Trial trial) {
    finish(trial.tiers.interpreter, trial.start);
    finished += trial.start.thread().pc == code_start + trial.program.code.size() ? 1 : 0;
    return std::string();
  });
  CHECK(finished > 300);
}

TEST_CASE("loops whose accesses cross from one page into the next") {
  check_programs({.programs = 500, .least_compiled_share = 0.6}, compare_plainly);
}

TEST_CASE("long loops, with more live values than host registers") {
  check_programs({.programs = 100, .longest = 250, .least_compiled_share = 0.6}, compare_plainly);
}

TEST_CASE("a budget can run out in any block") {
  check_programs({.programs = 150, .least_compiled_share = 0.6}, [](Trial trial) {
    return difference(trial.tiers.interpreted(trial.start),
                      trial.tiers.compiled(trial.start, 1 + trial.random.below(30)));
  });
}

TEST_CASE("a fault stops at the exact instruction, which can then be resumed") {
  check_programs({.programs = 250, .least_compiled_share = 0.6}, [](Trial trial) {
    const Record undisturbed = trial.tiers.interpreted(trial.start);
    trial.start.memory().protect(data_end - page_size, data_end, 0);
    trial.start.memory().protect(data_start, data_start + page_size, Read);
    const Record interpreted = trial.tiers.interpreted(trial.start);
    // The last entries are the hashes of the data and the stack.
    const auto memory = [](const Record& record) { return Record(record.end() - 4, record.end()); };
    return difference(interpreted, trial.tiers.compiled(trial.start)) +
           difference(memory(undisturbed), memory(interpreted));
  });
}

TEST_CASE("a state and its copy do not see each other's stores") {
  check_programs({.programs = 200, .least_compiled_share = 0.6}, [](Trial trial) {
    const Record expected = trial.tiers.interpreted(trial.start);
    Machine& machine = trial.tiers.jit.machine();
    std::vector<State> copies;
    while (!trial.start.ending && copies.size() < 3) {
      copies.push_back(trial.start);
      machine.run(trial.start, 1 + trial.random.below(100));
    }
    std::string found = difference(expected, finish(trial.tiers.jit, trial.start));
    for (State& copy : copies) found += difference(expected, finish(trial.tiers.jit, copy));
    return found;
  });
}

TEST_CASE("symbolic bytes among concrete ones") {
  check_programs({.programs = 120, .longest = 20, .least_compiled_share = 0.2}, [](Trial trial) {
    const Record expected = trial.tiers.interpreted(trial.start);
    AddressSpace& memory = trial.start.memory();
    for (const uint64_t start : {data_start, data_end - page_size - 100, data_end - page_size}) {
      const uint64_t address = start + trial.random.below(100);
      memory.write(address,
                   symbolic(trial.tiers.jit.machine(), trial.start, address, memory.read(address, 1)));
    }
    return difference(expected, trial.tiers.compiled(trial.start));
  });
}

TEST_CASE("a symbolic register among concrete ones") {
  check_programs({.programs = 120, .longest = 12, .least_compiled_share = 0.2}, [](Trial trial) {
    const Record expected = trial.tiers.interpreted(trial.start);
    Registers& registers = trial.start.thread().registers;
    const Slot choices[] = {ax, cx, dx, si, di, vector(trial.tiers.arch.word_bits, 1, 0)};
    const Slot slot = choices[trial.random.below(std::size(choices))];
    registers.set(slot, symbolic(trial.tiers.jit.machine(), trial.start, slot, registers.get(slot)));
    return difference(expected, trial.tiers.compiled(trial.start));
  });
}

TEST_CASE("loops that rewrite their own immediates") {
  check_programs({.programs = 100, .longest = 20, .rewrites_itself = true, .least_compiled_share = 0.2},
                 compare_plainly);
}

/// The first hook adds the second on its third visit, by when the code under that has been compiled.
Record run_with_hooks(const Trial& trial, bool compiles, uint64_t first, uint64_t second) {
  HookTable hooks;
  Record visits;
  const auto visit = [&](Machine& machine) {
    visits.emplace_back(fmt::format("the time of a visit to {:x}", machine.pc()),
                        machine.state().instructions);
    machine.registers().set(ax, machine.registers().get(ax) + machine.registers().get(di));
  };
  hooks.add({first, [&](Machine& machine) {
               visit(machine);
               if (visits.size() == 3 && second != first) hooks.add({second, visit});
             }});
  BareMachine bare(trial.tiers.translator, compiles, &hooks);
  State state = trial.start;
  const Record record = finish(bare, state);
  visits.insert(visits.end(), record.begin(), record.end());
  return visits;
}

TEST_CASE("hooks run once at each visit") {
  check_programs({.programs = 150}, [](Trial trial) {
    const std::vector<uint64_t>& places = trial.program.places;
    const uint64_t first = places[trial.random.below(places.size())];
    const uint64_t second = places[trial.random.below(places.size())];
    return difference(run_with_hooks(trial, false, first, second),
                      run_with_hooks(trial, true, first, second));
  });
}

TEST_CASE("a store into the very next instruction takes effect") {
  const std::vector<uint8_t> code = {0x31, 0xc0,             // xor eax, eax
                                     0xb9, 100,  0, 0, 0,    // mov ecx, 100
                                     0x88, 0x0d, 2, 0, 0, 0, // mov [rip + 2], cl
                                     0x83, 0xc0, 0,          // add eax, 0
                                     0xe2, 0xf5,             // loop
                                     0xcc};
  for (const bool compiles : {false, true}) {
    Tiers tiers(amd64());
    Random random;
    State state = starting_state(amd64(), code, random);
    (compiles ? tiers.jit : tiers.interpreter).run_to_end(state);
    CHECK(state.thread().registers.get(ax).is(5050));
    CHECK(state.instructions == 303);
  }
}

TEST_CASE("a symbolic byte in the same page does not keep a loop out of generated code") {
  const std::vector<uint8_t> code = {0xb9, 0xe8, 3, 0, 0, // mov ecx, 1000
                                     0x01, 0x0b,          // add [rbx], ecx
                                     0xe2, 0xfc,          // loop
                                     0xcc};
  Tiers tiers(amd64());
  Random random;
  State state = starting_state(amd64(), code, random);
  const Value neighbour = tiers.jit.machine().terms().variable(1, 8);
  state.thread().registers.set(bx, data_start);
  state.memory().write(data_start, {0, 32});
  state.memory().write(data_start + 4, neighbour);
  tiers.jit.run_to_end(state);
  CHECK(state.memory().read(data_start, 4).is(500500));
  CHECK((state.memory().read(data_start + 4, 1) == neighbour));
  CHECK(tiers.compiled_share() > 0.99);
}

} // namespace
} // namespace clew::test
