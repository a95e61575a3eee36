// Checks a file, and reads what a kernel reads of it.
#pragma once

#include "loader/elf_file.h"
#include "loader/image.h"

namespace clew {

/// Both throw `UserError`, which calls the file `name`.
ElfFile open_elf(const Blob& file, std::string_view name);
ImageLayout read_layout(const ElfFile& elf, std::string_view name);

/// Such as "64-bit AArch64".
std::string describe_machine(const ImageLayout& layout);

} // namespace clew
