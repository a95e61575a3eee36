// Click modular routers, from their configurations.
#pragma once

#include "net/import/reading.h"

namespace clew::net {

bool is_click(const Text& text);
void import_click(Import& import, const std::vector<Text>& texts);

} // namespace clew::net
