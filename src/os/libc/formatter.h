#pragma once

#include "os/input/inputs.h"
#include "os/libc/call.h"

namespace clew::libc {

/// Text in pieces, each of which may have a symbolic length.
using Rope = std::vector<Chunk>;

/// What printf would make of the format in `argument` and those after it. Nothing if it is all
/// concrete, or if the format has more than integers, characters and strings.
std::optional<Rope> format_arguments(const Call& call, unsigned argument);

Chunk concrete_chunk(std::string_view text);
Value length_of(const Rope& rope);

} // namespace clew::libc
