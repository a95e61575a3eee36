// The host's work on one cache of the `HitTables`.
#pragma once

#include "analysis/profile/costs.h"
#include "cpu/access_tape.h"

namespace clew::profiling {

void set_up(HitTables::Cache& cache, CacheShape shape);
/// Refers to the bytes from `first` to `last`, and returns whether any were missing. The last is used at
/// `time`.
bool misses(HitTables::Cache& cache, uint64_t first, uint64_t last, int64_t time);
/// Moves all keys to their spares, so that generated code leaves every reference to the host.
void close(HitTables::Cache& cache);

} // namespace clew::profiling
