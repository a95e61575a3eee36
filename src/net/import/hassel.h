// Hassel's transfer functions, with its 128-bit header of the Stanford backbone.
#pragma once

#include "net/sefl/network.h"

namespace clew::net {

/// All `.tf` files of one folder. Ports are named by the `port_map.json` there, or by a `port_map.tsv` there
/// or one folder up; otherwise by their numbers.
void import_hassel(Network& network, const std::vector<std::string>& paths);

} // namespace clew::net
