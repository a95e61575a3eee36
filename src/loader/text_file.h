// Reading the text files that other tools write.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace clew {

/// Without blanks at either end.
std::string_view trimmed(std::string_view text);

/// Each line, trimmed, however lines end. Throws `UserError`, which calls the file `name`, for UTF-16.
std::vector<std::string_view> lines_of(std::string_view text, std::string_view name);

/// All of `text` as a number, which is hexadecimal whatever the `base` if it starts with 0x.
std::optional<uint64_t> number_in(std::string_view text, int base);

} // namespace clew
