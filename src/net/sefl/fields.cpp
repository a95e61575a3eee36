#include "net/sefl/fields.h"

#include "base/error.h"

namespace clew::net {

Expr payload::byte(unsigned index) {
  if (index >= bytes) throw UserError("only the first {} bytes of the payload are modelled", bytes);
  return slice(fields[index / 16], 8 * (15 - index % 16), 8);
}

Expr payload::holds_at(unsigned index, std::string_view text) {
  std::vector<Expr> matches;
  for (const char c : text) matches.push_back(eq(byte(index++), static_cast<uint8_t>(c)));
  return all_of(matches);
}

Expr payload::contains(std::string_view text, unsigned from, unsigned to) {
  std::vector<Expr> places{};
  for (unsigned at = from; at + text.size() <= std::min(to, bytes); ++at)
    places.push_back(holds_at(at, text));
  return any_of(places);
}

const std::vector<Field>& standard_fields() {
  static const std::vector<Field> all = [] {
    std::vector<Field> fields{vlan};
    for (const auto* group : {&eth::fields, &ip::fields, &ip6::fields, &tcp::fields, &payload::fields})
      fields.insert(fields.end(), group->begin() + (group == &ip6::fields ? 1 : 0), group->end());
    return fields;
  }();
  return all;
}

bool is_history(std::string_view name) {
  const size_t start = name.starts_with("in") ? 2 : name.starts_with("out") ? 3 : 0;
  const size_t dot = name.find_first_not_of("0123456789", start);
  return start != 0 && dot != name.npos && name[dot] == '.' && (start == 2 || dot > start);
}

} // namespace clew::net
