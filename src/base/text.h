// Turning untrusted bytes into text that is safe to show.
#pragma once

#include <string>
#include <string_view>

namespace clew {

/// Printable ASCII as it is; a backslash, and every other byte, as a C escape.
std::string escaped(std::string_view bytes);

/// One word that a POSIX shell reads back as exactly `text`. Other than printable ASCII is spelled
/// with `printf`, so the word is safe to show too.
std::string shell_word(std::string_view text);

/// A format for the shell's `printf` that prints exactly `bytes`, already quoted.
std::string printf_word(std::string_view bytes);

std::string to_hex(std::string_view bytes);

/// Throws `UserError` unless `hex` is pairs of hex digits.
std::string from_hex(std::string_view hex);

constexpr bool is_printable(unsigned char byte) { return byte >= ' ' && byte <= '~'; }

} // namespace clew
