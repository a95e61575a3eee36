// Giving a process that has started other standard input and files, as long as it cannot tell.
#pragma once

#include "os/linux/file_system.h"

namespace clew {

/// The state's component, until the guest uses a file of the overlay.
struct UnseenInputFiles {
  uint32_t first_inode = 0; ///< of the launch's files, which standard input follows
  auto fields() { return std::tie(first_inode); }
};

/// Right after the start, with a concrete launch.
void watch_input_files(State& state, const Launch& launch);

/// `launch` has files of the same names. False, with nothing changed, if the guest may have seen the old
/// ones.
bool replace_input_files(State& state, const Launch& launch);

} // namespace clew
