#include "lift/vex/operations.h"

#include "lift/vex/library.h"

#include <cctype>
#include <unordered_map>

namespace clew::lift {
namespace {

struct Meaning {
  bool known = false;
  Wide (*lower)(const Use&) = nullptr;
  std::array<unsigned, 4> numbers{};
};

Meaning meaning_of(IROp op) {
  static const auto families = [] {
    std::unordered_map<std::string_view, Wide (*)(const Use&)> all;
    for (const auto& group : {integer_families(), vector_families(), lane_families(), float_families()})
      for (const Family& family : group) all.emplace(family.name, family.lower);
    return all;
  }();
  Meaning meaning{.known = true};
  std::string family;
  size_t count = 0;
  for (const char letter : vex_name(op)) {
    if (!std::isdigit(letter)) {
      family += letter;
      continue;
    }
    if (!family.ends_with('#')) family += '#', ++count;
    if (count > meaning.numbers.size()) return meaning;
    meaning.numbers[count - 1] = meaning.numbers[count - 1] * 10 + (letter - '0');
  }
  if (const auto found = families.find(family); found != families.end()) meaning.lower = found->second;
  return meaning;
}

} // namespace

Wide zeros(ir::Builder& builder, unsigned width) {
  return Wide::of((width + 63) / 64, [&](unsigned) { return builder.constant(0, std::min(width, 64U)); });
}

Wide lower_operation(Guest& guest, unsigned op, std::span<const Wide> operands, unsigned width) {
  static std::vector<Meaning> meanings(unsigned{Iop_LAST} - Iop_INVALID);
  Meaning& meaning = meanings.at(op - Iop_INVALID);
  if (!meaning.known) meaning = meaning_of(static_cast<IROp>(op));
  if (meaning.lower) return meaning.lower({guest, operands, meaning.numbers, width});
  guest.give_up(Guest::Trouble::Unsupported);
  return zeros(guest.builder, width);
}

} // namespace clew::lift
