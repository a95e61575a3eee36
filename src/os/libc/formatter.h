#pragma once

#include "os/input/inputs.h"
#include "os/libc/varargs.h"

namespace clew::libc {

/// Text in pieces, each of which may have a symbolic length.
using Rope = std::vector<Chunk>;

/// What printf would make of the format in `argument` and those after it. Nothing for a format that is not
/// covered, or if the library is there and can do it on numbers. A wide format gives characters of 16 bits.
std::optional<Rope> format_arguments(const Call& call, unsigned argument, Passed how);

Chunk concrete_chunk(std::string_view text);
Value length_of(const Rope& rope);
/// Forks until only the last piece has a symbolic length.
Chunk joined(Machine& machine, const Rope& rope);
/// What `strerror` gives, where the library is absent.
std::string error_text(const Call& call, int number);

} // namespace clew::libc
