// The packets that enter a network, and the replies to those that leave it.
#pragma once

#include "net/engine/interpreter.h"

namespace clew::net {

/// Any packet, in one store for each layout. The symbols of the first in a sequence are named as their
/// fields. `inherited` slots are added.
States new_packets(Interpreter& interpreter, unsigned number, bool has_ipv6, const Code& prepare,
                   const Slots& inherited);

/// Turns a packet into what its receiver would answer.
const Code& reply_code();

/// Whether a listing of a packet should show this value.
bool is_notable(uint32_t name, Wide value);

} // namespace clew::net
