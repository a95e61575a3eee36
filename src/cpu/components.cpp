#include "cpu/components.h"

#include <algorithm>

namespace clew {

std::unordered_map<std::string_view, Components::Maker>& Components::makers() {
  static std::unordered_map<std::string_view, Maker> all;
  return all;
}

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

void Components::serialise(Archive& archive) {
  holders_.edit().resize(archive.passed(holders().size()));
  for (Shared<Holder>& holder : holders_.edit()) {
    const std::string name = archive.passed(std::string(holder ? holder->type->name() : ""));
    if (archive.is_loading()) holder = Shared<Holder>::make(makers().at(name)());
    holder->held->serialise(archive);
  }
}

} // namespace clew
