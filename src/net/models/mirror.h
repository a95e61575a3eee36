// Replies.
#pragma once

#include "net/models/family.h"

namespace clew::net {

Code swap(const Field& a, const Field& b);

/// Swaps the addresses, and the ports if there are any.
Code swap_ends(const Family& family);

/// Turns a packet into what its receiver would answer: a ping into its reply, a SYN into SYN and ACK.
Code mirror();

} // namespace clew::net
