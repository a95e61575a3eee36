// What a path knows of the driver, its device and what it has been asked to do.
#pragma once

#include "analysis/drivers/drivers.h"
#include "analysis/drivers/module_object.h"
#include "cpu/registers.h"

#include <array>
#include <map>

namespace clew::drivers {

class Bench;

/// Makes at most one call of the kernel, and any choice before any change.
using Step = std::function<void(Bench&)>;
using Routine = std::vector<Step>;
/// Stands for a text that the bench keeps.
using Label = uint32_t;

/// The events of a path. Forks share all but the last few.
class Journal {
public:
  struct Note {
    Event::Kind kind = Event::Kind::Entry;
    Label label = 0;
    uint64_t site = 0, value = 0, count = 1;
    VariableId variable = 0; ///< in place of the value
  };
  void add(const Note& note);
  std::vector<Note> notes() const;

private:
  using Chunk = std::vector<Note>;
  Shared<std::vector<Shared<Chunk>>> earlier_ = Shared<std::vector<Shared<Chunk>>>::make();
  Chunk recent_;
};

/// One call of an entry point.
struct Activation {
  struct Caller {
    uint64_t stack_pointer = 0, instruction = 0;
  };
  /// The load that a register's value was computed from.
  struct Origin {
    uint64_t address = 0, instruction = 0;
    bool is_overwritten = false; ///< by an interrupt handler
  };
  uint64_t serial = 0, function = 0, stack_pointer = 0;
  std::vector<Caller> callers;
  std::array<Origin, 16> origins{};
};

/// Memory that the driver has allocated. It is never given back, so that a late use shows.
struct Allocation {
  const char* noun = "memory";
  uint64_t size = 0;
  uint64_t slack = 0; ///< bytes after it that belong to nothing
  uint64_t site = 0, freed_at = 0;
  bool is_shared = false;  ///< with the device
  bool is_managed = false; ///< the kernel frees it
};

/// Something else that the driver must give back.
struct Holding {
  enum class Kind : uint8_t { Mapping, Region, Interrupt };
  Kind kind = Kind::Mapping;
  uint64_t key = 0, site = 0;
};

struct HeldLock {
  uint64_t address = 0, site = 0, activation = 0;
};

struct InterruptHandler {
  uint64_t line = 0, function = 0, thread = 0, data = 0;
};

struct Interruption {
  Registers registers;
  uint64_t pc = 0, site = 0;
  size_t activations = 0; ///< that it has interrupted
  InterruptHandler handler;
  auto fields() { return std::tie(registers); }
};

/// The reads of the device at one place in one chain of calls.
struct Poll {
  uint32_t rounds = 0;
  uint32_t tested_rounds = 0; ///< that a fork has followed
  uint32_t idle_rounds = 0;   ///< in a row, that have changed nothing
  VariableId variable = 0;    ///< of the last answer that had one
  uint64_t effects = 0, digest = 0, began = 0;
};

struct Device {
  struct Window {
    bool has_ports = false;
    uint64_t start = 0, size = 0;
  };
  std::optional<PciIdentity> identity;
  unsigned kind = 0; ///< its place in the driver's table
  std::array<Bar, 6> bars{};
  std::array<uint8_t, 64> header{};
  std::vector<Window> fixed;  ///< what the driver has claimed by address
  std::set<uint64_t> streams; ///< buffers that are mapped for it to write, by physical address
  std::map<uint64_t, Poll> polls;
  uint64_t untested_poll = 0;
  bool is_polled = false; ///< for long, so that effects are noted
  uint64_t effects = 0;   ///< a sum of hashes of what the driver has done meanwhile
};

/// What the workload has opened or learnt.
struct Handles {
  uint64_t user_buffer = 0, kernel_buffer = 0, socket = 0;
  uint64_t bus = 0, pci_device = 0, device = 0;
  uint64_t net_device = 0, interface_index = 0;
  uint64_t character_device = 0, file = 0;
  bool is_up = false;
  unsigned requests = 0; ///< that have been chosen
};

/// The state's component. Such states are never merged or saved, so only what holds terms is a field.
struct Path {
  struct Position {
    const Routine* routine = nullptr;
    size_t next = 0;
    uint64_t stack_pointer = 0;
  };
  struct Return {
    uint64_t stack_pointer = 0, address = 0;
    std::function<void()> action;
  };
  std::vector<Position> positions;
  std::vector<Return> returns;
  uint64_t call_began = 0;                         ///< the workload's last, in instructions
  unsigned idles = 0, clock_reads = 0, sleeps = 0; ///< since then
  uint64_t skipped_nanoseconds = 0;

  Journal journal;
  uint64_t answers = 0, choices = 0;
  unsigned detours = 0;    ///< choices that did not go the usual way
  unsigned chosen = 0;     ///< the way that a fork is to go at its first choice
  uint64_t noise = 0;      ///< seeds the model's first guess at answers; with 0 they are 0
  uint64_t last_offer = 0; ///< when an interrupt was last offered, in instructions
  uint64_t unrecorded = 0; ///< the last block that no recording had
  bool has_failure = false, was_interrupted = false, is_thread_woken = false;
  /// Whether a handler at rest has written to the driver's memory. What follows is then searched apart, since
  /// the driver tests that memory without a fork.
  bool has_handled_event = false;

  std::vector<Activation> activations;
  uint64_t serials = 0;
  uint64_t site = 0;   ///< the unit's last instruction that jumped
  uint64_t target = 0; ///< the kernel's function that it called
  uint64_t callee = 0; ///< the same, until a contract has seen it
  bool is_outside = true;

  std::map<uint64_t, Allocation> allocations;
  std::vector<Holding> holdings;
  std::vector<HeldLock> locks;
  std::vector<InterruptHandler> handlers;
  int masks = 0; ///< of the interrupt line
  std::optional<Interruption> interruption;
  Device device;
  Handles handles;

  auto fields() { return std::tie(interruption); }
};

} // namespace clew::drivers
