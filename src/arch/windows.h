// x86 as Windows uses it. Only the conventions differ.
#pragma once

#include "arch/arch.h"

namespace clew {

const Arch& windows_arch(unsigned word_bits);
inline bool is_windows(const Arch& arch) { return arch.name.ends_with("-windows"); }
inline unsigned long_bits(const Arch& arch) { return is_windows(arch) ? 32 : arch.word_bits; }
inline unsigned wide_character_size(const Arch& arch) { return is_windows(arch) ? 2 : 4; }

} // namespace clew
