#pragma once

#include "analysis/stability/changes.h"
#include "analysis/stability/library_model.h"
#include "analysis/stability/memory_map.h"
#include "analysis/stability/tally.h"
#include "cpu/interpreter.h"
#include "cpu/sources.h"

namespace clew::tracing {

/// What the branches of the tracked calls depend on.
struct Dependences {
  struct Branch {
    OriginSet origins = 0;
    OriginSet risks = 0; ///< those that can send it another way, if it is the subject's own
    unsigned queries = 0;
    uint64_t block = 0;
    std::string input;
  };
  Origins origins;
  std::unordered_map<uint64_t, Branch> branches;
  std::set<std::string> pinned;          ///< the names of the sources that were met and left out
  std::map<std::string, bool> variables; ///< of the environment, and whether calls have seen one change
};

/// What a hook or a system call has done.
struct HostStep {
  std::vector<Source> sources;
  std::vector<AddressRange> writes;
  std::optional<Slot> result; ///< the register that it has set, if it has returned
  bool is_for_stand_in = false;
};

bool is_pinned(const Fixes& fixes, Cause::Kind kind, std::string_view name);
Cause::Kind cause_of(Source::Kind kind);

/// Follows the values of one interpreted process to the branches that they decide. It goes over each block
/// once that has run, when the interpreter still has all its numbers.
class Tracker {
public:
  struct Task {
    bool is_whole_run = false;
    const Changes& changes;
    const Fixes& fixes;
    const std::set<std::string>& changing_answers; ///< of system calls
    std::string input;
    std::set<uint64_t> awaited; ///< branches; each goes once it has run in a call
  };
  Tracker(Machine& machine, const Engine& engine, const Recorder& recorder, Dependences& found, Task& task);

  /// A call counts from `begin_call` to `end_call`. A repeated one has the registers of the last.
  void begin_call(bool is_repeated, bool counts);
  void end_call() { is_in_call_ = is_seeded_ = false; }
  void forget(uint64_t address, uint64_t size) { memory_.fill(address, size, 0); }

  /// As for a `Monitor`.
  size_t admit(const ir::Block& block);
  void on_block(const ir::Block& block);
  void on_operands(const Interpreter& operands) { operands_ = &operands; }
  void on_departure(const Departure& departure);
  void after_host(const HostStep& step);
  void on_fault();

private:
  /// A known function that has not returned.
  struct OpenCall {
    const KnownFunction* function = nullptr;
    uint64_t return_address = 0, stack_pointer = 0, site = 0;
    bool is_from_own = false;
    std::array<uint64_t, 4> arguments{};
  };
  struct Traits {
    bool is_own = false, is_instrumentation = false;
    size_t admitted = 0;
  };
  struct Writer {
    uint64_t pc = 0;
    uint32_t thread = 0;
  };
  struct Strand {
    std::vector<Cells> slots;
    std::vector<uint64_t> numbers; ///< that those cells are for; a hook or a signal may have put others there
    std::optional<OpenCall> call;
    /// What a stand-in has got from the system, and will hand on where no taint can follow it.
    std::optional<Source> relayed;
    uint64_t callers_stack = 0; ///< the stack pointer when code last made a call
    uint64_t last_own = 0;      ///< the subject's last instruction
    bool was_own = false;       ///< the last block
  };

  // tracker.cpp
  Strand& strand();
  bool makes_address(const ir::Block& block, uint16_t offset);
  const Traits& traits_of(const ir::Block& block);
  void follow(const ir::Block& block, std::optional<uint64_t> stop);
  Cells get(Strand& current, Slot slot, uint64_t number) const;
  /// For what the register holds now.
  void set_slot(Slot slot, const Cells& cells);
  Cells constant(const ir::Instruction& at);
  Cells load(const ir::Instruction& at, ir::Ref place, uint64_t pc);
  void resolve_marks(uint64_t address, unsigned size, Cells& cells, Value bytes, uint64_t pc);
  void store(const ir::Instruction& at, uint64_t pc);
  void decide(ir::Ref condition, const ir::Block& block, uint64_t pc);
  void mark_unwritten_stack();
  void mark_state();
  void read_sanitizer_shadow();
  Cells in_memory_order(Cells cells, unsigned size) const;
  Cells pointer(uint32_t region) { return cells_of(taints_.shared(0, region), word_bits_); }
  OriginSet origin(Cause::Kind kind, std::string_view name, bool is_open = true);

  // tracked_sources.cpp
  void arrive(uint64_t pc);
  void finish(const OpenCall& call);
  Cells allocate(const OpenCall& call, uint64_t block);
  Cells draw(const OpenCall& call);
  Cells read_variable(const OpenCall& call);
  void note_host_write(AddressRange written);
  void relay(Source source, const HostStep& step);
  void taint(const Source& source, const HostStep& step);
  Cells cells_for(const Source& source, Value number);

  Machine& machine_;
  const Engine& engine_;
  const Recorder& recorder_;
  Dependences& found_;
  Origins& origins_;
  Task& task_;
  const unsigned word_bits_;
  Taints taints_;
  MemoryMap map_;
  ShadowMemory memory_;
  std::deque<Strand> strands_;
  std::vector<Cells> results_;
  Strand at_entry_;
  std::unordered_map<const ir::Block*, Traits> traits_;
  std::vector<uint32_t> background_;             ///< the threads that were there when the call began
  std::unordered_map<uint64_t, Writer> writers_; ///< of the words that change
  std::unordered_map<uint64_t, const KnownFunction*> functions_;
  size_t known_modules_ = 0;
  std::map<std::string, std::optional<std::string>> variables_; ///< of the environment, as first read
  AddressRange sanitizer_shadow_;
  const Interpreter* operands_ = nullptr;
  const ir::Block* open_block_ = nullptr;
  bool runs_own_ = false, runs_instrumentation_ = false, is_in_call_ = false;
  /// The C library's generator: what its seed comes from, and whether no earlier call may have drawn since.
  OriginSet seed_ = 0;
  bool is_seeded_ = task_.is_whole_run;
};

} // namespace clew::tracing
