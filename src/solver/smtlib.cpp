// Every term is a bit vector, conditions too.
#include "solver/smtlib.h"

#include "solver/float/encoding.h"
#include "solver/float/theory.h"
#include "term/floats.h"
#include "term/walk.h"

#include <fmt/format.h>
#include <unordered_map>
#include <unordered_set>

namespace clew {
namespace {

using fmt::format;
using Text = std::string;

Text number(uint64_t bits, unsigned width) { return format("(_ bv{} {})", bits, width); }
Text field(const Text& x, unsigned low, unsigned width) {
  return format("((_ extract {} {}) {})", low + width - 1, low, x);
}
Text extended(bool is_signed, const Text& x, unsigned by) {
  return format("((_ {}_extend {}) {})", is_signed ? "sign" : "zero", by, x);
}

Text name_of(Value value) {
  if (value.is_concrete()) return number(value.number(), value.width());
  return value.term()->is_variable() ? smtlib_name(value.term()) : format("t{}", value.term()->index);
}

Text count_zeros(const Text& x, unsigned width, bool leading) {
  Text text;
  for (unsigned i = 0; i < width; ++i)
    text += format("(ite (= {} #b1) {} ", field(x, leading ? width - 1 - i : i, 1), number(i, width));
  return text + number(width, width) + Text(width, ')');
}

/// `joiner` applied to `part(i)` for each i below `count`.
template <class Part>
Text joined(std::string_view joiner, unsigned count, Part&& part) {
  Text text = part(0);
  for (unsigned i = 1; i < count; ++i) text = format("({} {} {})", joiner, text, part(i));
  return text;
}

Text table_entry(Term lookup, const Text& index, uint64_t first, unsigned open_bits) {
  if (open_bits == 0 || first >= lookup->table->entries.size())
    return number(lookup->table->at(first), lookup->width());
  return format("(ite (= {} #b1) {} {})", field(index, open_bits - 1, 1),
                table_entry(lookup, index, first | uint64_t{1} << (open_bits - 1), open_bits - 1),
                table_entry(lookup, index, first, open_bits - 1));
}

Text definition(Operation operation, std::span<const Text, 3> operands) {
  const Text &a = operands[0], &b = operands[1], &c = operands[2];
  const unsigned width = operation.width, from = operation.operand_width;
  const auto plain = [&](std::string_view op) { return format("({} {} {})", op, a, b); };
  const auto compare = [&](std::string_view op) { return format("(ite {} #b1 #b0)", plain(op)); };
  const auto high_product = [&](bool is_signed) {
    return field(format("(bvmul {} {})", extended(is_signed, a, width), extended(is_signed, b, width)), width,
                 width);
  };
  const auto wide = [&](std::string_view op, bool is_signed) {
    return field(format("({} {} {})", op, plain("concat"), extended(is_signed, c, width)), 0, width);
  };
  switch (operation.op) {
  case Op::Add: return plain("bvadd");
  case Op::Sub: return plain("bvsub");
  case Op::Mul: return plain("bvmul");
  case Op::UMulHigh: return high_product(false);
  case Op::SMulHigh: return high_product(true);
  case Op::UDiv: return plain("bvudiv");
  case Op::URem: return plain("bvurem");
  case Op::SDiv: return plain("bvsdiv");
  case Op::SRem: return plain("bvsrem");
  case Op::UDivWide: return wide("bvudiv", false);
  case Op::URemWide: return wide("bvurem", false);
  case Op::SDivWide: return wide("bvsdiv", true);
  case Op::SRemWide: return wide("bvsrem", true);
  case Op::And: return plain("bvand");
  case Op::Or: return plain("bvor");
  case Op::Xor: return plain("bvxor");
  case Op::Not: return format("(bvnot {})", a);
  case Op::Shl: return plain("bvshl");
  case Op::LShr: return plain("bvlshr");
  case Op::AShr: return plain("bvashr");
  case Op::RotateLeft:
    return format("(let ((by (bvurem {1} {2}))) (bvor (bvshl {0} by) (bvlshr {0} (bvsub {2} by))))", a, b,
                  number(width, width));
  case Op::LeadingZeros: return count_zeros(a, width, true);
  case Op::TrailingZeros: return count_zeros(a, width, false);
  case Op::PopCount:
    return joined("bvadd", width, [&](unsigned i) { return extended(false, field(a, i, 1), width - 1); });
  case Op::ByteSwap: return joined("concat", width / 8, [&](unsigned i) { return field(a, 8 * i, 8); });
  case Op::Eq: return compare("=");
  case Op::Ne: return compare("distinct");
  case Op::Ult: return compare("bvult");
  case Op::Ule: return compare("bvule");
  case Op::Slt: return compare("bvslt");
  case Op::Sle: return compare("bvsle");
  case Op::Extract: return field(a, operation.low_bit, width);
  case Op::ZeroExtend: return extended(false, a, width - from);
  case Op::SignExtend: return extended(true, a, width - from);
  case Op::Concat: return plain("concat");
  case Op::SignBits:
    return extended(false,
                    joined("concat", from / 8, [&](unsigned i) { return field(a, from - 1 - 8 * i, 1); }),
                    width - from / 8);
  case Op::Ite: return format("(ite (= {} #b1) {} {})", a, b, c);
  default: throw std::logic_error("a floating-point operation is not one on bit vectors");
  }
}

class Writer final : public Netlist {
public:
  explicit Writer(bool float_theory) : float_theory_(float_theory) {}

  void require(Value condition) {
    if (condition.is_symbolic())
      walk(
          condition.term(), [&](Term term) { return term->is_constant() || written_.contains(term); },
          [&](Term term) { write(term); });
    query_.script += format("(assert (= {} #b1))\n", name_of(condition));
  }

  SmtQuery finish() {
    query_.script = format("(set-option :produce-models true)\n(set-logic {})\n{}(check-sat)\n",
                           query_.uses_float_theory ? "QF_BVFP" : "QF_BV", query_.script);
    return std::move(query_);
  }

  Wire number(uint64_t bits, unsigned width) override {
    return wire(clew::number(bits & low_mask(width), width), width);
  }

  /// Equal wires get one name, since both parts of an 80-bit result need the same ones.
  Wire apply(Operation operation, Wire a, Wire b, Wire c) override {
    const Text operands[] = {wires_[a.id], wires_[b.id], wires_[c.id]};
    const auto [known, is_new] =
        wire_names_.try_emplace(definition(operation, operands), format("w{}", wire_names_.size()));
    if (is_new) equate(known->second, operation.width, known->first);
    return wire(known->second, operation.width);
  }

private:
  Wire wire(Text name, unsigned width) {
    wires_.push_back(std::move(name));
    return {this, wires_.size() - 1, width};
  }

  void declare(const Text& name, unsigned width) {
    query_.script += format("(declare-fun {} () (_ BitVec {}))\n", name, width);
  }

  /// Solvers take time to expand a definition at each use, which adds up in a circuit.
  void equate(const Text& name, unsigned width, const Text& meaning) {
    declare(name, width);
    query_.script += format("(assert (= {} {}))\n", name, meaning);
  }

  void write(Term term) {
    written_.insert(term);
    Text operands[3];
    for (unsigned i = 0; i < term->arity; ++i) operands[i] = name_of(term->operands[i]);
    if (is_float(term)) return write_float(term, operands);
    if (term->is_variable()) {
      query_.variables.push_back(term);
      return declare(name_of(term), term->width());
    }
    query_.script +=
        format("(define-fun {} () (_ BitVec {}) {})\n", name_of(term), term->width(),
               term->kind == NodeKind::Lookup ? table_entry(term, operands[0], 0, term->operands[0]->width())
                                              : definition(term->operation, operands));
  }

  void write_float(Term term, std::span<const Text, 3> operands) {
    if (is_opaque(term->operation.op)) {
      query_.has_opaque_terms = true;
      return declare(name_of(term), term->width());
    }
    if (const auto commands =
            float_theory_ ? define_in_theory(term, name_of(term), operands) : std::nullopt) {
      query_.uses_float_theory = true;
      query_.script += *commands;
      return;
    }
    Wire inputs[3];
    for (unsigned i = 0; i < term->arity; ++i) inputs[i] = wire(operands[i], term->operands[i]->width());
    const Wire result = encode_float(term, {inputs, term->arity});
    equate(name_of(term), term->width(), wires_[result.id]);
  }

  bool float_theory_;
  SmtQuery query_;
  std::unordered_set<Term> written_;
  std::vector<Text> wires_;
  std::unordered_map<Text, Text> wire_names_; ///< by their definitions
};

} // namespace

std::string smtlib_name(Term variable) { return format("v{:x}_{}", variable->variable, variable->width()); }

SmtQuery to_smtlib(std::span<const Value> conditions, bool float_theory) {
  Writer writer(float_theory);
  for (const Value condition : conditions) writer.require(condition);
  return writer.finish();
}

} // namespace clew
