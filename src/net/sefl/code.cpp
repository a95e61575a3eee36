#include "net/sefl/code.h"

#include "base/error.h"

#include <algorithm>

namespace clew::net {
namespace {

using Kind = Instruction::Kind;
using Row = PrefixTable::Row;

std::pair<Wide, unsigned> place_of(const Row& row) { return {row.prefix, row.length}; }

/// Every instruction is one. Code is run and freed by recursion.
struct MeasuredInstruction : Instruction {
  explicit MeasuredInstruction(Instruction instruction) : Instruction(std::move(instruction)) {
    constexpr uint32_t highest = 2000;
    for (const Code& part : parts) stand_on(part);
    for (const Rule& rule : rules) stand_on(rule.action);
    if (table)
      for (const Code& action : table->actions) stand_on(action);
    if (height > highest) throw UserError("the code of a device nests more than {} deep", highest);
  }
  void stand_on(const Code& part) {
    if (part) height = std::max(height, static_cast<const MeasuredInstruction&>(*part).height + 1);
  }
  uint32_t height = 0;
};

Code make(Instruction instruction) {
  return std::make_shared<const MeasuredInstruction>(std::move(instruction));
}
Code end(Fate fate, std::string_view reason) {
  return make({.kind = Kind::End, .fate = fate, .name = name_id(reason)});
}

void require_widths(const std::vector<Expr>& values) {
  for (const Expr& value : values)
    if (value->width == 0) throw UserError("a plain number has no width as the key or value of a memory");
}

} // namespace

Code allocate(const Field& field) { return make({.kind = Kind::Allocate, .fields = {field}}); }
Code deallocate(const Field& field) { return make({.kind = Kind::Deallocate, .fields = {field}}); }
Code assign(const Field& field, const Expr& value) {
  return make({.kind = Kind::Assign, .fields = {field}, .values = {sized(value, field.width)}});
}
Code create_tag(std::string_view name, Address address) {
  return make({.kind = Kind::CreateTag, .name = name_id(name), .address = address});
}
Code destroy_tag(std::string_view name) { return make({.kind = Kind::DestroyTag, .name = name_id(name)}); }
Code constrain(const Expr& condition, std::string_view reason) {
  return make({.kind = Kind::Constrain, .name = name_id(reason), .values = {sized(condition, 1)}});
}
Code suppose(const Expr& condition) { return constrain(condition, ""); }
Code branch(const Expr& condition, Code then, Code otherwise) {
  return first_match({{condition, std::move(then)}}, std::move(otherwise));
}

Code first_match(std::vector<Rule> rules, Code otherwise) {
  for (Rule& rule : rules) rule.condition = sized(rule.condition, 1);
  return make({.kind = Kind::Rules, .parts = {std::move(otherwise)}, .rules = std::move(rules)});
}

void sort_rows(std::vector<Row>& rows, unsigned width, bool first_wins) {
  for (Row& row : rows) row.prefix &= ~wide_mask(width - row.length);
  const auto is_before = [](const Row& a, const Row& b) { return place_of(a) < place_of(b); };
  if (!first_wins) {
    if (!std::is_sorted(rows.begin(), rows.end(), is_before))
      std::stable_sort(rows.begin(), rows.end(), is_before);
  } else {
    std::vector<std::pair<Row, size_t>> numbered;
    numbered.reserve(rows.size());
    for (const Row& row : rows) numbered.emplace_back(row, numbered.size());
    std::sort(numbered.begin(), numbered.end(), [](const auto& a, const auto& b) {
      return std::pair(place_of(a.first), a.second) < std::pair(place_of(b.first), b.second);
    });
    // Without the rows that an earlier one covers, the first match is the longest.
    std::vector<std::pair<Wide, size_t>> enclosing;
    rows.clear();
    for (const auto& [row, number] : numbered) {
      while (!enclosing.empty() && enclosing.back().first < row.prefix) enclosing.pop_back();
      if (!enclosing.empty() && enclosing.back().second < number) continue;
      enclosing.emplace_back(row.prefix | wide_mask(width - row.length), number);
      rows.push_back(row);
    }
  }
  const auto is_same = [](const Row& a, const Row& b) { return place_of(a) == place_of(b); };
  rows.erase(std::unique(rows.begin(), rows.end(), is_same), rows.end());
}

const Row* longest_row(const std::vector<Row>& rows, unsigned width, Wide key) {
  for (unsigned length = width + 1; length-- > 0;) {
    const std::pair wanted(key & ~wide_mask(width - length), length);
    const auto found = std::partition_point(rows.begin(), rows.end(),
                                            [&](const Row& row) { return place_of(row) < wanted; });
    if (found != rows.end() && place_of(*found) == wanted) return &*found;
  }
  return nullptr;
}

Code lookup(PrefixTable table, Code otherwise) {
  require_widths({table.key});
  const unsigned width = table.key->width;
  for (const Row& row : table.rows)
    if (row.length > width || row.prefix > wide_mask(width) || row.action >= table.actions.size())
      throw UserError("a row of a table does not fit its key of {} bits, or has no action", width);
  sort_rows(table.rows, width, table.first_wins);
  return make({.kind = Kind::Lookup,
               .parts = {std::move(otherwise)},
               .table = std::make_shared<const PrefixTable>(std::move(table))});
}

Code fork(std::vector<Code> arms) { return make({.kind = Kind::Fork, .parts = std::move(arms)}); }
Code block(std::vector<Code> steps) {
  std::erase(steps, nullptr);
  if (steps.size() <= 1) return steps.empty() ? nullptr : steps[0];
  return make({.kind = Kind::Block, .parts = std::move(steps)});
}
Code for_each(std::string_view pattern, std::function<Code(const Field&)> body) {
  return make({.kind = Kind::For, .name = name_id(pattern), .body = std::move(body)});
}

Code forward(PortId port) { return make({.kind = Kind::Forward, .port = port}); }
Code send(PortId port) { return make({.kind = Kind::End, .fate = Fate::Left, .port = port}); }
Code jump(PortId port) { return make({.kind = Kind::Jump, .port = port}); }
Code never_back() { return make({.kind = Kind::NeverBack}); }
Code fail(std::string_view reason) { return end(Fate::Dropped, reason); }
Code lose(std::string_view reason) { return end(Fate::Lost, reason); }
Code deliver(std::string_view reason) { return end(Fate::Delivered, reason); }

Code scope(std::string_view name, Code body) {
  return make({.kind = Kind::Scope, .name = name_id(name), .parts = {std::move(body)}});
}
Code leave(std::string_view name) { return make({.kind = Kind::Leave, .name = name_id(name)}); }
Code at(Source source, Code code) {
  return make({.kind = Kind::Cite, .source = source, .parts = {std::move(code)}});
}

Code remember(std::string_view memory, std::vector<Expr> keys, std::vector<Expr> values) {
  require_widths(keys);
  require_widths(values);
  return make({.kind = Kind::Remember,
               .name = name_id(memory),
               .keys = std::move(keys),
               .values = std::move(values)});
}
Code recall(std::string_view memory, std::vector<Expr> keys, std::vector<Field> into, Code found,
            Code missing) {
  require_widths(keys);
  return make({.kind = Kind::Recall,
               .name = name_id(memory),
               .fields = std::move(into),
               .keys = std::move(keys),
               .parts = {std::move(found), std::move(missing)}});
}

} // namespace clew::net
