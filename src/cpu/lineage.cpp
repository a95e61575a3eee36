// A path may have forked a million times, so nothing here recurses.
#include "cpu/lineage.h"

#include <ranges>

namespace clew {

Lineage Lineage::origin(uint64_t number) {
  Lineage lineage;
  lineage.extend(Kind::Origin, {}, number, false);
  return lineage;
}

void Lineage::extend(Kind kind, Value condition, uint64_t instructions, bool side) {
  last_ = new Junction{std::move(*this), condition, instructions, kind};
  side_ = side;
}

void Lineage::release() {
  for (Junction* junction = last_; junction && --junction->owners == 0;)
    delete std::exchange(junction, std::exchange(junction->before.last_, nullptr));
}

void Lineage::relocate(Relocator& relocator) {
  // The original is kept, so that its address cannot be reused while it is a key.
  using Twins = std::pair<Lineage, Lineage>;
  std::vector<std::pair<const Lineage*, std::any*>> missing;
  Lineage copy;
  for (const Lineage* at = this; *at; at = &at->last_->before) {
    std::any* const known = at->last_->owners > 1 ? &relocator.memo(at->last_) : nullptr;
    if (known && known->has_value()) {
      copy = std::any_cast<Twins&>(*known).second;
      copy.side_ = at->side_;
      break;
    }
    missing.emplace_back(at, known);
  }
  for (const auto& [original, known] : missing | std::views::reverse) {
    const Junction& junction = *original->last_;
    copy.extend(junction.kind, junction.condition, junction.instructions, original->side_);
    relocator.move(copy.last_->condition);
    if (known) *known = Twins(*original, copy);
  }
  *this = std::move(copy);
}

} // namespace clew
