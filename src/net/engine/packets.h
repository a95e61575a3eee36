// The packets that enter a network.
#pragma once

#include "net/engine/interpreter.h"

namespace clew::net {

/// Any packet, in one store for each layout. The symbols of the first in a sequence are named as their
/// fields. `inherited` slots are added, and `prepare` is run.
States new_packets(Interpreter& interpreter, unsigned number, bool has_ipv6, const Code& prepare,
                   const Slots& inherited);

/// Whether a listing of a packet should show this value.
bool is_notable(uint32_t name, Wide value);

} // namespace clew::net
