// Each form of a floating-point operation must give the bits that the host's CPU gives.
#include "op/evaluate.h"
#include "solver/float/gates.h"
#include "solver/z3.h"
#include "support/random_floats.h"
#include "term/floats.h"

#include <doctest/doctest.h>
#include <fmt/core.h>

using namespace clew;
using namespace clew::test;

namespace {

using Operands = std::array<uint64_t, 3>;

std::vector<Operation> encodable_operations() {
  using enum Op;
  std::vector<Operation> all;
  for (const unsigned width : {32, 64}) {
    for (const Op op :
         {FloatAdd, FloatSub, FloatMul, FloatDiv, FloatMin, FloatMax, FloatMulAdd, FloatSqrt, FloatRound})
      all.push_back(operation(op, width));
    for (const Op op : {ExtendedAdd, ExtendedSub, ExtendedMul, ExtendedDiv, ExtendedSqrt, ExtendedRound,
                        ExtendedToFloat, ExtendedToSigned})
      all.push_back(operation(op, 64, width));
    for (const Op op : {FloatToSigned, FloatOfSigned, ExtendedOfFloat, ExtendedOfSigned})
      all.insert(all.end(), {operation(op, 32, width), operation(op, 64, width)});
    all.insert(all.end(), {operation(FloatCompare, width, 8), operation(FloatResize, width, 96 - width),
                           operation(FloatOfSigned, 8, width), operation(ExtendedOfSigned, 16, width)});
  }
  all.insert(all.end(), {operation(ExtendedCompare, 64, 8), operation(ExtendedToSigned, 64, 16)});
  return all;
}

unsigned operand_width(Operation operation, unsigned which) {
  const bool is_mode = which >= std::max(1U, float_operand_count(operation.op));
  return is_mode && !is_extended(operation.op) ? 8 : operation.operand_width;
}

Operands random_operands(Random& random, Operation operation) {
  const unsigned count = float_operand_count(operation.op), width = operation.operand_width;
  const bool has_extended = operand_format(operation) == extended;
  Operands operands{};
  uint64_t& last = operands[info(operation.op).arity - 1];
  last = is_extended(operation.op) ? (random.below(16) << 8 | 0x7f) << 32
                                   : random.below(random.one_in(2) ? 4 : 16);
  if (count == 0) {
    const uint64_t magnitude = random_fraction(random, 64) >> random.below(width);
    operands[0] = (random.one_in(2) ? magnitude : -magnitude) & low_mask(width);
  }
  for (unsigned i = 0; i < count; ++i) {
    ExtendedBits number =
        has_extended ? random_extended(random) : ExtendedBits{random_float(random, width), 0};
    // Sums cancel, and quotients are exact, only if the operands are related.
    if (i > 0 && random.one_in(4)) {
      number = {operands[0] ^ random.below(2) << random.below(width), has_extended ? last & 0xffff : 0};
      if (i == 2)
        number.significand = evaluate(clew::operation(Op::FloatMul, width), operands[0], operands[1]);
      if (random.one_in(2)) has_extended ? number.exponent ^= 0x8000 : number.significand ^= sign_bit(width);
    }
    operands[i] = number.significand;
    last |= number.exponent << 16 * i;
  }
  return operands;
}

std::string describe(Operation operation, const Operands& operands) {
  return fmt::format("{} from {} to {} bits of {:x} {:x} {:x}", info(operation.op).name,
                     operation.operand_width, operation.width, operands[0], operands[1], operands[2]);
}

/// The operation on variables, and conditions that give those the `operands` as their values.
struct Instance {
  Instance(TermStore& store, Operation operation, const Operands& operands, bool has_fixed_mode,
           VariableId first) {
    Value inputs[3];
    for (unsigned i = 0; i < info(operation.op).arity; ++i) {
      const Value number(operands[i], operand_width(operation, i));
      inputs[i] =
          has_fixed_mode && i > 0 && number.width() == 8 ? number : store.variable(first + i, number.width());
      pins.push_back(eq(inputs[i], number));
    }
    result = apply(operation, inputs[0], inputs[1], inputs[2]);
  }

  Value result;
  std::vector<Value> pins;
};

} // namespace

TEST_CASE("the gates of each floating-point operation give the CPU's bits") {
  const char* asked = std::getenv("CLEW_CONTEXTS");
  const size_t rounds = asked ? std::stoul(asked) : 600;
  TermStore store;
  StopFlag stop;
  Circuit circuit(stop);
  Words words(circuit);
  Random random(1);
  for (const Operation operation : encodable_operations()) {
    const Term term = Instance(store, operation, {}, false, 0).result.term();
    std::string mismatch;
    for (size_t round = 0; round < rounds && mismatch.empty(); ++round) {
      const Operands operands = random_operands(random, operation);
      const auto bits = [&](unsigned i) { return Words::number(operands[i], operand_width(operation, i)); };
      const uint64_t expected = evaluate(operation, operands[0], operands[1], operands[2]);
      if (float_gates(words, term, bits(0), bits(1), bits(2)) != Words::number(expected, operation.width))
        mismatch = fmt::format("{} should be {:x}", describe(operation, operands), expected);
    }
    CHECK_MESSAGE(mismatch.empty(), mismatch);
  }
}

TEST_CASE("in SMT-LIB each floating-point operation can give the CPU's bits, and no others") {
  TermStore store;
  StopFlag stop;
  Z3 z3(stop);
  Random random(2);
  for (const Operation operation : encodable_operations()) {
    std::vector<Value> conditions;
    Value any_differs = Value::truth(false);
    for (unsigned round = 0; round < 24; ++round) {
      const Operands operands = random_operands(random, operation);
      const Instance instance(store, operation, operands, true, 3 * round);
      // The rest is the same circuit as above, and slow in Z3.
      if (round > 0 && !to_smtlib({&instance.result, 1}).uses_float_theory) continue;
      conditions.insert(conditions.end(), instance.pins.begin(), instance.pins.end());
      any_differs =
          any_differs | ne(instance.result, evaluate(operation, operands[0], operands[1], operands[2]));
    }
    INFO(describe(operation, {}));
    conditions.push_back(any_differs);
    CHECK(z3.check(conditions) == Verdict::Unsat);
    conditions.back() = ~any_differs;
    CHECK(z3.check(conditions) == Verdict::Sat);
  }
}
