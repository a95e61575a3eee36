// Values of any width, for scripts. Terms have at most 64 bits, so a wider value is several of them.
#pragma once

#include "term/value.h"

#include <boost/container/small_vector.hpp>
#include <string>

namespace clew {

/// Limbs of 64 bits from the low end; the last has what remains. Its terms lie in one store.
class BitVector {
public:
  /// Of no bits.
  BitVector() = default;
  BitVector(Value value) : limbs_{value}, width_(value.width()) {}
  /// Zero-extends or truncates the number.
  BitVector(uint64_t number, unsigned width);
  /// The first byte is the most significant.
  static BitVector of_bytes(std::string_view bytes);

  unsigned width() const { return width_; }
  std::span<const Value> limbs() const { return {limbs_.data(), limbs_.size()}; }
  /// The whole value, if it has 1 to 64 bits.
  Value value() const { return limbs_[0]; }
  /// 1 to 64 of its bits.
  Value field(unsigned low_bit, unsigned width) const;
  bool is_concrete() const;
  /// Of a concrete value: the most significant byte first, padded there with zero bits.
  std::string bytes() const;

  /// Puts `high` above the bits that there are.
  void append(Value high);
  void append(const BitVector& high);

  /// With each limb replaced by `change(limb)`, which has the same width.
  template <class Change>
  BitVector map(Change&& change) const {
    BitVector changed = *this;
    for (Value& limb : changed.limbs_) limb = change(limb);
    return changed;
  }

  /// The same numbers and terms.
  bool operator==(const BitVector&) const = default;

private:
  boost::container::small_vector<Value, 1> limbs_;
  unsigned width_ = 0;
};

/// Add, Sub, Mul, a division, And, Or, Xor, a shift, RotateLeft or a comparison, on operands of one width.
BitVector apply(Op op, const BitVector& a, const BitVector& b);
BitVector operator~(const BitVector& a);
BitVector operator-(const BitVector& a);
Value eq(const BitVector& a, const BitVector& b);
BitVector ite(Value condition, const BitVector& then, const BitVector& otherwise);
BitVector extract(const BitVector& a, unsigned low_bit, unsigned width);
BitVector concat(const BitVector& high, BitVector low);
/// Zero-extends or truncates.
BitVector resize(const BitVector& a, unsigned width);
/// Sign-extends or truncates.
BitVector resize_signed(const BitVector& a, unsigned width);
/// The width is a multiple of 8.
BitVector reverse_bytes(const BitVector& a);

} // namespace clew
