// The theory has only one NaN and no way from a float to its bits. So a result's bits are a new variable that
// must convert to it, and NaNs are made of the operands' bits.
#include "solver/float/theory.h"

#include "solver/float/rank.h"

#include <fmt/core.h>

namespace clew {
namespace {

using fmt::format;
using Text = std::string;

Text conversion(unsigned width) {
  return format("(_ to_fp {} {})", binary_format(width).exponent_bits, binary_format(width).precision);
}

Text as_float(const Text& bits, unsigned width) { return format("({} {})", conversion(width), bits); }

Text quieted(const Text& nan, unsigned from, unsigned to) {
  const Text resized = from == to   ? nan
                       : from == 32 ? format("(concat ((_ sign_extend 3) {}) (_ bv0 29))", nan)
                                    : format("(concat ((_ extract 63 63) {0}) ((_ extract 59 29) {0}))", nan);
  return format("(bvor {} (_ bv{} {}))", resized, bits_of(quiet_nan_rank(binary_format(to)), to), to);
}

std::optional<Text> function_of(Operation operation) {
  switch (operation.op) {
  case Op::FloatAdd: return "fp.add";
  case Op::FloatSub: return "fp.sub";
  case Op::FloatMul: return "fp.mul";
  case Op::FloatDiv: return "fp.div";
  case Op::FloatSqrt: return "fp.sqrt";
  case Op::FloatResize:
  case Op::FloatOfSigned: return conversion(operation.width);
  default: return std::nullopt;
  }
}

} // namespace

std::optional<Text> define_in_theory(Term term, const Text& name, std::span<const Text> operands) {
  const Term mode = term->children().back();
  const unsigned width = term->width(), from = term->operation.operand_width;
  if (!mode->is_constant() || mode->number > float_mode::rounding) return std::nullopt;
  if (term->is(Op::FloatCompare))
    return format("(define-fun {} () (_ BitVec 8) (let ((a {}) (b {})) (ite (fp.lt a b) #x{:02x} "
                  "(ite (fp.eq a b) #x{:02x} (ite (fp.gt a b) #x{:02x} #x{:02x})))))\n",
                  name, as_float(operands[0], from), as_float(operands[1], from), float_order::less,
                  float_order::equal, float_order::greater, float_order::unordered);
  const std::optional<Text> function = function_of(term->operation);
  if (!function) return std::nullopt;

  constexpr std::string_view roundings[] = {"RNE", "RTN", "RTP", "RTZ"};
  Text arguments = term->is(Op::FloatOfSigned) ? " " + operands[0] : "";
  Text nan = format("(_ bv{} {})", bits_of(~quiet_nan_rank(binary_format(width)), width), width);
  for (unsigned i = float_operand_count(term->operation.op); i-- > 0;) {
    const Text operand = as_float(operands[i], from);
    arguments.insert(0, " " + operand);
    nan = format("(ite (fp.isNaN {}) {} {})", operand, quieted(operands[i], from, width), nan);
  }
  return format("(declare-fun {0} () (_ BitVec {1}))\n"
                "(assert (let ((result ({2} {3}{4}))) (ite (fp.isNaN result) (= {0} {5}) (= {6} result))))\n",
                name, width, *function, roundings[mode->number], arguments, nan, as_float(name, width));
}

} // namespace clew
