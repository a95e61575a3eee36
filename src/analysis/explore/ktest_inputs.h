#pragma once

#include "analysis/explore/explore.h"

namespace clew {

/// KLEE's name for the object of a symbolic file, such as "A_data".
inline std::string file_object(std::string_view file) { return std::string(file) + "_data"; }
/// And for the `struct stat` that goes with the object of a file or of standard input.
inline std::string status_object(std::string_view object) { return std::string(object) + "_stat"; }
/// And for the symbolic argument that has `earlier` before it, such as "arg00".
std::string argument_object(size_t earlier);

} // namespace clew
