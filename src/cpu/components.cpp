#include "cpu/components.h"

#include <algorithm>

namespace clew {

void Components::relocate(Relocator& relocator) {
  relocator.move(holders_, [&](Holders& holders) {
    for (Shared<Holder>& shared : holders)
      relocator.move(shared, [&](Holder& holder) { holder.held->relocate(relocator); });
  });
}

const Shared<Components::Holder>* Components::twin_of(const Holder& holder) const {
  for (const Shared<Holder>& own : holders())
    if (own->type == holder.type) return &own;
  return nullptr;
}

bool Components::operator==(const Components& other) const {
  return holders().size() == other.holders().size() &&
         std::ranges::all_of(holders(), [&](const Shared<Holder>& own) {
           const Shared<Holder>* twin = other.twin_of(*own);
           return twin && (*twin == own || own->held->equals(*(*twin)->held));
         });
}

bool Components::merge(const Components& other, Value guard) {
  return holders().size() == other.holders().size() &&
         std::ranges::all_of(holders_.edit(), [&](Shared<Holder>& own) {
           const Shared<Holder>* twin = other.twin_of(*own);
           return twin && (*twin == own || own.edit().held->merge(*(*twin)->held, guard));
         });
}

} // namespace clew
