#pragma once

#include "ir/expr.h"

namespace clew::lift {

/// A value of up to 256 bits, in parts of 64. It is built from the low end.
class Wide {
public:
  Wide() = default;
  Wide(ir::Expr value) { append(value); }

  /// `count` lanes, each made by `lane(index)`.
  template <class Lane>
  static Wide of(unsigned count, Lane&& lane) {
    Wide made;
    for (unsigned index = 0; index < count; ++index) made.append(lane(index));
    return made;
  }

  unsigned width() const { return width_; }
  unsigned part_count() const { return (width_ + 63) / 64; }
  ir::Expr part(unsigned index) const { return parts_[index]; }
  /// The whole value, if it has no more than 64 bits.
  ir::Expr scalar() const { return parts_[0]; }
  ir::Expr lane(unsigned index, unsigned lane_width) const {
    return parts_[index * lane_width / 64].bits(index * lane_width % 64, lane_width);
  }
  /// `count` bits from `low_bit` on, which is a multiple of `count`.
  Wide field(unsigned low_bit, unsigned count) const {
    if (count <= 64) return lane(low_bit / count, count);
    return of(count / 64, [&](unsigned index) { return parts_[low_bit / 64 + index]; });
  }
  Wide with_low(ir::Expr low) const {
    Wide changed = *this;
    changed.parts_[0] = ir::insert(parts_[0], 0, low);
    return changed;
  }

  void append(ir::Expr high) {
    ir::Expr& last = parts_[width_ / 64];
    last = width_ % 64 == 0 ? high : ir::concat(high, last);
    width_ += high.width;
  }
  void append(const Wide& high) {
    for (unsigned index = 0; index < high.part_count(); ++index) append(high.part(index));
  }

private:
  std::array<ir::Expr, 4> parts_;
  unsigned width_ = 0;
};

} // namespace clew::lift
