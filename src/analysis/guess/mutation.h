// Changing a text by chance.
#pragma once

#include "analysis/guess/spy.h"
#include "base/random.h"

namespace clew::guessing {

/// What the program has been seen to look for.
struct Vocabulary {
  std::string separators = " \n";
  std::vector<std::string> words;

  void learn(const std::string& text, const Sighting& sighting);
};

/// `other` is another text that was worth keeping.
std::string random_edit(const std::string& text, const std::string& other, const Vocabulary& vocabulary,
                        Random& random);

} // namespace clew::guessing
