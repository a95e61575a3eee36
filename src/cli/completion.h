// The shells' scripts only ask `clew complete`, so they know nothing of commands and options.
#pragma once

#include "cli/command_words.h"

namespace clew {

/// For "bash", "zsh" or "fish". Throws `UserError`.
std::string completion_script(const std::string& shell);

/// What the last of `words` may become. The first line is "words", "files" or "folders". After "words", each
/// line is one, a tab and its description.
std::string complete(Words words);

} // namespace clew
