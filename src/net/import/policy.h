// The text of policies and flows. See docs/networks.md. These throw `UserError`.
#pragma once

#include "net/query/queries.h"

namespace clew::net {

/// One on each line; a line that begins with white space continues the one before.
std::vector<Policy> parse_policies(const std::string& text, const Network& network,
                                   const std::string& path = "policy");

/// Such as `from a:1 to b:2 where l4.dst == 80 then reply`.
std::vector<Flow> parse_flows(const std::string& text, const Network& network,
                              const std::string& origin = "the flow");

} // namespace clew::net
