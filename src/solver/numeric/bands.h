#pragma once

#include "solver/problem.h"
#include "term/floats.h"

namespace clew {

/// A float of any format, read as a real number.
struct Quantity {
  Value bits;                    ///< or the significand
  std::optional<Value> exponent; ///< only of an 80-bit number

  long double under(const Model& model) const;
  bool operator==(const Quantity&) const = default;
};

/// `low <= value - less <= high`, which is an equation with a tolerance.
struct Band {
  Quantity value, less;
  long double low, high;

  /// How far above its middle the model lies.
  long double excess(const Model& model) const {
    return value.under(model) - less.under(model) - (low + high) / 2;
  }
  /// Its width, or what rounding may add to numbers of the given size.
  long double tolerance(long double size) const;
};

/// What the constraints bound on both sides. It is only a guide: NaNs and strictness are overlooked.
std::vector<Band> bands_of(const Problem& problem);

} // namespace clew
