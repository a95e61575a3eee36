// An answer on disk: a folder with result.json, and the inputs as plain files. See docs/formats.md.
#pragma once

#include "analysis/explore/explore.h"
#include "report/json.h"

namespace clew {

/// Saves a concrete launch in `folder`, or if that is empty in a new one under clew-out. Throws `UserError`.
SavedAnswer save_result(const Launch& launch, const Goals& goals, const std::string& folder);

/// The same for every answer of a solution. The further ones are in the folders answer2, answer3 and so on of
/// the first.
SavedAnswer save_result(const Solution& solution, const Goals& goals, const std::string& folder);

/// What it takes to see a bug again.
struct SavedBug {
  Checks checks;
  std::optional<Claim> claim;
};
/// A candidate needs its selection, as `for_replay` gives it.
SavedAnswer save_result(const Launch& launch, const SavedBug& bug, const std::string& folder,
                        const Selection& selection = {});

struct SavedResult {
  Launch launch;                  ///< grants no access but to the program
  Goals goals;                    ///< with a selection only for a candidate
  std::vector<std::string> given; ///< the keys of the inputs that no search chose
  std::optional<SavedBug> bug;    ///< in place of goals
};

/// `path` is the folder or its result.json. Throws `UserError` if it is damaged or the program has changed.
SavedResult load_result(const std::string& path);

} // namespace clew
