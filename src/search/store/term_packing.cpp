#include "search/store/term_packing.h"

#include "base/text.h"
#include "term/walk.h"

namespace clew {
namespace {

enum Tag : uint8_t { Number, Variable, Application, TableEntry, TagCount };

Op op_named(std::string_view name) {
  const auto* const found = std::ranges::find(op_table, name, &OpInfo::name);
  if (found == std::end(op_table))
    throw UserError("the stored search has the operation {}, which this release lacks", escaped(name));
  return static_cast<Op>(found - std::begin(op_table));
}

} // namespace

/// An operation or a table is spelled out where it first comes, and later has only its number.
void TermPacker::write(Term term) {
  if (term->is_constant()) {
    list_.number(Number).number(term->width()).number(term->number);
  } else if (term->is_variable()) {
    list_.number(Variable).number(term->width()).number(term->variable);
  } else if (term->kind == NodeKind::Lookup) {
    const auto [known, is_new] = tables_.try_emplace(term->table, tables_.size());
    list_.number(TableEntry).number(term->width()).number(known->second);
    if (is_new) {
      list_.number(term->table->entries.size());
      for (const uint64_t entry : term->table->entries) list_.number(entry);
    }
  } else {
    const Operation& operation = term->operation;
    const size_t number = std::ranges::find(operations_, operation.op) - operations_.begin();
    list_.number(Application).number(term->width()).number(number);
    if (number == operations_.size()) list_.text(info(operations_.emplace_back(operation.op)).name);
    list_.number(operation.operand_width).number(operation.low_bit);
  }
  for (const Term operand : term->children()) list_.number(places_.size() - 1 - places_.at(operand));
  places_.emplace(term, places_.size());
}

size_t TermPacker::add(Term term) {
  walk(
      term, [&](Term part) { return places_.contains(part); }, [&](Term part) { write(part); });
  return places_.at(term);
}

std::vector<Term> unpack_terms(Unpacker& from, TermStore& store) {
  constexpr unsigned widest = 64;
  std::vector<Term> terms;
  std::vector<Op> operations;
  std::vector<std::vector<uint64_t>> tables;
  const auto operand = [&] { return terms[terms.size() - 1 - from.below(terms.size())]; };
  for (size_t left = from.count(); left > 0; --left) {
    const uint64_t tag = from.below(TagCount);
    const unsigned width = from.below(widest + 1);
    Unpacker::expect(width != 0);
    if (tag == Number) {
      terms.push_back(store.constant(from.number() & low_mask(width), width));
    } else if (tag == Variable) {
      terms.push_back(store.variable(from.number(), width));
    } else if (tag == TableEntry) {
      const size_t number = from.below(tables.size() + 1);
      if (number == tables.size())
        for (uint64_t& entry : tables.emplace_back(from.count())) entry = from.number();
      terms.push_back(store.lookup(tables[number], width, operand()));
    } else {
      const size_t number = from.below(operations.size() + 1);
      if (number == operations.size()) operations.push_back(op_named(from.text()));
      const unsigned operand_width = from.below(widest + 1), low_bit = from.below(256);
      std::array<Term, 3> operands{};
      for (Term& next : std::span(operands).first(info(operations[number]).arity)) next = operand();
      terms.push_back(store.apply(operation(operations[number], operand_width, width, low_bit), operands[0],
                                  operands[1], operands[2]));
    }
  }
  return terms;
}

} // namespace clew
