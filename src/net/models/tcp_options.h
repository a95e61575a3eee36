// TCP options as metadata: OPT_k says whether the option of kind k is there, SZ_k gives its size in
// bytes, and DATA_k the first 32 bits of its value. No box parses bytes, so options add no paths.
#pragma once

#include "net/sefl/network.h"

namespace clew::net::tcp_option {

constexpr unsigned mss = 2;

Field present(unsigned kind);
Field size(unsigned kind);
Field data(unsigned kind);

/// Lets every packet enter with or without each of the usual options, and these.
void enable(Network& network, const std::vector<unsigned>& kinds = {});

/// These leave alone a packet that is not TCP, and one that entered before options were enabled.
Code strip(const std::vector<unsigned>& kinds);
Code allow_only(const std::vector<unsigned>& kinds);
Code set(unsigned kind, Wide bytes, Wide value);
Code clamp_mss(unsigned limit);

} // namespace clew::net::tcp_option
