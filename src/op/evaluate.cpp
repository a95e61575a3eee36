#include "op/evaluate.h"

namespace clew {

uint64_t evaluate_wide_division(Operation operation, uint64_t high, uint64_t low, uint64_t divisor) {
  const unsigned width = operation.width;
  const bool is_signed = operation.op == Op::SDivWide || operation.op == Op::SRemWide;
  const bool negative_dividend = is_signed && to_signed(high, width) < 0;
  const bool negative_divisor = is_signed && to_signed(divisor, width) < 0;

  // Dividing magnitudes avoids the one signed case that overflows.
  __uint128_t dividend = __uint128_t{negative_dividend ? high | ~low_mask(width) : high} << width | low;
  if (negative_dividend) dividend = (0 - dividend) & (~__uint128_t{0} >> (128 - 2 * width));
  if (negative_divisor) divisor = (0 - divisor) & low_mask(width);

  if (operation.op == Op::UDivWide || operation.op == Op::SDivWide) {
    const auto quotient = divisor == 0 ? ~uint64_t{0} : static_cast<uint64_t>(dividend / divisor);
    return (negative_dividend != negative_divisor ? 0 - quotient : quotient) & low_mask(width);
  }
  const auto remainder = static_cast<uint64_t>(divisor == 0 ? dividend : dividend % divisor);
  return (negative_dividend ? 0 - remainder : remainder) & low_mask(width);
}

uint64_t evaluate(Operation operation, uint64_t a, uint64_t b, uint64_t c) {
  return evaluate_inline(operation, a, b, c);
}

uint64_t evaluate_lanes(Op op, unsigned lane_width, uint64_t a, uint64_t b, uint64_t c) {
  const Operation on_lane = operation(op, lane_width);
  const uint64_t mask = low_mask(lane_width);
  const uint64_t fill = info(op).shape == Shape::Compare ? mask : 1;
  uint64_t result = 0;
  for (unsigned at = 0; at < 64; at += lane_width)
    result |= (evaluate_inline(on_lane, a >> at & mask, b >> at & mask, c >> at & mask) * fill) << at;
  return result;
}

} // namespace clew
