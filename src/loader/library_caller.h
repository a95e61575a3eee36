#pragma once

#include "loader/image.h"

namespace clew {

bool is_shared_library(const Image& image);

/// The path of the dynamic loader that goes with the C library that it needs.
std::string loader_for(const Image& library);

/// The name of the module that `caller_of` makes.
inline constexpr std::string_view caller_name = "(caller)";

/// A program that only needs the library, by its `path`, and the C library. So the real dynamic loader loads
/// what the library needs, relocates it and runs its constructors. There is no code at its entry point.
std::shared_ptr<const Blob> caller_of(const Image& library, const std::string& path);

/// The library as a program of its own, for which there is no dynamic loader. The same holds of the entry
/// point.
std::shared_ptr<const Blob> as_program(const Image& library);

} // namespace clew
