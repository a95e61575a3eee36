// Which of its addresses the kernel puts in a packet.
#pragma once

#include "net/import/linux/host.h"

namespace clew::net::kernel {

/// Sets the source, for a packet that leaves by `out_interface`.
Code masquerade(const Context& context, Source source);
/// Sets the destination, for a packet that came by `in_interface`.
Code redirect(const Context& context, Source source);

} // namespace clew::net::kernel
