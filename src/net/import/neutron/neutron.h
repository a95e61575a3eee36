// OpenStack clouds, from the JSON listings of Neutron's API.
#pragma once

#include "net/import/reading.h"

namespace clew::net {

bool is_neutron(const Text& text);
void import_neutron(Import& import, const std::vector<Text>& texts);

} // namespace clew::net
