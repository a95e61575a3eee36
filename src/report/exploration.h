// What `explore` has found: as text, JSON, SARIF and HTML, and as a folder. See docs/formats.md.
#pragma once

#include "analysis/explore/explore.h"
#include "analysis/solve/solve.h"

#include <span>

namespace clew {

/// Explores, and writes each test and bug to `folder` as soon as it is found. If that is empty it makes a new
/// one under clew-out. A harness always has .ktest files. Throws `UserError`, also for a folder that is in
/// use.
Exploration explore_into(const std::string& folder, bool with_ktests, const Launch& launch,
                         ExploreOptions wanted, const EngineOptions& options, StopFlag& stop);

std::string to_text(const Bug& bug);
std::string to_text(const Exploration& exploration);
/// The status, the bugs and the coverage in one line.
std::string verdict_text(const Exploration& exploration);

std::string to_json(const Test& test);
std::string to_json(const Bug& bug);
std::string to_json(const Exploration& exploration);
std::string to_sarif(const Exploration& exploration);

/// A page that needs no other file.
std::string to_html(const Exploration& exploration);
/// Charts of a search's figures, for such a page.
std::string timeline_html(std::span<const SearchStats> samples);
/// `run` is what `examine` makes of the answer, if there is one.
std::string to_html(const Solution& solution, const std::string& program, const Exploration& run);

/// What `examine` has found, with its bug as the goal.
Replay as_replay(const Exploration& run, std::string output);

} // namespace clew
