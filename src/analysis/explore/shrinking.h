// A path may have read far more than its bug needs.
#pragma once

#include "analysis/explore/trial.h"

namespace clew {

/// The same bug with less in its streams. A run of it takes at most `instructions`.
Bug shrunk(Engine& engine, CodeMap& code, const Checks& checks, Bug bug, uint64_t instructions);

} // namespace clew
