// Linux hosts and routers, from the output of ip, iptables-save, ip6tables-save, ipset save and sysctl.
#pragma once

#include "net/import/reading.h"

namespace clew::net {

bool is_linux(const Text& text);
void import_linux(Import& import, const std::vector<Text>& texts);

} // namespace clew::net
