// The texts that are worth trying after one that has been tried.
#pragma once

#include "analysis/guess/spy.h"
#include "base/random.h"

namespace clew::guessing {

/// Those that give the program what it has compared a part of `text` with, and those with further fields.
/// The most promising come first. The idea of the former is Redqueen's (Aschermann et al., NDSS 2019).
std::vector<std::string> pointed_edits(const std::string& text, const Sighting& sighting);

/// What the program has been seen to look for.
struct Vocabulary {
  std::string separators = " \n";
  std::vector<std::string> words;

  void learn(const std::string& text, const Sighting& sighting);
};

/// `other` is another text that was worth keeping.
std::string random_edit(std::string text, const std::string& other, const Vocabulary& vocabulary,
                        Random& random);

} // namespace clew::guessing
