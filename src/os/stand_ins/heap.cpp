#include "os/stand_ins/heap.h"

#include <bit>

namespace clew::stand_in {
namespace {

constexpr uint64_t in_use = 1, largest_block = uint64_t{1} << 34;

/// The process's component.
struct Arena {
  uint64_t used = 0, mapped = 0; ///< from the heap's start
  /// The first free block of each size. Its first word leads to the next.
  std::map<uint64_t, uint64_t> free;
  auto fields() { return std::tie(used, mapped, free); }
};

/// A size that is enough for every value of `size`, since a program may not tell one block's end from
/// another.
uint64_t enough(const Call& call, Value size) {
  size = call.machine.simplify(size);
  for (const uint64_t usual : {uint64_t{1} << 16, uint64_t{1} << 28})
    if (size.is_symbolic() && call.machine.prefer(ule(size, usual))) return std::min(call.most(size), usual);
  return call.machine.prefer(ule(size, std::min(largest_block, low_mask(size.width() - 1))))
             ? call.machine.concretize(size)
             : ~uint64_t{0};
}

uint64_t overhead(const Call& call) { return call.word_bytes() * (call.is_windows() ? 2 : 1); }

Value block_or_failure(const Call& call, uint64_t block) {
  return block != 0 ? call.word(block) : call.fail(ENOMEM, 0);
}

Value product(const Call& call, Value a, Value b) {
  const Value overflows = ne(apply(operation(Op::UMulHigh, a.width()), a, b), 0);
  return call.machine.prefer(~overflows) ? a * b : call.word(-1);
}

Value resize_block(const Call& call, Value size) {
  const uint64_t block = call.pointer(0);
  if (block != 0 && !call.machine.prefer(ne(size, 0))) return Heap(call).free(block), call.word(0);
  return block_or_failure(call, Heap(call).reallocate(block, enough(call, size)));
}

uint64_t aligned_block(const Call& call, uint64_t alignment, Value size) {
  return Heap(call).allocate_fresh(enough(call, size), std::bit_ceil(std::min(alignment, largest_block)));
}

Value new_object(Call& call) {
  const uint64_t block = Heap(call).allocate(enough(call, call.argument(0)));
  if (block == 0 && !call.name.ends_with("nothrow_t")) call.give_up("std::bad_alloc");
  return call.word(block);
}

} // namespace

/// Large sizes are rounded up by an eighth at most, so that a block which keeps growing can often stay.
uint64_t Heap::with_header(uint64_t size) const {
  constexpr uint64_t small = 1024;
  const uint64_t word = call_.word_bytes();
  return std::max(align_up(size + overhead(call_), size <= small ? libc::heap_alignment(call_.machine.arch())
                                                                 : std::bit_floor(size) / 8),
                  4 * word);
}

uint64_t Heap::with_size(uint64_t block, uint64_t size) const {
  if (call_.is_windows()) call_.store_word(block + capacity(block), size);
  return block;
}

uint64_t Heap::usable_size(uint64_t block) const {
  return call_.is_windows() ? call_.load_word(block + capacity(block)) : capacity(block);
}

bool Heap::grow_to(uint64_t end) const {
  constexpr uint64_t spare = 128 << 10;
  const uint64_t start = call_.runtime.heap_start;
  Arena& arena = call_.statics<Arena>();
  if (end > start + arena.mapped) {
    const uint64_t from = start + arena.mapped, to = align_up(end + spare, page_size);
    if (to > call_.runtime.system.layout.mapping_end ||
        !call_.machine.memory().mappings().overlapping(from, to).empty())
      return false;
    call_.machine.memory().map({from, to, Read | Write, nullptr, 0, "[heap]"});
    arena.mapped = to - start;
    // There the process has no break, and this is what counts as its heap.
    if (call_.is_windows()) call_.statics<ProcessInfo>().heap_end = to;
  }
  arena.used = end - start;
  return true;
}

uint64_t Heap::allocate_fresh(uint64_t size, uint64_t alignment) const {
  if (size > largest_block) return 0;
  const uint64_t word = call_.word_bytes(), total = with_header(size);
  const uint64_t block = align_up(call_.runtime.heap_start + call_.statics<Arena>().used + word,
                                  std::max<uint64_t>(alignment, libc::heap_alignment(call_.machine.arch())));
  if (!grow_to(block - word + total)) return 0;
  call_.store_word(block - word, total | in_use);
  return with_size(block, size);
}

uint64_t Heap::allocate(uint64_t size) const {
  if (size > largest_block) return 0;
  const uint64_t total = with_header(size), block = call_.statics<Arena>().free[total];
  if (block == 0) return allocate_fresh(size);
  const uint64_t next = call_.load_word(block);
  call_.store_word(block - call_.word_bytes(), total | in_use);
  call_.store_word(block, 0);
  call_.statics<Arena>().free[total] = next;
  return with_size(block, size);
}

uint64_t Heap::capacity(uint64_t block) const {
  const uint64_t word = call_.word_bytes(), header = call_.load_word(block - word), total = header & ~in_use;
  const uint64_t offset = block - word - call_.runtime.heap_start, used = call_.statics<Arena>().used;
  if (block % word != 0 || offset >= used || total < 4 * word || total % 8 != 0 || total > used - offset)
    throw libc::Abort{"free(): invalid pointer"};
  if (!(header & in_use)) throw libc::Abort{"free(): double free detected in tcache 2"};
  return total - overhead(call_);
}

void Heap::free(uint64_t block) const {
  if (block == 0) return;
  const uint64_t size = capacity(block), total = size + overhead(call_);
  constexpr uint64_t large = 128 << 10;
  if (size >= large) call_.machine.memory().discard(align_up(block, page_size), page_of(block + size));
  call_.store_word(block - call_.word_bytes(), total);
  call_.store_word(block, std::exchange(call_.statics<Arena>().free[total], block));
}

uint64_t Heap::reallocate(uint64_t block, uint64_t size) const {
  if (block == 0) return allocate(size);
  const uint64_t held = capacity(block), word = call_.word_bytes();
  if (size <= held) return with_size(block, size);
  const bool is_last =
      block - word + held + overhead(call_) == call_.runtime.heap_start + call_.statics<Arena>().used;
  if (is_last && size <= largest_block && grow_to(block - word + with_header(size)))
    return call_.store_word(block - word, with_header(size) | in_use), with_size(block, size);
  const uint64_t moved = allocate(size);
  if (moved != 0) call_.copy(moved, block, held), free(block);
  return moved;
}

uint64_t Heap::duplicate(const Chunk& text) const {
  const uint64_t block = allocate(text.bytes.size() + 1);
  store_prefix(call_.machine, block, text.bytes, text.count, libc::nul);
  return block;
}

StandInList heap_functions() {
  return {
      {"malloc",
       [](Call& call) {
         return block_or_failure(call, Heap(call).allocate(enough(call, call.argument(0))));
       }},
      {"calloc",
       [](Call& call) {
         const uint64_t size = enough(call, product(call, call.argument(0), call.argument(1))),
                        block = Heap(call).allocate(size);
         const uint64_t head = std::min(size, align_up(block, page_size) - block),
                        pages = page_of(size - head);
         if (block == 0) return call.fail(ENOMEM, 0);
         call.fill(block, head), call.fill(block + head + pages, size - head - pages);
         if (pages != 0) call.machine.memory().discard(block + head, block + head + pages);
         return call.word(block);
       }},
      {"realloc", [](Call& call) { return resize_block(call, call.argument(1)); }},
      {"reallocarray",
       [](Call& call) { return resize_block(call, product(call, call.argument(1), call.argument(2))); }},
      {"free cfree _ZdlPv _ZdaPv _ZdlPvm _ZdaPvm _ZdlPvj _ZdaPvj _ZdlPvRKSt9nothrow_t _ZdaPvRKSt9nothrow_t",
       [](Call& call) { return Heap(call).free(call.pointer(0)), Value(); }},
      {"_Znwm _Znam _Znwj _Znaj _ZnwmRKSt9nothrow_t _ZnamRKSt9nothrow_t _ZnwjRKSt9nothrow_t "
       "_ZnajRKSt9nothrow_t",
       new_object},
      {"memalign aligned_alloc",
       [](Call& call) {
         return block_or_failure(call, aligned_block(call, call.pointer(0), call.argument(1)));
       }},
      {"valloc",
       [](Call& call) { return block_or_failure(call, aligned_block(call, page_size, call.argument(0))); }},
      {"posix_memalign",
       [](Call& call) {
         const uint64_t place = call.pointer(0), alignment = call.pointer(1);
         if (!std::has_single_bit(alignment) || alignment < call.word_bytes()) return int_of(EINVAL);
         const uint64_t block = aligned_block(call, alignment, call.argument(2));
         return block == 0 ? int_of(ENOMEM) : (call.store_word(place, block), int_of(0));
       }},
      {"malloc_usable_size",
       [](Call& call) {
         return call.word(call.pointer(0) == 0 ? 0 : Heap(call).usable_size(call.pointer(0)));
       }},
      {"malloc_trim", gives<0>},
      {"mallopt", gives<1>},
  };
}

} // namespace clew::stand_in
