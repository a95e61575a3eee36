// Results as people read them. Everything here is safe to show on a terminal.
#pragma once

#include "report/json.h"

namespace clew {

std::string to_text(const Solution& solution, const std::optional<SavedAnswer>& saved);
std::string to_text(const Replay& replay);
std::string to_text(const Explanation& explanation);
/// What the called function has left in its output buffers, a line for each.
std::string buffers_text(const Outcome& outcome);
std::string progress_text(const SearchStats& stats);
/// Of a search that is running, with what matters most first.
std::string progress_line(const SearchStats& stats);

/// A paragraph with a line for each item; nothing if there are none.
std::string list(std::string_view title, const std::vector<std::string>& items);
/// A line for each input that a search has chosen.
std::string provenance_text(const Provenance& provenance);
std::string plugins_text(const PluginResults& plugins);
std::string inputs_text(const Launch& launch);
std::string output_text(std::string_view output);

} // namespace clew
