// The guest's memory that a call reads into or writes from.
#pragma once

#include "os/input/inputs.h"
#include "os/linux/call.h"

namespace clew {

struct Buffer {
  uint64_t address;
  size_t size;
};
using Buffers = std::vector<Buffer>;
/// Linux moves up to 2 GiB at once, but any call may do less.
inline constexpr size_t largest_transfer = 64 << 20;
inline constexpr size_t most_buffers = 1024;

/// From the second and third arguments, as `read` and `readv` have them.
Buffers single_buffer(const Call& call);
Buffers listed_buffers(const Call& call);
Buffers load_buffers(const Call& call, uint64_t list, uint64_t count);
size_t total_size(const Buffers& buffers);
/// How much fits before the first byte that cannot be written. Throws `MemoryFault` if that is the very
/// first.
size_t writable_size(const Call& call, const Buffers& buffers);

inline constexpr size_t all_or_nothing = ~size_t{0};
/// If not all can be read, this gives the whole `unit`s that can, or else throws `MemoryFault`.
GuestBytes gather(const Call& call, const Buffers& buffers, size_t unit = all_or_nothing);
void scatter(const Call& call, const Buffers& buffers, const GuestBytes& bytes);
/// The chunk must fit, and then this never forks.
void scatter(const Call& call, const Buffers& buffers, const Chunk& chunk);

/// The bytes that `write`'s arguments may name, and their count of 32 bits. If few are possible, a symbolic
/// count stays so, without a fork for each.
std::pair<GuestBytes, Value> gather_counted(const Call& call, size_t unit = all_or_nothing);

/// Reads a symbolic stream at `cursor`, which it moves.
Value read_symbolic(const Call& call, StreamCursor& cursor, const Buffers& buffers);

} // namespace clew
