#include "net/engine/tables.h"

#include "net/engine/survey.h"

#include <algorithm>
#include <utility>

namespace clew::net {
namespace {

using Row = PrefixTable::Row;

/// An action's number, and its packets. Lists of them are sorted by number.
using Part = std::pair<uint32_t, Bdd>;

/// Replaces the two lists at the end of `parts`, from `first` and from `second`, by one.
template <class Combine>
void merge_lists(std::vector<Part>& parts, size_t first, size_t second, Combine combine) {
  const size_t end = parts.size();
  for (size_t a = first, b = second; a < second || b < end;) {
    const uint32_t action = std::min(a < second ? parts[a].first : ~0U, b < end ? parts[b].first : ~0U);
    const Bdd left = a < second && parts[a].first == action ? parts[a++].second : Bdd::Empty;
    const Bdd right = b < end && parts[b].first == action ? parts[b++].second : Bdd::Empty;
    if (const Bdd set = combine(left, right); set != Bdd::Empty) parts.emplace_back(action, set);
  }
  parts.erase(parts.begin() + first, parts.begin() + end);
}

/// Numbers actions, the same code alike.
struct Actions {
  uint32_t number(const Instruction* code) {
    const auto [found, is_new] = numbers.try_emplace(code, codes.size());
    if (is_new) codes.push_back(code);
    return found->second;
  }
  std::unordered_map<const Instruction*, uint32_t> numbers;
  std::vector<const Instruction*> codes;
};

/// Appends the list for `rules`, and returns all that they match. Halving keeps the sets small.
Bdd first_matches(Bdds& bdds, std::span<const Part> rules, std::vector<Part>& parts) {
  if (rules.size() == 1) return parts.push_back(rules[0]), rules[0].second;
  const size_t first = parts.size();
  const Bdd early = first_matches(bdds, rules.first(rules.size() / 2), parts);
  if (early == Bdd::All) return early;
  const size_t second = parts.size();
  const Bdd late = first_matches(bdds, rules.subspan(rules.size() / 2), parts);
  merge_lists(parts, first, second, [&](Bdd a, Bdd b) { return bdds.either(a, bdds.without(b, early)); });
  return bdds.either(early, late);
}

/// None unless each bit is a variable, and lies above the next.
std::vector<uint32_t> rising_variables(const Bdds& bdds, const Bits& bits) {
  std::vector<uint32_t> variables;
  for (const Bdd bit : bits) {
    if (bdds.low(bit) != Bdd::Empty || bdds.high(bit) != Bdd::All ||
        (!variables.empty() && bdds.top(bit) <= variables.back()))
      return {};
    variables.push_back(bdds.top(bit));
  }
  return variables;
}

/// Walks the sorted rows as the trie that they are.
struct Trie {
  static constexpr uint32_t ignored = ~0U, tail_bits = 17, lookahead = 4;

  void add(uint32_t action, Bdd set) {
    if (action != ignored && set != Bdd::Empty) parts.emplace_back(action, set);
  }
  bool bit(const Row& row, unsigned depth) const { return (row.prefix >> (key.size() - 1 - depth) & 1) != 0; }

  Bdd chain(const Row& row, unsigned first, unsigned end, Bdd rest) {
    if (!variables.empty())
      return bdds.chain(std::span(variables).subspan(first, end - first), row.prefix >> (key.size() - end),
                        rest);
    while (end-- > first) rest = bdds.choose(bit(row, end) ? key[end] : ~key[end], rest, Bdd::Empty);
    return rest;
  }

  void add_lone(const Row& row, unsigned depth, uint32_t inherited) {
    const uint32_t action = actions[row.action];
    if (action == inherited) return add(action, Bdd::All);
    Bdd set = Bdd::All;
    unsigned end = row.length;
    if (!tails.empty() && end == key.size() && depth + tail_bits <= end) {
      // Rows come in order, and their tails lie all over the memory.
      if (last_row - &row >= lookahead)
        bdds.prefetch(tails[(&row + lookahead)->prefix & wide_mask(tail_bits)]);
      Bdd& tail = tails[row.prefix & wide_mask(tail_bits)];
      if (tail == Bdd::Empty) tail = chain(row, end - tail_bits, end, set);
      set = tail;
      end -= tail_bits;
    }
    set = chain(row, depth, end, set);
    if (inherited < action) add(inherited, ~set);
    add(action, set);
    if (inherited > action) add(inherited, ~set);
  }

  void visit(std::span<const Row> rows, unsigned depth, uint32_t inherited) {
    if (!rows.empty() && rows[0].length == depth) {
      inherited = actions[rows[0].action];
      rows = rows.subspan(1);
    }
    if (rows.empty()) return add(inherited, Bdd::All);
    if (rows.size() == 1) return add_lone(rows[0], depth, inherited);
    const size_t zeros =
        std::partition_point(rows.begin(), rows.end(), [&](const Row& row) { return !bit(row, depth); }) -
        rows.begin();
    const size_t first = parts.size();
    if (key[depth] != Bdd::All) visit(rows.first(zeros), depth + 1, inherited);
    const size_t second = parts.size();
    if (key[depth] != Bdd::Empty) visit(rows.subspan(zeros), depth + 1, inherited);
    if (!is_constant(key[depth]))
      merge_lists(parts, first, second,
                  [&](Bdd low, Bdd high) { return bdds.choose(key[depth], high, low); });
  }

  Bdds& bdds;
  const Bits& key;
  std::vector<uint32_t> actions; ///< the number of each of the table's
  std::vector<Part> parts;
  std::vector<uint32_t> variables; ///< those that the key consists of, if it is no more than that
  std::vector<Bdd> tails;          ///< in a large table, the set for each value of the last bits
  const Row* last_row = nullptr;
};

} // namespace

bool Tables::is_of_no_interest(const Instruction* code) const {
  using enum Instruction::Kind;
  if (!code || mode_.keeps_drops) return false;
  if (code->kind == End)
    return code->fate == Fate::Dropped || code->fate == Fate::Lost ||
           (mode_.only_links && (code->fate != Fate::Left || network_.ports[code->port].links.empty()));
  const std::span<const Code> parts = code->parts;
  if (code->kind == Block && mode_.only_links)
    return std::ranges::all_of(parts.first(parts.size() - 1),
                               [](const Code& step) { return step->kind == Assign; }) &&
           is_of_no_interest(parts.back().get());
  return (code->kind == Cite || code->kind == Fork) &&
         std::ranges::all_of(parts, [&](const Code& part) { return is_of_no_interest(part.get()); });
}

Source Classes::source_for(const Space& space, const Assignment& packet) const {
  for (size_t i = 0; i < matches.size(); ++i)
    if (space.bdds.holds(matches[i], packet)) return table->rules[i].source;
  if (!table->table) return {};
  const Row* row = longest_row(table->table->rows, space.bits(key).size(), space.value_of(key, packet));
  return row ? row->source : Source();
}

void Tables::split_rules(Classes& result, const Slots& slots, Visit& visit) {
  const Instruction& table = *result.table;
  Evaluator evaluator(space_, slots, visit);
  Actions actions;
  std::vector<Part> rules, parts;
  for (const Rule& rule : table.rules) {
    const Bdd holds = evaluator.test(rule.condition);
    const Bdd match = space_.bdds.without(holds, std::exchange(evaluator.absent, Bdd::Empty));
    if (evaluator.unsafe != Bdd::Empty) {
      rules.emplace_back(actions.number(&table), std::exchange(evaluator.unsafe, Bdd::Empty));
      if (result.problem == 0) result.problem = name_id(evaluator.problem);
    }
    result.matches.push_back(match);
    if (match != Bdd::Empty) rules.emplace_back(actions.number(rule.action.get()), match);
    if (match == Bdd::All) break;
  }
  rules.emplace_back(actions.number(table.parts[0].get()), Bdd::All);
  first_matches(space_.bdds, rules, parts);
  for (const auto& [action, set] : parts)
    if (!is_of_no_interest(actions.codes[action])) result.classes.push_back({actions.codes[action], set});
}

void Tables::split_prefixes(Classes& result, const Slots& slots, Visit& visit) {
  const Instruction& table = *result.table;
  Evaluator evaluator(space_, slots, visit);
  result.key = evaluator.value(table.table->key);
  if (evaluator.unsafe != Bdd::Empty || evaluator.absent != Bdd::Empty) {
    result.problem = name_id(evaluator.problem);
    return result.classes.push_back({&table, Bdd::All});
  }
  Actions actions;
  const auto number = [&](const Code& code) {
    return !is_of_no_interest(code.get()) ? actions.number(code.get()) : Trie::ignored;
  };
  Trie trie{space_.bdds, space_.bits(result.key)};
  trie.variables = rising_variables(space_.bdds, trie.key);
  for (const Code& code : table.table->actions) trie.actions.push_back(number(code));
  if (table.table->rows.size() >> Trie::tail_bits != 0 && !space_.as_number(result.key)) {
    trie.tails.resize(1 << Trie::tail_bits);
    trie.last_row = &table.table->rows.back();
  }
  trie.visit(table.table->rows, 0, number(table.parts[0]));
  for (const auto& [action, set] : trie.parts) result.classes.push_back({actions.codes[action], set});
}

const Classes& Tables::classify(const Instruction& table, const Slots& slots, Visit& visit) {
  const auto [entry, is_new] = known_.try_emplace(&table);
  Known& known = entry->second;
  if (is_new) {
    const auto note = [&](const ExprNode& leaf) {
      if (leaf.kind == ExprNode::Kind::Symbol)
        known.makes_symbols = true;
      else if (std::ranges::find(known.reads, leaf.field) == known.reads.end())
        known.reads.push_back(leaf.field);
    };
    if (table.table) visit_fields(table.table->key, note);
    for (const Rule& rule : table.rules) visit_fields(rule.condition, note);
  }
  std::vector<Word> key;
  key.reserve(known.reads.size());
  for (const Field& field : known.reads) {
    const Slot* slot = find_field(slots, field, visit.box);
    key.push_back(slot ? slot->value : Slot::unassigned);
  }
  const Classes*& cached = known.results[std::move(key)];
  if (cached && !known.makes_symbols) return *cached;
  Classes& result = results_.emplace_back(Classes{&table});
  table.table ? split_prefixes(result, slots, visit) : split_rules(result, slots, visit);
  return *(cached = &result);
}

} // namespace clew::net
