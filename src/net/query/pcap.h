#pragma once

#include "net/query/queries.h"

namespace clew::net {

/// A capture file with an Ethernet frame for each packet, made from its standard fields, with true checksums.
std::string to_pcap(const std::vector<Packet>& packets);

} // namespace clew::net
