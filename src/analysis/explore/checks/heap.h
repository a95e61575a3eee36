// The heap of a checked run. It stands in for the C library's, so that blocks have room between them, may
// have symbolic sizes, and are never used again.
#pragma once

#include "analysis/explore/checks/finding.h"

#include <map>

namespace clew {

struct HeapBlock {
  uint64_t start = 0;
  uint64_t slot_end = 0; ///< its slot begins where the last one ends, and has a margin on either side
  Value size;
  std::shared_ptr<const Trace> allocated, freed;
  auto fields() { return std::tie(start, slot_end, size, allocated, freed); }
};

/// The process's component.
struct HeapBlocks {
  uint64_t start = 0, end = 0;
  std::vector<Shared<std::vector<HeapBlock>>> runs; ///< by address; forks share them
  auto fields() { return std::tie(start, end, runs); }

  /// The block in whose slot `address` is, or else the last. Null outside the heap.
  const HeapBlock* at(uint64_t address) const;
};

const HeapBlocks& heap_blocks(Machine& machine);

/// Serves the allocator's functions. Thread-safe.
class Allocator {
public:
  explicit Allocator(const Checks& checks) : checks_(checks) {}

  static std::vector<std::string_view> functions();
  /// At the function's first instruction.
  std::function<void(Machine&)> hook_for(std::string_view function);

  /// 0 if no real machine would have room, or the path has ended. It forks only before it changes anything.
  uint64_t allocate(Machine& machine, Value size, bool is_cleared = true, uint64_t alignment = 0);
  /// Reports the block to which no pointer is left, if there is one.
  static void find_leak(Machine& machine);

private:
  struct Function {
    std::string_view name;
    void (*run)(Allocator&, Machine&);
  };
  static std::span<const Function> table();

  std::shared_ptr<const Trace> shared_trace(Machine& machine);
  const HeapBlock* block_to_free(Machine& machine, uint64_t pointer);
  void release(Machine& machine, uint64_t start);
  void reallocate(Machine& machine);
  void allocate_into(Machine& machine);

  const Checks& checks_;
  std::mutex mutex_;
  std::map<Trace, std::shared_ptr<const Trace>> traces_;
};

} // namespace clew
