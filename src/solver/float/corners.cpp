#include "solver/float/corners.h"

#include "op/evaluate.h"

#include <algorithm>
#include <boost/container/static_vector.hpp>

namespace clew {
namespace {

using Points = boost::container::static_vector<Rank, 5>;

Points corners_of(const FloatRange& range, std::optional<FloatFormat> format) {
  Points points;
  if (range.has_numbers()) points.push_back(range.low);
  if (range.low < range.high) points.push_back(range.high);
  if (range.low < 0 && range.high >= 0) points.insert(points.end(), {-1, 0});
  if (range.may_be_nan && format) points.push_back(quiet_nan_rank(*format));
  return points;
}

/// Calls `visit` at each corner, with a function that gives the result there at a width of its choice.
template <class Visit>
void for_each_corner(const RangeOperation& on, Visit&& visit) {
  const Operation operation = on.operation;
  const std::optional<FloatFormat> format = operand_format(operation);
  const unsigned count = std::max(1U, float_operand_count(operation.op)), arity = info(operation.op).arity;
  const auto points = [&](unsigned i) {
    return i < count && !(on.is_square && i == 1) ? corners_of(on.operands[i], format) : Points{0};
  };
  const auto at = [&](std::array<Rank, 3> ranks) {
    uint64_t words[3] = {};
    words[arity - 1] = on.mode;
    for (unsigned i = 0; i < count; ++i) {
      words[i] = !format              ? static_cast<uint64_t>(ranks[i]) & low_mask(operation.operand_width)
                 : format == extended ? significand_of(ranks[i])
                                      : bits_of(ranks[i], operation.operand_width);
      if (format == extended) words[arity - 1] |= uint64_t{exponent_of(ranks[i])} << 16 * i;
    }
    visit([&](unsigned width) {
      return evaluate(clew::operation(operation.op, operation.operand_width, width), words[0], words[1],
                      words[2]);
    });
  };
  const Points first = points(0), second = points(1), third = points(2);
  for (const Rank a : first)
    for (const Rank b : second)
      for (const Rank c : third) at({a, on.is_square ? a : b, c});
}

NumberSet orders_of(const RangeOperation& on) {
  bool occurs[float_order::unordered + 1] = {};
  for_each_corner(on, [&](auto&& result) { occurs[result(8)] = true; });
  occurs[float_order::equal] |= occurs[float_order::less] && occurs[float_order::greater];
  NumberSet orders;
  for (const uint8_t order : float_orders)
    if (occurs[order]) orders.append(order, order);
  return orders;
}

} // namespace

FloatRange RangeOperation::range(FloatFormat format) const {
  FloatRange range;
  for_each_corner(*this, [&](auto&& result) {
    range.include(format == extended ? extended_rank(result(64), result(32))
                                     : rank_of(result(operation.width), operation.width),
                  format);
  });
  // Between corners that are both invalid, as 0 * inf and inf - inf are, lie products that overflow.
  const bool hides_numbers = range.may_be_nan && operation.op == Op::FloatMulAdd &&
                             std::ranges::all_of(operands, &FloatRange::has_numbers);
  return hides_numbers ? FloatRange::everything(format) : range;
}

NumberSet RangeOperation::integers() const {
  if (float_operand_count(operation.op) == 2) return orders_of(*this);
  const unsigned width = operation.width;
  int64_t low = INT64_MAX, high = INT64_MIN;
  for_each_corner(*this, [&](auto&& result) {
    const int64_t integer = to_signed(result(width), width);
    low = std::min(low, integer);
    high = std::max(high, integer);
  });
  // The least integer also stands for those that are too large.
  if (low != high && low == to_signed(sign_bit(width), width)) return {0, low_mask(width)};
  return NumberSet::wrapping(low & low_mask(width), high & low_mask(width), width);
}

} // namespace clew
