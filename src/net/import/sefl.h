// SEFL's text. See docs/sefl.md.
#pragma once

#include "net/sefl/network.h"

namespace clew::net {

/// Adds the boxes and links of `text`. They may name those that `network` has already. Throws `UserError`.
void parse_sefl(Network& network, const std::string& text, const std::string& path = "SEFL");

/// Reads the files in order. A link may name a box of any of them.
void import_sefl(Network& network, const std::vector<std::string>& paths);

} // namespace clew::net
