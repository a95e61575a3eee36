// Cisco IOS: configurations, and the output of `show ip cef`, `show ip route`, their IPv6 forms, `show arp`,
// `show mac address-table` and `show spanning-tree`.
#pragma once

#include "net/import/reading.h"

namespace clew::net {

bool is_ios(const Text& text);
void import_ios(Import& import, const std::vector<Text>& texts);

} // namespace clew::net
