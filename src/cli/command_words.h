// Which words of a command line say what is searched, and which only how.
#pragma once

#include <string>
#include <vector>

namespace clew {

using Words = std::vector<std::string>;

struct SortedWords {
  Words lasting; ///< that a checkpoint belongs to
  Words tuning;  ///< that may change from run to run, and that a cluster's workers get too
  Words local;   ///< that are only about this process and its output
};
SortedWords sort_words(const Words& words);

/// `lasting` with further options.
Words with_options(Words lasting, const Words& options);

/// The first option of `given`, with its values, that `known` lacks; empty if there is none. If there
/// are `names`, only those count.
std::string first_unknown(const Words& given, const Words& known, const Words& names = {});

/// Replaces the first word that is `from`, or removes it if `to` is empty.
Words with_word(Words words, const std::string& from, const std::string& to);

} // namespace clew
