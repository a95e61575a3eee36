// The inputs of a search, as it starts with them.
#pragma once

#include "analysis/solve/solve.h"
#include "os/input/input_list.h"

namespace clew {

/// With the default symbolic input if it has none, and with the goals' shapes. Throws `UserError`.
Launch for_search(Launch launch, const Goals& goals);

/// Sentences for people. A socket that the user did not ask for is left out unless it is among the `used`.
std::vector<std::string> describe_bounds(const Launch& launch, const std::vector<InputId>& used);

/// With each symbolic input empty, or zeros where it has a fixed size. A socket is left out as above.
Launch blank(Launch launch, const std::vector<InputId>& used = {});

/// Whether the program need not ask for the input, and the user has not.
bool is_on_offer(InputId id, const Input& input);

} // namespace clew
