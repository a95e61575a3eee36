#pragma once

#include "arch/byte_order.h"
#include "cpu/events.h"
#include "cpu/hooks.h"
#include "cpu/state.h"
#include "lift/translator.h"
#include "solver/solver.h"

namespace clew {

class Bus;
class Follower;
class Monitor;
class SourceWatch;
class Steward;
class Tape;
struct Departure;
struct Site;
struct Translation;

/// What the machines of one analysis have in common. All of it outlives them.
struct MachineSetup {
  Translator& translator;
  Kernel& kernel;
  const StopFlag& stop;
  const HookTable* hooks = nullptr;
  std::vector<Observer*> observers;
  SolverOptions solver;
  bool jit = true;
  /// How often a block is interpreted before it is compiled.
  uint32_t jit_threshold = 150;
  /// A path ends once it has written to more memory than this.
  uint64_t path_memory = ~uint64_t{0};
  Bus* bus = nullptr;
  Follower* follower = nullptr;
  Steward* steward = nullptr;
  Tape* tape = nullptr;
  SourceWatch* sources = nullptr;
  /// A store to use in place of the machine's own. Its terms cannot be collected.
  TermStore* terms = nullptr;
  /// The text of the instruction at the pc, for messages; empty if it is not known.
  std::string (*disassemble)(Machine&) = nullptr;
  std::function<std::unique_ptr<Monitor>(Machine&)> make_monitor;
};

enum class Pause : uint8_t {
  Budget,     ///< the instructions are spent, much work on terms is done, or the stop flag is raised
  Forked,     ///< `forks` holds new states; this one can go on
  Ended,      ///< see `State::ending`
  Infeasible, ///< the state's unchecked condition cannot hold
  Postponed,  ///< the solver needs more effort for that condition, and gets it next time
};

struct MachineStats {
  uint64_t instructions = 0;
  uint64_t compiled_instructions = 0; ///< those of them that ran in generated code
  uint64_t term_requests = 0;
  uint64_t forks = 0;
};

/// Executes states, on one thread. It owns the terms that they hold.
///
/// Hooks and the kernel act on the running state through the second half of this class. A fork is a
/// copy of the state as it stands, which later starts the current instruction, hook or system call
/// afresh. So they do everything that can fork before anything that they must not do twice.
class Machine {
public:
  explicit Machine(MachineSetup setup);
  ~Machine();

  /// Runs about `budget` instructions: up to the end of the block in which they run out.
  Pause run(State& state, uint64_t budget);
  /// The states that have been forked off. The caller takes them.
  std::vector<std::unique_ptr<State>>& forks() { return forks_; }
  /// Makes `state` the one that the functions below act on, as `run` does.
  void enter(State& state);
  /// Frees every term that `live` does not hold. Other states of this machine become unusable.
  void collect_terms(std::span<State* const> live);

  const MachineSetup& setup() const { return setup_; }
  const Arch& arch() const { return arch_; }
  TermStore& terms() { return setup_.terms ? *setup_.terms : *terms_; }
  Solver& solver() { return *solver_; }
  const MachineStats& stats() const { return stats_; }
  SolverStats solver_stats() const;
  /// All that it has done, in units of about one interpreted instruction. Budgets count this, not the clock.
  uint64_t work() const;

  State& state() { return *state_; }
  AddressSpace& memory() { return state_->memory(); }
  Registers& registers() { return state_->thread().registers; }
  uint64_t pc() const { return state_->thread().pc; }
  /// How the last run came to the pc.
  Arrival arrival() const;
  void jump(uint64_t address) { state_->thread().pc = address; }
  /// Never forks: a symbolic target is chosen once the current hook or system call is over.
  void jump(Value target);
  /// `number` at the width of a pointer.
  Value word(uint64_t number) const { return {number, arch_.word_bits}; }

  /// Memory is little-endian to `AddressSpace`. This turns a number into those bytes, and back.
  Value in_byte_order(Value value) const { return clew::in_byte_order(arch_, value); }
  /// A number of one to eight bytes as the guest would access it. A symbolic address may fork. Throws
  /// `MemoryFault`.
  Value load(Value address, unsigned size) { return in_byte_order(load_bytes(address, size)); }
  void store(Value address, Value value) {
    announce_write(address, word(value.width() / 8));
    store_bytes(address, in_byte_order(value));
  }
  /// Whoever writes to `memory()` on the guest's behalf says so first.
  void announce_write(Value address, Value size);
  /// The same with the first byte lowest, whatever the guest's byte order.
  Value load_bytes(Value given, unsigned size);
  void store_bytes(Value given, Value value);
  /// Throws `MemoryFault` unless all `size` bytes allow `access`.
  void check_access(uint64_t address, uint64_t size, Access access);
  /// How many of them come before the first that does not, once a steward has had its say.
  uint64_t reachable(uint64_t address, uint64_t size, Access access);

  /// Goes on with the outcome that the model gives, and forks for the other unless it is plainly impossible.
  bool branch(Value condition);
  /// Goes on with `condition` true if that is possible. What is left over is forked and deferred.
  bool prefer(Value condition) { return try_first(condition, true); }
  /// Goes on with the number that the model gives, and forks for all others.
  uint64_t concretize(Value value);
  /// Simplifies an address or a size. If it holds the place where a search of several bytes ends, as a
  /// summary of strlen gives, this forks for each place, nearest first: that only narrows single bytes,
  /// where a guarded access would tie them all together.
  Value resolve(Value value);
  /// A saved pointer that an overflow may have reached goes on intact first, since it can then be almost
  /// anything.
  Value prefer_intact(Value pointer);
  /// Adds a condition that is known to be possible, such as the range of a new variable.
  void assume(Value condition);
  /// Limits the path to where `condition` holds, which is checked when the current step is over.
  void require(Value condition) { state_->unchecked = state_->unchecked & condition; }
  /// Forks a state that has ended so if `condition` holds. This one goes on whether it does or not.
  void fork_ended(Value condition, Ending ending) {
    fork(condition, true, Lineage::Kind::Offshoot).ending = std::move(ending);
  }
  Value simplify(Value value) { return value.is_concrete() ? value : solver_->simplify(state_->path, value); }

  /// For a loop that may be long: once the stop flag is raised, this ends the step and its path.
  void check_stop() const {
    if (is_stepping_ && setup_.stop.raised()) throw Stopped{};
  }
  /// The code from the pc to the next jump, whatever hooks lie in it. Null if there is none.
  const ir::Block* block_at_pc();

  void end(Ending ending) { state_->ending = std::move(ending); }
  void report(const Caveat& caveat);
  void report_output(int stream, std::span<const Value> bytes, Value count);

private:
  friend class Interpreter;
  struct Parts;
  struct Stopped {};

  std::optional<Pause> check_condition();
  void attach_memory();
  void update_code();
  size_t bytes_before_interrupt(const ir::Block& block) const;
  void step(uint64_t budget);
  bool run_hooks(const Site& site);
  Translation* find_translation(Site& site);
  std::vector<uint64_t> slots_in_model();
  bool announce_float_flags(const ir::Block& block);
  bool is_compiled(Site& site, Translation& translation);
  void run_compiled(Site& site, Translation& translation, uint64_t budget);
  void interpret(const ir::Block& block, bool settle);
  void leave_block(const Departure& departure);
  std::string code_at_pc();

  State& fork(Value condition, bool outcome, Lineage::Kind kind = Lineage::Kind::Split);
  bool try_first(Value condition, bool defers_rest);
  void finish_jump();

  Value is_accessible(Value address, unsigned size, Access access);
  std::optional<uint64_t> device_at(uint64_t address, unsigned size, Access access);
  void after_device();
  Value settle_address(Value address, unsigned size, Access access);
  std::vector<uint64_t> choose_window(Value address);
  std::vector<uint64_t> narrow_address(Value address, unsigned size, Access access);

  MachineSetup setup_;
  const Arch& arch_;
  std::unique_ptr<TermStore> terms_;
  std::unique_ptr<Solver> solver_;
  std::unique_ptr<Parts> parts_;
  State* state_ = nullptr;
  bool is_stepping_ = false; ///< only then is there a step to end
  uint64_t restart_pc_ = 0;  ///< where a fork resumes
  std::vector<std::unique_ptr<State>> forks_;
  MachineStats stats_;
};

} // namespace clew
