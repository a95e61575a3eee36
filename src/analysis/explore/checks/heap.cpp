#include "analysis/explore/checks/heap.h"

#include "analysis/explore/checks/uninitialized.h"
#include "cpu/calling.h"
#include "os/guest_bytes.h"
#include "os/linux/system.h"

#include <bit>
#include <fmt/core.h>

namespace clew {
namespace {

constexpr size_t run_size = 32;
constexpr uint64_t least_alignment = 16, least_margin = 32, widest_margin = 2048;

HeapBlocks& edit_heap(Machine& machine) { return machine.state().process().components.edit<HeapBlocks>(); }

/// Requests above this fail.
uint64_t largest_block(const Arch& arch) { return arch.word_bits == 64 ? uint64_t{1} << 40 : low_mask(31); }

/// The most that `size` can be, once far larger sizes have been forked off. Nothing if it is too large.
std::optional<uint64_t> capacity_for(Machine& machine, Value size) {
  for (const uint64_t step : {uint64_t{1} << 16, uint64_t{1} << 24, largest_block(machine.arch())})
    if (machine.prefer(ule(size, step)))
      return std::min(step, machine.solver().bounds(machine.state().path, size).last);
  return std::nullopt;
}

/// Far from both the program's break and the mappings.
void map_heap(Machine& machine) {
  const bool is_wide = machine.arch().word_bits == 64;
  const uint64_t size = is_wide ? uint64_t{1} << 44 : 768 << 20,
                 end = is_wide ? uint64_t{1} << 46 : 0x5000'0000;
  const std::optional<uint64_t> gap =
      machine.memory().mappings().highest_gap(size, MemoryLayout::lowest, end);
  if (!gap) return;
  machine.memory().map({*gap, *gap + size, Read | Write});
  edit_heap(machine) = {*gap, *gap + size};
}

/// Whether the C library's own allocator made it, before it was replaced or through a function that was not.
bool is_foreign_block(Machine& machine, uint64_t pointer) {
  const ProcessInfo* process = machine.state().process().components.find<ProcessInfo>();
  return !heap_blocks(machine).at(pointer) &&
         ((process && pointer >= process->heap_start && pointer < process->heap_end) ||
          !is_direct_call(machine));
}

uint64_t number_argument(Machine& machine, unsigned index) {
  return machine.concretize(CallFrame(machine).argument(index));
}

void give(Machine& machine, uint64_t result) {
  if (!machine.state().ending) CallFrame(machine).finish(machine.word(result));
}

} // namespace

const HeapBlock* HeapBlocks::at(uint64_t address) const {
  if (address - start >= end - start || runs.empty()) return nullptr;
  const auto run =
      std::ranges::upper_bound(runs, address, {}, [](const auto& one) { return one->back().slot_end; });
  return run == runs.end() ? &runs.back()->back()
                           : &*std::ranges::upper_bound(**run, address, {}, &HeapBlock::slot_end);
}

const HeapBlocks& heap_blocks(Machine& machine) {
  static const HeapBlocks none;
  const HeapBlocks* heap = machine.state().process().components.find<HeapBlocks>();
  return heap ? *heap : none;
}

std::shared_ptr<const Trace> Allocator::shared_trace(Machine& machine) {
  const Trace trace = trace_of(machine);
  const std::lock_guard lock(mutex_);
  std::shared_ptr<const Trace>& shared = traces_[trace];
  if (!shared) shared = std::make_shared<const Trace>(trace);
  return shared;
}

uint64_t Allocator::allocate(Machine& machine, Value size, bool is_cleared, uint64_t alignment) {
  const std::optional<uint64_t> capacity = capacity_for(machine, size);
  if (!capacity || alignment > largest_block(machine.arch())) return 0;
  if (heap_blocks(machine).end == 0) map_heap(machine);
  HeapBlocks& heap = edit_heap(machine);
  const uint64_t margin = std::clamp(*capacity, least_margin, widest_margin),
                 used = heap.runs.empty() ? heap.start : heap.runs.back()->back().slot_end,
                 start = align_up(used + std::max(least_margin, margin / 8),
                                  std::bit_ceil(std::max(alignment, least_alignment)));
  if (start + *capacity + margin > heap.end) {
    machine.end(
        {Ending::Kind::Unsupported, {}, "the checked heap, which uses no block twice, has no room left"});
    return 0;
  }
  if (heap.runs.empty() || heap.runs.back()->size() == run_size) heap.runs.emplace_back();
  heap.runs.back().edit().push_back(
      {start, start + *capacity + margin, machine.simplify(size), shared_trace(machine)});
  if (checks_.uninitialized && !is_cleared) make_uninitialized(machine, start, *capacity);
  return start;
}

/// Null once that is reported as a bug.
const HeapBlock* Allocator::block_to_free(Machine& machine, uint64_t pointer) {
  const HeapBlock* block = heap_blocks(machine).at(pointer);
  if (block && block->start == pointer && !block->freed) return block;
  Finding finding{BugKind::InvalidFree, "what is freed is not on the heap"};
  if (block) {
    finding.allocated = *block->allocated;
    finding.what = fmt::format("what is freed is at offset {} of a heap block",
                               static_cast<int64_t>(pointer - block->start));
  }
  if (block && block->freed) finding.freed = *block->freed;
  if (block && block->start == pointer)
    finding.kind = BugKind::DoubleFree, finding.what = "a heap block is freed again";
  report_finding(machine, std::move(finding));
  return nullptr;
}

void Allocator::release(Machine& machine, uint64_t start) {
  auto& runs = edit_heap(machine).runs;
  std::vector<HeapBlock>& run =
      std::ranges::upper_bound(runs, start, {}, [](const auto& one) { return one->back().slot_end; })->edit();
  HeapBlock& block = *std::ranges::find(run, start, &HeapBlock::start);
  block.freed = shared_trace(machine);
  if (const uint64_t first = align_up(start, page_size), end = page_of(block.slot_end); first < end)
    machine.memory().discard(first, end);
}

void Allocator::reallocate(Machine& machine) {
  const uint64_t old = number_argument(machine, 0);
  const Value size = CallFrame(machine).argument(1);
  if (old == 0) return give(machine, allocate(machine, size, false));
  if (is_foreign_block(machine, old)) return;
  const HeapBlock* block = block_to_free(machine, old);
  if (!block) return;
  const Value old_size = block->size;
  const uint64_t room = block->slot_end - old;
  if (machine.branch(eq(size, 0))) return release(machine, old), give(machine, 0);
  const uint64_t moved = allocate(machine, size, false);
  if (moved == 0) return give(machine, 0);
  const auto most = [&](Value value) { return machine.solver().bounds(machine.state().path, value).last; };
  const uint64_t kept =
      std::min({most(old_size), most(size), room, heap_blocks(machine).at(moved)->slot_end - moved});
  // Pages that were never written hold zeros, as the new ones do.
  for (const uint64_t page : machine.memory().written_pages(page_of(old), align_up(old + kept, page_size))) {
    const uint64_t from = std::max(page, old);
    const GuestBytes bytes =
        GuestBytes::copied(machine.memory(), from, std::min(page + page_size, old + kept) - from);
    bytes.restore(machine.memory(), moved + (from - old));
  }
  release(machine, old);
  give(machine, moved);
}

void Allocator::allocate_into(Machine& machine) {
  const uint64_t place = number_argument(machine, 0), alignment = number_argument(machine, 1);
  if (!std::has_single_bit(alignment) || alignment < machine.arch().word_bytes())
    return give(machine, EINVAL);
  const uint64_t start = allocate(machine, CallFrame(machine).argument(2), false, alignment);
  if (start != 0) machine.store(machine.word(place), machine.word(start));
  give(machine, start != 0 ? 0 : ENOMEM);
}

std::span<const Allocator::Function> Allocator::table() {
  constexpr auto aligned = [](Allocator& self, Machine& machine) {
    const uint64_t alignment = number_argument(machine, 0);
    give(machine, self.allocate(machine, CallFrame(machine).argument(1), false, alignment));
  };
  static const Function all[] = {
      {"malloc",
       [](Allocator& self, Machine& machine) {
         give(machine, self.allocate(machine, CallFrame(machine).argument(0), false));
       }},
      {"free",
       [](Allocator& self, Machine& machine) {
         const uint64_t pointer = number_argument(machine, 0);
         if (pointer != 0 && is_foreign_block(machine, pointer)) return;
         if (pointer != 0 && self.block_to_free(machine, pointer)) self.release(machine, pointer);
         give(machine, 0);
       }},
      {"calloc",
       [](Allocator& self, Machine& machine) {
         const Value count = CallFrame(machine).argument(0), each = CallFrame(machine).argument(1);
         const bool fits = machine.prefer(eq(apply(operation(Op::UMulHigh, count.width()), count, each), 0));
         give(machine, fits ? self.allocate(machine, count * each) : 0);
       }},
      {"realloc", [](Allocator& self, Machine& machine) { self.reallocate(machine); }},
      {"memalign", aligned},
      {"aligned_alloc", aligned},
      {"posix_memalign", [](Allocator& self, Machine& machine) { self.allocate_into(machine); }},
      {"valloc",
       [](Allocator& self, Machine& machine) {
         give(machine, self.allocate(machine, CallFrame(machine).argument(0), false, page_size));
       }},
      {"malloc_usable_size", [](Allocator&, Machine& machine) {
         if (const HeapBlock* block = heap_blocks(machine).at(number_argument(machine, 0)))
           CallFrame(machine).finish(block->size);
       }}};
  return all;
}

std::vector<std::string_view> Allocator::functions() {
  std::vector<std::string_view> names;
  for (const Function& function : table()) names.push_back(function.name);
  return names;
}

std::function<void(Machine&)> Allocator::hook_for(std::string_view function) {
  return [this, run = std::ranges::find(table(), function, &Function::name)->run](Machine& machine) {
    run(*this, machine);
  };
}

} // namespace clew
