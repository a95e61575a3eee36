// Studies of drivers as text, as JSON and in a folder. See docs/drivers.md.
#pragma once

#include "analysis/drivers/drivers.h"

namespace clew::drivers {

std::string to_text(const Bug& bug);
std::string to_text(const Study& study);
std::string to_json(const Study& study);
/// The blocks of each function, with their instructions and edges.
std::string flow_text(const Study& study);
std::string flow_dot(const Study& study);
std::string registers_text(const Study& study);
std::string sequences_text(const Recovery& recovery);

/// Has `make` study the driver, and writes what it found to `folder`, or if that is empty to a new one under
/// clew-out. Throws `UserError`.
Study study_into(const std::string& folder, const Options& options, const std::function<Study()>& make);

struct SavedBug {
  Options options;
  Bug bug;
};
/// What such a folder of a bug holds.
std::string saved_text(const Study& study, const Options& options, const Bug& bug);
bool is_saved_bug(const std::string& folder);
/// Throws `UserError` if it is damaged or a module has changed.
SavedBug load_bug(const std::string& folder);

inline constexpr const char* bug_file = "driver-bug.json";

} // namespace clew::drivers
