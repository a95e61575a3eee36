#include "term/floats.h"

#include "term/store.h"

namespace clew {

using enum Op;

bool is_opaque(Op op) {
  return op == FloatReciprocal || op == FloatReciprocalSqrt ||
         (op >= ExtendedRemainder && op <= ExtendedLogOfNext) ||
         (op >= ExtendedPowerLessOne && op <= ExtendedSignificand);
}

unsigned float_operand_count(Op op) {
  if (op == FloatOfSigned || op == ExtendedOfSigned) return 0;
  return op == FloatMulAdd || op == ExtendedOfFloat ? info(op).arity : info(op).arity - 1;
}

std::optional<FloatFormat> operand_format(Operation operation) {
  if (float_operand_count(operation.op) == 0) return std::nullopt;
  return is_extended(operation.op) && operation.op != ExtendedOfFloat
             ? extended
             : binary_format(operation.operand_width);
}

std::optional<FloatFormat> result_format(Operation operation) {
  const Op op = operation.op;
  if (op == FloatCompare || op == ExtendedCompare || op == FloatToSigned || op == ExtendedToSigned)
    return std::nullopt;
  return is_extended(op) && op != ExtendedToFloat ? extended : binary_format(operation.width);
}

std::optional<ExtendedValue> extended_result(Value significand) {
  if (significand.is_concrete()) return std::nullopt;
  const Term term = significand.term();
  if (!is_float(term) || result_format(term->operation) != extended) return std::nullopt;
  const Term rest = term->store().apply(operation(term->operation.op, term->operation.operand_width, 32),
                                        term->operands[0], term->operands[1], term->operands[2]);
  return ExtendedValue{significand, extract(rest, 0, 16)};
}

} // namespace clew
