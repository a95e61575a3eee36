#include "analysis/caveat_log.h"

#include "cpu/machine.h"

#include <algorithm>
#include <fmt/core.h>

namespace clew {

void CaveatLog::on_caveat(Machine& machine, const Caveat& caveat) {
  constexpr size_t most_gaps = 20;
  const bool is_gap = caveat.kind == Caveat::Kind::Gap;
  const std::lock_guard lock(mutex_);
  has_shortcuts_ = has_shortcuts_ || caveat.is_shortcut;
  if (std::ranges::any_of(entries_, [&](const Entry& entry) { return entry.caveat.what == caveat.what; }))
    return;
  if (is_gap && gaps_ == most_gaps) {
    is_cut_short_ = true;
    return;
  }
  gaps_ += is_gap;
  entries_.push_back({caveat, is_gap ? engine_.platform->locate(machine.state()) : Location{}});
}

std::vector<std::string> CaveatLog::describe(Caveat::Kind kind) const {
  std::vector<std::string> sentences;
  for (const auto& [caveat, location] : entries_) {
    if (caveat.kind != kind) continue;
    std::string& sentence = sentences.emplace_back(caveat.what);
    if (kind == Caveat::Kind::Gap) sentence += fmt::format(", at {}", engine_.places.describe(location));
    if (!caveat.advice.empty()) sentence += "; " + caveat.advice;
  }
  if (kind == Caveat::Kind::Gap && is_cut_short_) sentences.emplace_back("further causes are not listed");
  return sentences;
}

} // namespace clew
