#pragma once

#include "analysis/solve/goal_watch.h"
#include "cpu/bus.h"

namespace clew {

/// Sees the loads and stores of a workbench's machine.
class Tap {
public:
  virtual ~Tap() = default;
  virtual void on_load(uint64_t address, unsigned size) = 0;
  /// Returns what is stored in place of `value`.
  virtual Value on_store(uint64_t address, Value value) = 0;
  virtual void on_fork(const State& /*other*/) {}
};

/// The machine on which stages are found and inverted, and its budget. Its states need not be ones that the
/// program can really get into.
class Workbench final : private Bus {
public:
  Workbench(Engine& shared, Launch concrete, const Goals& goals, uint64_t budget, uint64_t least_block);

  /// Tells `tap` of every access to the ranges, and of some near them, in states that are copied from now on.
  void watch(Tap* tap, std::vector<AddressRange> ranges);
  /// Runs one block of a concrete state, and clears the stack that it gives up. So whatever is not zero
  /// behind a buffer belongs to something else. Returns whether that has held `text`.
  bool step(State& state, std::string_view text = {});
  /// Of the machine's state, which has ended.
  bool is_at_goal();
  /// From now on every block on the heap has at least `least_block` bytes, since a preimage may be far longer
  /// than the sample that a block was made for.
  void enlarge_allocations(const State& state);

  uint64_t work() const { return machine.work(); }
  bool is_spent() const { return work() > budget_ || engine.stop.raised(); }
  void grant(uint64_t more) { budget_ += more; }

  Engine& engine;
  Launch launch;
  Rig rig;

private:
  MachineSetup setup();
  Value claims(Value address) const override;
  Value load(Machine& /*machine*/, uint64_t address, unsigned size) override;
  void store(Machine& /*machine*/, uint64_t address, Value value) override;
  void on_fork(State& /*state*/, State& other, Value /*condition*/) override;

  GoalWatch goals_;
  uint64_t budget_;
  uint64_t least_block_; ///< 0 once the allocators are hooked
  std::string frame_;    ///< the last that was cleared
  Tap* tap_ = nullptr;
  std::vector<AddressRange> ranges_;

public:
  mutable Machine machine;
};

} // namespace clew
