// How taints pass through operations. Those with an open origin have terms, so that the solver can say
// whether a branch can really go the other way. Pointers are too common for that: they only carry their
// region, until the program uses one as a number.
#pragma once

#include "analysis/stability/shadow.h"
#include "cpu/machine.h"

namespace clew::tracing {

/// Memory that moves as a whole between runs.
struct Region {
  OriginSet origin = 0;
  uint8_t alignment_bits = page_bits;
  bool is_heap_block = false;
  bool is_freed = false;
};

class Taints {
public:
  /// `region_at` gives 0 for a number that is no address.
  Taints(Origins& origins, const MachineSetup& setup, std::function<uint32_t(uint64_t)> region_at);

  const Taint& operator[](Cell cell) const { return taints_[cell >> 3]; }
  uint32_t add_region(const Region& region);
  Region& region(uint32_t number) { return regions_[number]; }

  /// These return the number of a taint, which is 0 if it would say nothing.
  uint32_t shared(OriginSet origins, uint32_t region = 0, Taint::Mark mark = Taint::Mark::None);
  /// A value of its own. `shape` makes it from a new variable of `bits`, if an origin is open.
  uint32_t fresh(OriginSet origins, unsigned width, unsigned bits = 0,
                 const std::function<Value(Value)>& shape = nullptr);
  OriginSet origins_of(const Cells& cells);

  /// An operand, with the number that it is in this run.
  struct Input {
    const Cells* cells;
    Value number;
  };
  /// The C library reads past the ends of strings and aligns its pointers, so in code that is not `is_own`
  /// neither counts.
  Cells apply(const ir::Instruction& at, std::span<const Input> inputs, uint64_t result, bool is_own);
  /// What `loaded` becomes if it was read through `address`.
  Cells through(const Cells& address, const Cells& loaded, unsigned width, bool is_own);
  /// What `stored` becomes if it is written through `address`, as into a hash table with a random seed.
  Cells placed(const Cells& address, Cells stored, unsigned width);
  /// The open origins that can make it another number.
  OriginSet can_change(const Input& input);

private:
  struct Operand {
    Value value;
    OriginSet origins = 0;
    uint32_t region = 0;
  };
  /// The regions of sums and differences of pointers that do not cancel.
  static constexpr uint32_t mixed = 1, heap_gap = 2;

  bool has_room() const;
  Value variable(OriginSet origins, unsigned width);
  Value part_of(Cell first, unsigned width, Value number);
  Operand operand_of(const Input& input, bool is_own);
  void use_as_number(Operand& operand, unsigned low_bit = 0);
  std::optional<Cells> move_bytes(const ir::Instruction& at, std::span<const Input> inputs);
  uint32_t region_of_sum(Op op, std::span<const Operand> operands, Value result);
  void let_change_places(std::span<Operand> operands, std::span<const Input> inputs);
  OriginSet compare_pointers(Op op, std::span<Operand> operands, std::span<const Input> inputs);
  uint32_t region_of_result(const ir::Instruction& at, std::span<Operand> operands,
                            std::span<const Input> inputs, Value result, bool is_own);

  Origins& origins_;
  unsigned word_bits_;
  std::function<uint32_t(uint64_t)> region_at_;
  TermStore terms_;
  Solver solver_;
  std::vector<Taint> taints_{1};
  std::vector<Region> regions_{3};
  std::unordered_map<uint32_t, Value> region_shifts_;
  std::map<std::pair<uint32_t, uint32_t>, Value> are_swapped_; ///< by two heap blocks
  std::vector<OriginSet> variable_origins_;
  std::unordered_map<uint64_t, uint32_t> shared_;
};

} // namespace clew::tracing
