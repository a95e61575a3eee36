// An expression as claripy's `op` and `args`, and as text. This shows the term after Clew's rewrites.
#include "bindings/claripy/parts.h"

namespace clew::python {
namespace {

struct Spelling {
  Op op;
  std::string_view name;
  std::string_view sign = {};     ///< between the operands, if it is written so
  std::string_view on_bools = {}; ///< its name as a connective
};

constexpr Spelling spellings[] = {{Op::Add, "__add__", "+"},
                                  {Op::Sub, "__sub__", "-"},
                                  {Op::Mul, "__mul__", "*"},
                                  {Op::UDiv, "__floordiv__", "/"},
                                  {Op::URem, "__mod__", "%"},
                                  {Op::SRem, "SMod"},
                                  {Op::And, "__and__", "&", "And"},
                                  {Op::Or, "__or__", "|", "Or"},
                                  {Op::Xor, "__xor__", "^", "Xor"},
                                  {Op::Not, "__invert__", "", "Not"},
                                  {Op::Shl, "__lshift__", "<<"},
                                  {Op::AShr, "__rshift__", ">>"},
                                  {Op::LShr, "LShR"},
                                  {Op::ByteSwap, "Reverse"},
                                  {Op::Eq, "__eq__", "=="},
                                  {Op::Ne, "__ne__", "!="},
                                  {Op::Ult, "ULT", "<"},
                                  {Op::Ule, "ULE", "<="},
                                  {Op::Slt, "SLT", "<s"},
                                  {Op::Sle, "SLE", "<=s"},
                                  {Op::ZeroExtend, "ZeroExt"},
                                  {Op::SignExtend, "SignExt"},
                                  {Op::Concat, "Concat", ".."},
                                  {Op::Ite, "If"},
                                  {Op::FloatAdd, "fpAdd"},
                                  {Op::FloatSub, "fpSub"},
                                  {Op::FloatMul, "fpMul"},
                                  {Op::FloatDiv, "fpDiv"}};

Spelling spelling_of(Op op) {
  for (const Spelling& spelling : spellings)
    if (spelling.op == op) return spelling;
  return {op, info(op).name};
}

template <class... Arguments>
Structure made(std::string_view op, Arguments&&... arguments) {
  return {op, nb::make_tuple(std::forward<Arguments>(arguments)...)};
}

nb::str text(const std::string& name) { return nb::str(name.data(), name.size()); }

Structure of_leaf(Sort sort, unsigned width, const nb::object& first, bool is_symbol) {
  if (sort == Sort::Bool) return made(is_symbol ? "BoolS" : "BoolV", first);
  if (sort == Sort::FP) return made(is_symbol ? "FPS" : "FPV", first, float_sort(width));
  return made(is_symbol ? "BVS" : "BVV", first, width);
}

/// A symbol may be many variables, so it and its slices are recognised as a whole.
std::optional<Structure> as_part_of_symbol(const Ast& ast) {
  const auto& [sort, bits] = ast;
  if (bits.limbs()[0].is_concrete()) return std::nullopt;
  Term lowest = bits.limbs()[0].term();
  while (lowest->is(Op::Concat)) lowest = lowest->operands[1];
  const Symbol* symbol = lowest->is_variable() ? symbol_of(lowest->variable) : nullptr;
  if (!symbol || symbol->sort != sort) return std::nullopt;
  if (bits == symbol->bits) return of_leaf(sort, bits.width(), text(symbol->name), true);
  const unsigned low = offset_in_symbol(lowest->variable);
  if (low + bits.width() > symbol->bits.width() || bits != extract(symbol->bits, low, bits.width()))
    return std::nullopt;
  return made("Extract", low + bits.width() - 1, low, bv(symbol->bits));
}

Structure with_operands(std::string_view name, Term term, Sort sort) {
  nb::list operands;
  for (const Term operand : term->children()) operands.append(Ast{sort, Value(operand)});
  return {name, nb::tuple(operands)};
}

bool is_comparison(Term term) {
  return term->kind == NodeKind::Apply && info(term->operation.op).shape == Shape::Compare;
}

Structure of_condition(Term term) {
  const Spelling spelling = spelling_of(term->operation.op);
  if (is_comparison(term)) return with_operands(spelling.name, term, Sort::BV);
  if (term->kind == NodeKind::Apply && !spelling.on_bools.empty())
    return with_operands(spelling.on_bools, term, Sort::Bool);
  return made("__eq__", bv(Value(term)), bv(Value(1, 1)));
}

Structure of_float(Term term) {
  if (!term->is(Op::FloatAdd) && !term->is(Op::FloatSub) && !term->is(Op::FloatMul) &&
      !term->is(Op::FloatDiv))
    return made("fpToFP", bv(Value(term)), float_sort(term->width()));
  const auto& [a, b, mode] = term->operands;
  return made(spelling_of(term->operation.op).name, fp(a), fp(b), rounding_of(mode));
}

Structure of_bit_vector(Term term) {
  if (term->is_variable()) {
    const Symbol* symbol = symbol_of(term->variable);
    if (!symbol) return of_leaf(Sort::BV, term->width(), text(name_of_variable(term->variable)), true);
    if (symbol->sort == Sort::FP) return made("fpToIEEEBV", fp(term));
  }
  if (term->is_variable() || is_comparison(term))
    return made("If", boolean(term), bv(Value(1, 1)), bv(Value(0, 1)));
  if (term->kind == NodeKind::Lookup) return with_operands("Lookup", term, Sort::BV);
  const auto [op, width, operand_width, low_bit] = term->operation;
  const std::string_view name = spelling_of(op).name;
  const Value first = term->operands[0];
  if (op == Op::Extract) return made(name, low_bit + width - 1, low_bit, bv(first));
  if (op == Op::ZeroExtend || op == Op::SignExtend) return made(name, width - operand_width, bv(first));
  if (op == Op::Ite)
    return made(name, boolean(first), bv(Value(term->operands[1])), bv(Value(term->operands[2])));
  return with_operands(name, term, Sort::BV);
}

std::string written(nb::handle object, unsigned depth, bool is_operand) {
  const Ast* ast = as_ast(object);
  if (!ast) return nb::str(object).c_str();
  const auto [op, args] = structure_of(*ast);
  if (op == "BVV" && ast->bits.width() > 8)
    return nb::str(checked(PyNumber_ToBase(args[0].ptr(), 16))).c_str();
  if (is_leaf(op)) return written(args[0], 0, false);
  if (depth == 0) return "...";
  if (op == "Extract")
    return fmt::format("{}[{}:{}]", written(args[2], depth - 1, true), nb::cast<int>(args[0]),
                       nb::cast<int>(args[1]));
  std::string_view sign;
  for (const Spelling& spelling : spellings)
    if (spelling.name == op) sign = spelling.sign;
  const std::string separator = sign.empty() ? ", " : fmt::format(" {} ", sign);
  std::string joined;
  for (const nb::handle operand : args)
    joined += (joined.empty() ? "" : separator) + written(operand, depth - 1, !sign.empty());
  if (sign.empty()) return fmt::format("{}({})", op, joined);
  return is_operand ? fmt::format("({})", joined) : joined;
}

} // namespace

bool is_leaf(std::string_view op) {
  return op == "BVV" || op == "BVS" || op == "BoolV" || op == "BoolS" || op == "FPV" || op == "FPS";
}

Structure structure_of(const Ast& ast) {
  const auto& [sort, bits] = ast;
  if (bits.is_concrete()) return of_leaf(sort, bits.width(), to_number(ast), false);
  if (auto part = as_part_of_symbol(ast)) return std::move(*part);
  if (bits.limbs().size() > 1) {
    nb::list limbs;
    for (size_t index = bits.limbs().size(); index-- > 0;) limbs.append(bv(bits.limbs()[index]));
    return {"Concat", nb::tuple(limbs)};
  }
  const Term term = bits.value().term();
  return sort == Sort::BV ? of_bit_vector(term) : sort == Sort::Bool ? of_condition(term) : of_float(term);
}

std::string shown(const Ast& ast) {
  constexpr unsigned deepest = 8;
  const std::string kind = ast.sort == Sort::Bool
                               ? "Bool"
                               : fmt::format("{}{}", ast.sort == Sort::BV ? "BV" : "FP", ast.bits.width());
  return fmt::format("<{} {}>", kind, written(to_python(ast), deepest, false));
}

} // namespace clew::python
