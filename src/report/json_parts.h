// What the JSON of several commands has in common.
#pragma once

#include "analysis/options.h"
#include "analysis/select/selection.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace clew {

using Json = nlohmann::ordered_json;

/// Names need not be UTF-8, and no control character may reach a terminal.
inline std::string dump(const Json& json) { return json.dump(-1, ' ', true, Json::error_handler_t::replace); }
inline std::string in_hex(uint64_t number) { return fmt::format("{:#x}", number); }

Json inputs_of(const Launch& launch);
/// Adds the model, and what was injected.
void add_provenance(Json& json, const Provenance& provenance);
/// Adds their reports. An error becomes the status.
void add_plugins(Json& json, const PluginResults& plugins);
Json outcome_of(const Outcome& outcome);
Json stats_of(const SearchStats& stats);

} // namespace clew
