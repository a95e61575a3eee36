#pragma once

#include <cstdint>

namespace clew {

/// How many terms this thread has simplified by a path. A search counts them as work.
inline thread_local uint64_t terms_simplified = 0;

} // namespace clew
