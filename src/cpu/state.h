// Everything that one path knows. Copying a state forks it.
#pragma once

#include "cpu/components.h"
#include "cpu/lineage.h"
#include "cpu/registers.h"
#include "memory/address_space.h"
#include "solver/solver.h"

#include <optional>

namespace clew {

struct Thread {
  Registers registers;
  uint64_t pc = 0;
  Components components;
  /// Where the instruction at the pc, which has run, is still to jump.
  std::optional<Value> pending_jump;
  auto fields() { return std::tie(registers, pc, components, pending_jump); }
};

struct Process {
  AddressSpace memory;
  std::vector<Thread> threads;
  Components components;
  /// Whether it has come to run another program, for which hooks and observers of code are not meant.
  bool is_foreign = false;

  auto fields() { return std::tie(memory, threads, components, is_foreign); }
  bool merge(Process& other, Value guard);
};

/// Why a path is over.
struct Ending {
  enum class Kind : uint8_t {
    Exited,      ///< `code` is the eight-bit exit status
    Crashed,     ///< `code` is the number of the fatal signal
    Stuck,       ///< it waits or loops for ever
    Goal,        ///< it reached what was asked for
    Avoided,     ///< it reached what was to be avoided
    Unsupported, ///< the engine cannot go on, though the real program could
    Exhausted,   ///< it passed a limit on memory or time
  };
  Kind kind;
  Value code;
  std::string detail; ///< for people; guest text in it is already escaped
  auto fields() { return std::tie(kind, code, detail); }
};

/// How far a path has come, as the number of its forks in the outermost function that has forked.
struct Headway {
  uint64_t frame = 0; ///< that function's stack pointer
  uint32_t forks = 0;
  uint32_t inner_forks = 0; ///< in the functions that it has called, since the last of those
};

/// How a state came to part from its sibling.
struct ForkPoint {
  uint64_t address = 0;      ///< of the instruction or hook that forked
  uint64_t instructions = 0; ///< that the path had run
  bool outcome = false;      ///< of its condition, on this side
  bool deferred = false;     ///< whether this side is a remainder that is there only so that nothing is lost
};

/// What waiting states keep their differences from.
struct StateTemplates {
  PageTemplates pages;
  Registers::Template registers;
};

struct State {
  State() = default;
  /// One process with one thread, and nothing mapped.
  explicit State(const Arch& arch) { processes.emplace_back().threads.push_back({Registers(arch)}); }

  Process& process() { return processes[current_process]; }
  const Process& process() const { return processes[current_process]; }
  Thread& thread() { return process().threads[current_thread]; }
  const Thread& thread() const { return process().threads[current_thread]; }
  AddressSpace& memory() { return process().memory; }
  const AddressSpace& memory() const { return process().memory; }

  void relocate(Relocator& relocator);
  /// A state that waits keeps differences instead of copies. A machine unpacks it when it enters it.
  void pack(StateTemplates& templates);
  void unpack();

  std::vector<Process> processes;
  uint32_t current_process = 0;
  uint32_t current_thread = 0;
  Components components;

  PathCondition path;
  /// What must be added to `path` before the state runs. It may turn out to be impossible.
  Value unchecked = Value::truth(true);
  /// How often the solver has run out of conflicts on `unchecked`.
  uint8_t postponements = 0;
  bool is_packed = false;
  ForkPoint last_fork;
  Headway headway;
  Lineage lineage;
  uint64_t ticket = 0; ///< under which a checkpoint has it while it waits, if one does
  uint64_t instructions = 0;
  uint64_t next_interrupt = ~uint64_t{0}; ///< in `instructions`
  std::optional<Ending> ending;
};

/// One state that stands for two paths of a search that have come to the same place. Null if they differ in
/// more than values: in their mappings, say, or their open files.
std::unique_ptr<State> merged(State& first, State& second, Solver& solver);

} // namespace clew
