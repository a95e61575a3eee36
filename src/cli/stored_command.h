// A command as a checkpoint keeps it, and as a cluster's workers get it.
#pragma once

#include "cli/options.h"

namespace clew {

class Journal;

/// Makes a new checkpoint belong to it. These throw `UserError`.
void remember_command(const Invocation& invocation, Journal& journal);
/// With the options that the checkpoint has, and `given` has left out.
Invocation continued(const Invocation& given, const Journal& journal);

/// With the contents of the files that it names.
std::string pack_for_workers(const Invocation& invocation);
/// Makes copies of those in the working folder.
Invocation unpack_for_worker(std::string_view packed);

} // namespace clew
