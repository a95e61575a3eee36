// The ready-made models by name, for SEFL text and Python.
#pragma once

#include "net/sefl/network.h"

#include <map>

namespace clew::net {

using ModelArguments = std::map<std::string, std::string>;

/// As in `model(network, "nat.out", {{"address", "203.0.113.1"}})`. Throws `UserError`.
Code model(Network& network, std::string_view name, const ModelArguments& arguments = {});

} // namespace clew::net
