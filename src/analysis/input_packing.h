// Concrete inputs, as the notes of a checkpoint hold them.
#pragma once

#include "os/launch.h"
#include "search/store/packing.h"

namespace clew {

void pack_inputs(Packer& into, const Launch& concrete);
/// `launch` is the symbolic one that they were made for. Throws `UserError`.
Launch unpack_inputs(Unpacker& from, Launch launch);

} // namespace clew
