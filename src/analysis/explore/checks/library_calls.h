// Checks of what the program asks of the C library. The library reads past the ends of strings as it likes,
// so its reads are judged by each function's contract, and only its writes as they happen.
#pragma once

#include "analysis/explore/checks/bounds.h"
#include "analysis/explore/checks/contracts.h"

namespace clew {

/// At the function's first instruction.
void check_call(Machine& machine, const BoundsCheck& bounds, const Contract& contract,
                const std::optional<Claim>& claim);

/// At most a line of the string at `address` under the state's model, safe to print.
std::string guest_text(Machine& machine, Value address);

} // namespace clew
