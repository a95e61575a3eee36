#pragma once

#include "term/relocator.h"

#include <functional>
#include <string_view>
#include <tuple>

namespace clew {

/// Follows how much of a text some output ends with, where the output's bytes and length may be symbolic.
class Matcher {
public:
  /// Takes a byte that is part of the output if `is_written`, and returns the condition that it completes
  /// `text`. An echo of the input can only continue a match that is more than half done.
  Value step(std::string_view text, Value byte, Value is_written, Value is_echo,
             const std::function<Value(Value)>& simplify);

  bool is_idle() const { return partial_.empty(); }

private:
  struct Partial {
    size_t length;
    Value condition;
    auto fields() { return std::tie(length, condition); }
  };
  std::vector<Partial> partial_; ///< shortest first

public:
  auto fields() { return std::tie(partial_); }
};

} // namespace clew
