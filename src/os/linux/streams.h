// What summaries of the C library need to know about the running process's descriptors.
#pragma once

#include "os/input/inputs.h"

namespace clew {

struct FileNode;

/// Where `descriptor` stands, if it is open for reading on a symbolic stream.
std::optional<StreamCursor> stream_cursor(const State& state, int descriptor);

/// `descriptor` must have a cursor. Its duplicates move with it.
void set_stream_cursor(State& state, int descriptor, const StreamCursor& cursor);

/// Makes `descriptor` read `contents` from now on.
void replace_contents(State& state, int descriptor, std::string contents);

/// Notes the FILE that would really still hold some of what has been written, or 0 for none.
void set_early_writer(State& state, int descriptor, uint64_t file);

/// The stream to give `Machine::report_output`, if `descriptor` is open for writing on the terminal.
/// The host's own streams are not that terminal.
std::optional<int> terminal_stream(const State& state, int descriptor);

/// The terminal then looks to the program like a pipe, on its standard output and error.
void pipe_outputs(State& state);
bool looks_like_pipe(const FileNode& node);

} // namespace clew
