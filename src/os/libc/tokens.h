#pragma once

#include "os/libc/call.h"

namespace clew::libc {

struct Token {
  Value start; ///< null if there is none
  Value next;  ///< where to look for another
  bool is_last;
};

/// Ends the first token from `from` on, at one of the delimiters in the second argument. Nothing if that is
/// left to the real function.
std::optional<Token> cut_token(const Call& call, Value from, bool skips_empty);

} // namespace clew::libc
