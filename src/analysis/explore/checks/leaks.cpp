#include "analysis/explore/checks/heap.h"

#include <fmt/core.h>
#include <unordered_set>

namespace clew {
namespace {

/// Takes every word that points into a block for a pointer.
class Marker {
public:
  explicit Marker(Machine& machine) : machine_(machine), heap_(heap_blocks(machine)) {}

  uint64_t number_of(Value value) const { return machine_.state().path.model().evaluate(value); }
  bool is_reached(const HeapBlock& block) const { return reached_.contains(&block); }

  void follow(Value word) {
    const uint64_t pointer = number_of(word);
    const HeapBlock* block = heap_.at(pointer);
    if (block && !block->freed && pointer - block->start <= number_of(block->size) &&
        reached_.insert(block).second)
      pending_.push_back(block);
  }

  void scan(uint64_t start, uint64_t end) {
    const unsigned word = machine_.arch().word_bytes();
    for (const uint64_t page : machine_.memory().written_pages(page_of(start), align_up(end, page_size)))
      for (uint64_t at = std::max(page, align_up(start, word)); at + word <= std::min(page + page_size, end);
           at += word)
        follow(machine_.in_byte_order(machine_.memory().read(at, word)));
  }

  void finish() {
    while (!pending_.empty()) {
      const HeapBlock* block = pending_.back();
      pending_.pop_back();
      scan(block->start, block->start + number_of(block->size));
    }
  }

private:
  Machine& machine_;
  const HeapBlocks& heap_;
  std::unordered_set<const HeapBlock*> reached_;
  std::vector<const HeapBlock*> pending_;
};

} // namespace

void Allocator::find_leak(Machine& machine) {
  const HeapBlocks& heap = heap_blocks(machine);
  if (heap.runs.empty()) return;
  Marker marker(machine);
  const uint64_t top = stack_pointer(machine);
  for (const Mapping& mapping : machine.memory().mappings().all())
    if (mapping.start < heap.start || mapping.start >= heap.end)
      marker.scan(top >= mapping.start && top < mapping.end ? top : mapping.start, mapping.end);
  for (const Thread& thread : machine.state().process().threads)
    for (size_t slot = 0; slot < machine.arch().slots.size(); ++slot)
      marker.follow(thread.registers.get(slot));
  marker.finish();
  for (const auto& run : heap.runs)
    for (const HeapBlock& block : *run)
      if (!block.freed && !marker.is_reached(block))
        return report_finding(
            machine, {.kind = BugKind::Leak,
                      .what = fmt::format("a heap block of {} bytes is lost", marker.number_of(block.size)),
                      .trace = *block.allocated});
}

} // namespace clew
