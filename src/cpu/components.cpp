#include "cpu/components.h"

#include <algorithm>

namespace clew {

std::unordered_map<std::string_view, Components::Maker>& Components::makers() {
  static std::unordered_map<std::string_view, Maker> all;
  return all;
}

void Components::relocate(Relocator& relocator) {
  for (Shared<Holder>& shared : holders_)
    relocator.move(shared, [&](Holder& holder) { holder.held->relocate(relocator); });
}

const Shared<Components::Holder>* Components::twin_of(const Holder& holder) const {
  const auto twin =
      std::ranges::find(holders_, holder.type, [](const Shared<Holder>& own) { return own->type; });
  return twin == holders_.end() ? nullptr : &*twin;
}

bool Components::operator==(const Components& other) const {
  return holders_.size() == other.holders_.size() &&
         std::ranges::all_of(holders_, [&](const Shared<Holder>& own) {
           const Shared<Holder>* twin = other.twin_of(*own);
           return twin && (*twin == own || own->held->equals(*(*twin)->held));
         });
}

bool Components::merge(const Components& other, Value guard) {
  return holders_.size() == other.holders_.size() && std::ranges::all_of(holders_, [&](Shared<Holder>& own) {
           const Shared<Holder>* twin = other.twin_of(*own);
           return twin && (*twin == own || own.edit().held->merge(*(*twin)->held, guard));
         });
}

void Components::serialise(Archive& archive) {
  holders_.resize(archive.passed(holders_.size()));
  for (Shared<Holder>& holder : holders_) {
    const std::string name = archive.passed(std::string(holder ? holder->type->name() : ""));
    if (archive.is_loading()) holder = Shared<Holder>::make(makers().at(name)());
    holder->held->serialise(archive);
  }
}

} // namespace clew
