#pragma once

#include "os/input/inputs.h"
#include "os/linux/system.h"

namespace clew {

/// Go and Rust decode UTF-8 and test for every kind of space in code of their own, which forks several ways
/// at each byte. So their standard input is first tried as someone would type it: printable lines, one for
/// each read. That only adds paths. A deferred fork reads the stream as it is, and for that one this gives
/// nothing.
///
/// Like `read_stream`, it may fork, and changes `cursor` only after that.
std::optional<Chunk> read_typed_line(Machine& machine, const System& system, StreamCursor& cursor,
                                     size_t wanted);

} // namespace clew
