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

bool Components::merge(const Components& other, Value guard) {
  return holders_.size() == other.holders_.size() && std::ranges::all_of(holders_, [&](Shared<Holder>& own) {
           const auto twin = std::ranges::find(other.holders_, own->type,
                                               [](const Shared<Holder>& holder) { return holder->type; });
           return twin != other.holders_.end() &&
                  (*twin == own || own.edit().held->merge(*(*twin)->held, guard));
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
