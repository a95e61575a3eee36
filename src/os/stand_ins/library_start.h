#pragma once

#include <string_view>

namespace clew {

/// The function among the stand-ins that fills a library's IFUNC slots and runs its constructors.
inline constexpr std::string_view library_start_name = ".start_library";

} // namespace clew
