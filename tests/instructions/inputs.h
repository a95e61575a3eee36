#pragma once

#include "base/random.h"
#include "oracle/protocol.h"

namespace clew::test {

/// A context in which to start `snippet`, rich in the numbers at which instructions change behaviour.
Context random_context(Random& random, const Snippet& snippet, unsigned word_bits);

} // namespace clew::test
