#pragma once

#include "term/value.h"

#include <optional>

namespace clew {

/// Vector code folds many differences into one word by ORs and shuffles, and then tests that. This gives the
/// conditions on the separate parts that together mean `term == number`; nothing if it is no such word.
std::optional<std::vector<Value>> split_reduction(Term term, uint64_t number);

} // namespace clew
