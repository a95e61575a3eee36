#include "solver/numeric/bands.h"

#include "solver/float/rank.h"

#include <algorithm>
#include <cmath>

namespace clew {
namespace {

constexpr long double unbounded = INFINITY;
const Quantity zero{Value(0, 32)};

long double real_of(Rank rank, unsigned width) {
  return Quantity{Value(bits_of(rank, width), width)}.under({});
}

std::optional<Band> band_of_patterns(Part term, const NumberSet& allowed) {
  const bool is_magnitude =
      term.is(Op::Extract) && term.low_bit() == 0 && term.width() + 1 == term[0].width();
  const Part value = is_magnitude ? term[0] : term;
  const unsigned width = value.width();
  if (!holds_binary_float(value.term())) return std::nullopt;
  FloatRange range = FloatRange::around(allowed, width);
  if (!range.has_numbers() || (is_magnitude && range.low != 0)) return std::nullopt;
  if (is_magnitude) range.low = ~range.high;
  return Band{{value}, zero, real_of(range.low, width), real_of(range.high, width)};
}

Band band_of_comparison(Part comparison, const NumberSet& orders) {
  const auto operand = [&](unsigned i) {
    if (comparison.is(Op::FloatCompare)) return Quantity{comparison[i]};
    return Quantity{comparison[i], extended_operand(comparison[i], comparison[2], i).exponent};
  };
  Band band{operand(0), operand(1), orders.contains(float_order::less) ? -unbounded : 0,
            orders.contains(float_order::greater) ? unbounded : 0};
  if (band.value.bits.is_concrete()) band = {band.less, band.value, -band.high, -band.low};
  if (band.less.bits.is_symbolic()) return band;

  const long double number = band.less.under({});
  band = {band.value, zero, band.low + number, band.high + number};
  const std::optional<ExtendedValue> made = extended_result(band.value.bits);
  if (made && band.value.exponent == (made->exponent & 0x7fff) && band.low == -unbounded)
    return {{made->significand, made->exponent}, zero, -band.high, band.high};
  return band;
}

} // namespace

long double Quantity::under(const Model& model) const {
  const uint64_t number = model.evaluate(bits);
  if (!exponent) return real_number(number, bits.width());
  const uint64_t high = model.evaluate(*exponent);
  const int power =
      static_cast<int>(high & 0x7fff) - static_cast<int>(extended.bias() + extended.precision - 1);
  return std::ldexp(static_cast<long double>(number), power) * (high >= 0x8000 ? -1 : 1);
}

long double Band::tolerance(long double size) const {
  return std::max(high - low, (size + std::abs(high)) * (value.bits.width() == 32 ? 0x1p-22L : 0x1p-40L));
}

std::vector<Band> bands_of(const Problem& problem) {
  std::vector<Band> bands;
  for (const auto& [term, allowed] : problem.constraints) {
    const std::optional<Band> band = is_float_comparison(term) ? band_of_comparison(Part(term), allowed)
                                                               : band_of_patterns(Part(term), allowed);
    if (!band) continue;
    const auto same = std::ranges::find_if(
        bands, [&](const Band& other) { return other.value == band->value && other.less == band->less; });
    if (same == bands.end())
      bands.push_back(*band);
    else
      *same = {same->value, same->less, std::max(same->low, band->low), std::min(same->high, band->high)};
  }
  std::erase_if(bands, [](const Band& band) { return !std::isfinite(band.high - band.low); });
  return bands;
}

} // namespace clew
