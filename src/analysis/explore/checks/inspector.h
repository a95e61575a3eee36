#pragma once

#include "analysis/explore/checks/block_plan.h"
#include "analysis/explore/checks/bounds.h"
#include "cpu/monitor.h"

#include <unordered_map>

namespace clew {

/// Hears where the program's own code goes, on one machine.
class Tracker {
public:
  virtual ~Tracker() = default;
  /// `from` is the instruction that jumped there, or 0 if none did.
  virtual void on_block(const ir::Block& block, uint64_t from) = 0;
  /// Whether hot blocks may run as generated code, of which it hears nothing.
  virtual bool may_miss_blocks() const { return true; }
};

/// The `from` for a tracker.
uint64_t edge_source(const State& state, const ir::Block& block, Arrival arrival);

/// Nothing is mapped below this, so a null pointer with an offset ends up there.
inline constexpr uint64_t null_pages = 1 << 16;

/// The thread's component for its last fault.
struct LastFault {
  uint64_t address = 0;
  Access access = Read;
  uint64_t pc = 0; ///< of the instruction that is to blame
  auto fields() { return std::tie(address, access, pc); }
};

/// Checks each step of one machine.
class Inspector final : public Monitor {
public:
  Inspector(Machine& machine, const CodeMap& code, const Checks& checks, const std::optional<Claim>& claim,
            std::unique_ptr<Tracker> tracker)
      : machine_(machine), code_(code), checks_(checks), claim_(claim), bounds_(machine, code, claim),
        tracker_(std::move(tracker)) {}

  const uint8_t* on_block(const ir::Block& block, Arrival arrival) override;
  void on_marked(unsigned place, const Interpreter& operands) override;
  bool may_compile(const ir::Block& block) override;
  void on_departure(const Departure& departure) override;
  void on_host_write(Value address, Value size) override;
  void after_host() override;
  void on_fault(MemoryFault fault) override;

private:
  using Step = BlockPlan::Step;

  BlockPlan& plan_of(const ir::Block& block);
  void forget_replaced_pointers();
  void check_handled_fault();
  void check_own_access(const MemoryUse& use, const Step& step, const Interpreter& operands);
  void check_variable_access(const MemoryUse& use, const Step& step, const Interpreter& operands);
  /// The largest of the numbers that make an address, and where that was found. 0 if it is the constant.
  struct Pointer {
    uint64_t number = 0;
    PointerCell cell;
  };
  Pointer pointer_of(const Step& step, const Interpreter& operands) const;
  bool is_spelled_out(uint64_t address) const;
  std::optional<MemoryObject> indexed_variable(const MemoryUse& use, const Step& step, Pointer pointer) const;
  void drop_finished_callback();
  void check_library_write(const MemoryUse& use);
  void check_jump(const Departure& departure);
  void enter_function(const Departure& call);

  Machine& machine_;
  const CodeMap& code_;
  const Checks& checks_;
  const std::optional<Claim>& claim_;
  BoundsCheck bounds_;
  std::unique_ptr<Tracker> tracker_;
  std::unordered_map<const ir::Block*, BlockPlan> plans_;
  std::array<BlockPlan*, 1024> recent_{};
  BlockPlan* running_ = nullptr;
  uint64_t last_jump_ = 0;
  std::vector<MemoryUse> host_writes_;
};

} // namespace clew
