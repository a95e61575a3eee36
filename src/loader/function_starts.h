#pragma once

#include "loader/image.h"

namespace clew {

/// In order, from the table that unwinders search, which stripping leaves. Empty if there is none.
std::vector<uint64_t> function_starts(const Image& image);

} // namespace clew
