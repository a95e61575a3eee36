// Staged inversion. Input that passes through a chain of decoders is found one decoder at a time, from the
// last to the first, so that no condition crosses a buffer.
#pragma once

#include "analysis/solve/answers.h"

namespace clew {

struct Inversion {
  std::optional<Answers::Answer> answer; ///< which has been replayed
  bool wants_more = false;               ///< whether a larger budget might find one
  bool has_stages = false;
  uint64_t work = 0; ///< that it has spent
};

/// Spends about `work` in the units of a search's workers, and more for each stage that it finds and each
/// byte that it inverts. No answer says nothing about the goals. Throws `UserError` for a stage that is not
/// in the program.
Inversion invert(Engine& engine, const Launch& symbolic, const Goals& goals, uint64_t work);

} // namespace clew
