#include "search/store/term_packing.h"

#include "base/text.h"
#include "term/floats.h"
#include "term/walk.h"

namespace clew {
namespace {

enum Tag : uint8_t { Number, Variable, Applied, TableEntry, TagCount };

Op op_named(std::string_view name) {
  const auto* const found = std::ranges::find(op_table, name, &OpInfo::name);
  if (found == std::end(op_table))
    throw UserError("the stored search has the operation {}, which this release lacks", escaped(name));
  return static_cast<Op>(found - std::begin(op_table));
}

/// The store trusts the widths that it is given.
bool fits(Operation operation, std::span<const Term> operands) {
  const auto [op, width, first, low_bit] = operation;
  const auto are_all = [](std::span<const Term> terms, unsigned bits) {
    return std::ranges::all_of(terms, [&](Term term) { return term->width() == bits; });
  };
  const auto is_float = [](unsigned bits) { return bits == 32 || bits == 64; };
  if (operands[0]->width() != first) return false;
  switch (info(op).shape) {
  case Shape::Uniform:
    return width == first && are_all(operands, first) && (op != Op::ByteSwap || width % 8 == 0);
  case Shape::Compare: return width == 1 && are_all(operands, first);
  case Shape::Select: return first == 1 && are_all(operands.subspan(1), width);
  case Shape::Resize:
    return op == Op::Extract    ? low_bit + width <= first
           : op == Op::Concat   ? width == first + operands[1]->width()
           : op == Op::SignBits ? first == 64 && width == 8
                                : width >= first;
  case Shape::Float: break;
  }
  if (op == Op::FloatMulAdd) return is_float(first) && width == first && are_all(operands, first);
  if (is_extended(op)) return true;
  const bool converts = op == Op::FloatResize || op == Op::FloatToSigned || op == Op::FloatOfSigned;
  return (op == Op::FloatOfSigned || is_float(first)) &&
         are_all(operands.first(operands.size() - 1), first) && operands.back()->width() == 8 &&
         (converts ? op == Op::FloatToSigned || is_float(width)
                   : width == (op == Op::FloatCompare ? 8 : first));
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
    list_.number(Applied).number(term->width()).number(number);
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
      const Operation applied = operation(operations[number], operand_width, width, low_bit);
      const std::span<Term> used = std::span(operands).first(info(applied.op).arity);
      for (Term& next : used) next = operand();
      Unpacker::expect(fits(applied, used));
      terms.push_back(store.apply(applied, operands[0], operands[1], operands[2]));
    }
  }
  return terms;
}

} // namespace clew
