// The fields of result.json. See docs/formats.md.
#pragma once

#include "report/saved_result.h"

#include <nlohmann/json.hpp>

namespace clew {

void write_fields(nlohmann::ordered_json& json, SavedResult& saved);
/// Throws the JSON library's exceptions, or `UserError`.
SavedResult read_fields(const nlohmann::ordered_json& json);

} // namespace clew
