// Reads a network from the files that describe it, whatever their formats.
#pragma once

#include "net/sefl/network.h"

namespace clew::net {

/// `path` is a folder, which is read with its subfolders, or one file. Throws `UserError`, also for
/// what is not understood unless `keeps_going`.
Network load_network(const std::string& path, bool keeps_going = false);

} // namespace clew::net
