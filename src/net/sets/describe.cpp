// Sets as prefixes and ranges, and values as formulas.
#include "net/sefl/notation.h"
#include "net/sets/space.h"

#include <algorithm>

namespace clew::net {
namespace {

constexpr size_t most_pieces = 1024;

using Range = std::pair<Wide, Wide>;

/// The values of one symbol, grouped by what they leave of a set.
struct Partition {
  void visit(Bdd set, unsigned depth, Wide prefix) {
    if (set == Bdd::Empty) return;
    if (pieces == most_pieces) {
      is_whole = false;
      return;
    }
    if (bdds.top(set) >= symbol.first + symbol.width)
      return add(set, prefix, prefix | wide_mask(symbol.width - depth));
    const bool splits = bdds.top(set) == symbol.first + depth;
    visit(splits ? bdds.low(set) : set, depth + 1, prefix);
    visit(splits ? bdds.high(set) : set, depth + 1, prefix | Wide{1} << (symbol.width - 1 - depth));
  }

  void add(Bdd rest, Wide low, Wide high) {
    ++pieces;
    auto group = std::ranges::find(groups, rest, &std::pair<Bdd, std::vector<Range>>::first);
    if (group == groups.end()) group = groups.insert(group, {rest, {}});
    if (!group->second.empty() && group->second.back().second + 1 == low)
      group->second.back().second = high;
    else
      group->second.emplace_back(low, high);
  }

  const Bdds& bdds;
  const Symbol& symbol;
  std::vector<std::pair<Bdd, std::vector<Range>>> groups;
  size_t pieces = 0;
  bool is_whole = true;
};

/// The fewest prefixes that make up a range.
std::vector<std::string> prefixes_of(Range range, const Symbol& symbol) {
  std::vector<std::string> prefixes;
  for (Wide low = range.first;; ++low) {
    unsigned free = 0;
    while (free < symbol.width && (low & wide_mask(free + 1)) == 0 &&
           (low | wide_mask(free + 1)) <= range.second)
      ++free;
    prefixes.push_back(to_text(low, symbol.notation) +
                       (free == 0 ? "" : '/' + std::to_string(symbol.width - free)));
    if ((low |= wide_mask(free)) == range.second) return prefixes;
  }
}

std::vector<std::string> texts_of(const std::vector<Range>& ranges, const Symbol& symbol) {
  const bool is_address = symbol.notation == Notation::Ipv4 || symbol.notation == Notation::Ipv6;
  std::vector<std::string> texts;
  for (const Range& range : ranges) {
    const std::vector<std::string> prefixes =
        is_address ? prefixes_of(range, symbol) : std::vector<std::string>();
    if (is_address && prefixes.size() <= 3)
      texts.insert(texts.end(), prefixes.begin(), prefixes.end());
    else if (range.first == range.second)
      texts.push_back(to_text(range.first, symbol.notation));
    else
      texts.push_back(to_text(range.first, symbol.notation) + ".." + to_text(range.second, symbol.notation));
  }
  return texts;
}

} // namespace

void Space::add_rows(Bdd set, SetRow& row, SetText& text) {
  if (set == Bdd::All) return text.rows.push_back(row);
  const Symbol& symbol = symbol_of(bdds.top(set));
  Partition partition{bdds, symbol};
  partition.visit(set, 0, 0);

  for (const auto& [rest, ranges] : partition.groups) {
    if (text.rows.size() == most_rows) text.is_whole = false;
    if (!text.is_whole) return;
    row.emplace_back(symbol.name, texts_of(ranges, symbol));
    add_rows(rest, row, text);
    row.pop_back();
  }
  text.is_whole &= partition.is_whole;
}

SetText Space::describe(Bdd set) {
  SetText text;
  SetRow row;
  if (set != Bdd::Empty) add_rows(set, row, text);
  return text;
}

std::string Space::describe(Word word, Notation notation) {
  if (const auto value = as_number(word)) return to_text(*value, notation);
  Assignment used(variables());
  for (const Bdd bit : bits(word)) bdds.mark_support(bit, used);
  std::string names;
  for (const Symbol& symbol : symbols_) {
    const auto first = used.begin() + symbol.first;
    if (std::find(first, first + symbol.width, true) == first + symbol.width) continue;
    if (symbol.word == word) return symbol.name;
    const Wide offset = value_of(word, Assignment(variables()));
    if (symbol.width == bits(word).size() &&
        apply(ExprNode::Kind::Add, symbol.word, number(offset, symbol.width)) == word)
      return offset >> (symbol.width - 1) == 0
                 ? symbol.name + " + " + to_text(offset, Notation::Decimal)
                 : symbol.name + " - " + to_text(-offset & wide_mask(symbol.width), Notation::Decimal);
    names += (names.empty() ? "" : ", ") + symbol.name;
  }
  return "f(" + names + ')';
}

} // namespace clew::net
