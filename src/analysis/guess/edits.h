// The texts that a run points to.
#pragma once

#include "analysis/guess/spy.h"

namespace clew::guessing {

/// Those that give the program what it has compared a part of `text` with, and those with further fields.
/// The most promising come first. The idea of the former is Redqueen's (Aschermann et al., NDSS 2019).
std::vector<std::string> pointed_edits(const std::string& text, const Sighting& sighting);

} // namespace clew::guessing
