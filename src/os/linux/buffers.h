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

/// From the second and third arguments, as `read` and `readv` have them.
Buffers single_buffer(const Call& call);
Buffers listed_buffers(const Call& call);
Buffers load_buffers(const Call& call, uint64_t list, uint64_t count);
size_t total_size(const Buffers& buffers);
/// How much fits before the first byte that cannot be written. Throws `MemoryFault` if that is the very
/// first.
size_t writable_size(const Call& call, const Buffers& buffers);

GuestBytes gather(const Call& call, const Buffers& buffers);
void scatter(const Call& call, const Buffers& buffers, const GuestBytes& bytes);
/// The chunk must fit, and then this never forks.
void scatter(const Call& call, const Buffers& buffers, const Chunk& chunk);

/// The bytes that `write`'s arguments may name, and their count of 32 bits. If few are possible, a symbolic
/// count stays so, without a fork for each.
std::pair<GuestBytes, Value> gather_counted(const Call& call);

/// Reads a symbolic stream at `cursor`, which it moves.
Value read_symbolic(const Call& call, StreamCursor& cursor, const Buffers& buffers);

} // namespace clew
