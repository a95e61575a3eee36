#pragma once

#include "analysis/solve/solve.h"

namespace clew {

/// What the path of a concrete input depended on. Text for people is safe to print.
struct Explanation {
  /// Offsets from `first` to `last`. For an input of numbers they count the numbers.
  struct Span {
    uint32_t first;
    uint32_t last;
  };
  struct Reading {
    std::string key; ///< of the input, as in "stdin" or "arg1"
    std::string name;
    std::vector<Span> spans;
    std::string bytes; ///< those of all spans; empty for numbers
    std::vector<uint64_t> numbers;
  };
  /// All the times that one place acted in one way.
  struct Step {
    enum class Kind : uint8_t {
      Taken,    ///< a branch
      NotTaken, ///< a branch
      Call,     ///< of a library, which branched on input
      Jump,     ///< to a target that input chose
      Value,    ///< that an instruction or the kernel needed
      Goal,     ///< the output, exit status or result itself
    };
    Kind kind;
    std::string place;
    uint64_t address = 0; ///< as the user reads it
    std::string function;
    std::string source;                    ///< "file.c:12", or empty
    std::string source_text;               ///< empty unless that file can be read
    std::vector<std::string> instructions; ///< up to the one that acted
    std::string callee;
    uint64_t times = 0;
    std::vector<Reading> readings;
  };

  Replay replay;
  std::vector<Step> steps;              ///< in the order in which each first came
  std::optional<std::string> cut_short; ///< where and why the steps end early
};

/// `launch` is an answer, whose `generated` inputs are followed, but for those whose keys are `given`. Throws
/// `UserError`.
Explanation explain(const Launch& launch, const Goals& goals, const EngineOptions& options, StopFlag& stop,
                    std::span<const std::string> given = {});

} // namespace clew
