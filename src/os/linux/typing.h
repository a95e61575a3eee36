// Go and Rust decode UTF-8 and test for every kind of space in code of their own, which forks several ways at
// each byte. So their input is first tried as someone would type it. Deferred forks cover all other input.
#pragma once

#include "os/input/inputs.h"
#include "os/linux/system.h"

namespace clew {

/// Reads standard input as printable lines, one at most. Gives nothing if the stream is to be read as it is.
/// Like `read_stream`, it may fork, and changes `cursor` only after that.
std::optional<Chunk> read_typed(Machine& machine, const System& system, StreamCursor& cursor, size_t wanted);

/// A state cannot fork before it runs, so this only notes whether its arguments and variables need the
/// function below.
void note_typed_strings(State& state, const System& system, const Launch& launch);
/// Goes on with those being ASCII.
void prefer_typed_strings(Machine& machine);

} // namespace clew
