#pragma once

#include "analysis/invert/boundary.h"

namespace clew {

/// A stage, which reads one buffer and fills the next.
struct Transformation {
  Boundary input;
  uint64_t output = 0;
  uint64_t code = 0;     ///< an instruction that stores output
  bool rewrites = false; ///< whether a byte of output takes several stores
  /// If the stage can also pass its output through unchanged, a header that makes it do so.
  std::string literal_header;
};

/// One reading of what follows a boundary.
struct Successor {
  Transformation stage;
  Boundary next;
  bool is_copy = false;
};

/// The likeliest come first. Lowers the capacity of `from` to what the runs show. No buffer gets more than
/// `most_bytes`.
std::vector<Successor> find_successors(Workbench& bench, Boundary& from, std::span<const uint64_t> entries,
                                       uint64_t most_bytes);

} // namespace clew
