#pragma once

#include "base/blob.h"

#include <vector>

namespace clew {

/// The source file that a line table names, or one of its name beside `program`; null if there is none. The
/// program chose the name, so only what looks like source code is read.
std::shared_ptr<const Blob> open_source(const std::string& path, const std::string& program);

/// None for a null file.
std::vector<std::string_view> source_lines(const Blob* file);

/// Safe to print. Source code has escapes of its own, so its backslashes stay single.
std::string readable(std::string_view code, const std::string& tab = " ");

} // namespace clew
