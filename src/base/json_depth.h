#pragma once

#include <string_view>

namespace clew {

/// The JSON library parses any depth, but copies and prints by recursion. Throws `UserError`, which calls the
/// file `name`.
void check_json_depth(std::string_view text, std::string_view name);

} // namespace clew
