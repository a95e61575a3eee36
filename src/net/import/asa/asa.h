// Cisco ASA and PIX firewalls, from their configurations.
#pragma once

#include "net/import/reading.h"

namespace clew::net {

bool is_asa(const Text& text);
void import_asa(Import& import, const std::vector<Text>& texts);

} // namespace clew::net
