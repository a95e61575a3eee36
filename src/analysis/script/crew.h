#pragma once

#include "analysis/script/explorer.h"

namespace clew::script {

/// Carries on a search that needs nothing of the script on every core, until it is over.
void explore_in_parallel(Stepper& home, const Goal& goal, Script& script, Stashes& stashes);

} // namespace clew::script
