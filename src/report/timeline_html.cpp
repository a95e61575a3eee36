#include "report/exploration.h"

#include <fmt/core.h>

namespace clew {
namespace {

/// Short enough for the margin.
std::string label(uint64_t count) {
  return count < 10'000'000 ? std::to_string(count) : fmt::format("{}M", count / 1'000'000);
}

std::string chart(std::span<const SearchStats> samples, std::string_view title, uint64_t SearchStats::*figure,
                  unsigned shift = 0) {
  constexpr double left = 70, right = 700, top = 22, bottom = 80;
  const uint64_t most = std::ranges::max(samples, {}, figure).*figure >> shift;
  const double first = samples.front().seconds, last = samples.back().seconds;
  std::string points;
  for (const SearchStats& sample : samples)
    points += fmt::format("{:.1f},{:.1f} ", left + (right - left) * (sample.seconds - first) / (last - first),
                          bottom - (bottom - top) * static_cast<double>(sample.*figure >> shift) /
                                       static_cast<double>(std::max<uint64_t>(most, 1)));
  return fmt::format(
      R"(<svg viewBox="0 0 720 104" role="img" aria-label="{0} over time"><text x="{1}" y="14">{0}</text>)"
      R"(<path d="M{1} {3}V{4}H{2}" fill="none" stroke="#888"/><polyline points="{5}" fill="none" stroke="#2f81f7" stroke-width="2"/>)"
      R"(<text x="64" y="28" text-anchor="end">{6}</text><text x="64" y="{4}" text-anchor="end">0</text>)"
      R"(<text x="{1}" y="98">{7:.1f} s</text><text x="{2}" y="98" text-anchor="end">{8:.1f} s</text></svg>)",
      title, left, right, top, bottom, points, label(most), first, last);
}

} // namespace

std::string timeline_html(std::span<const SearchStats> samples) {
  if (samples.size() < 2) return "";
  return chart(samples, "Paths", &SearchStats::paths) +
         chart(samples, "Waiting paths", &SearchStats::waiting) +
         chart(samples, "Paths on disk", &SearchStats::stored) +
         chart(samples, "Memory in MiB", &SearchStats::memory, 20) +
         chart(samples, "Workers", &SearchStats::workers);
}

} // namespace clew
