// Guessing. A parser that cuts its input into fields makes a path for every way to place the cuts, and checks
// the fields only afterwards. Concrete runs are a hundred times cheaper than such paths, and what a run
// compares a field with says what to put there next.
#pragma once

#include "analysis/solve/answers.h"

namespace clew {

class Guesser {
public:
  /// Null unless all symbolic input can be guessed. A socket is one only if it is among the `used`.
  static std::unique_ptr<Guesser> of(Engine& engine, const Launch& symbolic, const Goals& goals,
                                     const std::vector<InputId>& used);
  virtual ~Guesser() = default;

  /// Goes on for a share of the work that a search has been `given`. An answer has been replayed. Its lack
  /// says nothing about the goals.
  virtual std::optional<Answers::Answer> go_on(uint64_t given) = 0;
};

} // namespace clew
