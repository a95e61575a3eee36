#include "solver/numeric/bounds.h"
#include "solver/slicer.h"
#include "support/random_float_terms.h"
#include "term/facts.h"

#include <doctest/doctest.h>

using namespace clew;
using namespace clew::test;

namespace {

Value real(double number) { return {std::bit_cast<uint64_t>(number), 64}; }
Value compute(Op op, Value a, Value b) {
  return apply(operation(op, 64), a, b, Value(float_mode::nearest, 8));
}
Value has_order(Value a, uint8_t order, Value b) {
  return eq(apply(operation(Op::FloatCompare, 64, 8), a, b, Value(float_mode::nearest, 8)), order);
}

struct Fixture {
  explicit Fixture(SolverOptions options = {}) : solver(store, std::move(options), stop) {}

  Value input(unsigned number) {
    Value word = store.variable(8 * number, 8);
    for (unsigned i = 1; i < 8; ++i) word = concat(store.variable(8 * number + i, 8), word);
    return word;
  }
  Verdict assume(Value a, uint8_t order, Value b) {
    return solver.assume(path, has_order(a, order, b), 2000);
  }

  TermStore store;
  StopFlag stop;
  Solver solver;
  PathCondition path;
  Value x = input(0), y = input(1);
};

} // namespace

TEST_CASE("bounds and peeling never rule out a solution") {
  const char* asked = std::getenv("CLEW_CONTEXTS");
  TermStore store;
  RandomFloatTerms terms(store, 1);
  Slicer slicer(true);
  unsigned refuted = 0;
  for (size_t round = 0, rounds = asked ? std::stoul(asked) : 20'000; round < rounds; ++round) {
    INFO(round);
    const unsigned depth = round % 4;
    const Value value = round % 5 == 0   ? terms.integer(1 + depth)
                        : round % 5 == 1 ? terms.condition(depth)
                                         : terms.number(32 << round % 2, 1 + depth);
    const Model witness = terms.model(), other = terms.model();
    if (value.is_concrete()) continue;
    const Constraint constraint = peeled({value.term(), NumberSet::only(witness.evaluate(value))});
    REQUIRE(constraint.allowed.contains(witness.evaluate(constraint.term)));
    REQUIRE(constraint.allowed.contains(other.evaluate(constraint.term)) ==
            (other.evaluate(value) == witness.evaluate(value)));
    PathCondition path;
    if (constraint.is_trivial() || constraint.term->is_variable() || !path.narrow(constraint)) continue;

    const Problem problem = slicer.slice(path, constraint.term);
    Bounds bounds(problem);
    for (const Model* model : {&witness, &other, &witness}) {
      const uint64_t open = low_mask(terms.random.below(65)), low_half = low_mask(terms.random.below(33));
      const uint64_t open_bits = terms.random.one_in(2) ? open : low_half << 32 | low_half;
      for (const auto& [variable, allowed] : problem.domains) {
        const uint64_t known = ~open_bits >> variable->variable % 8 * 8, byte = model->evaluate(variable);
        bounds.set(variable, tightened({~byte & known, byte & known, 0, 0xff}, 8));
      }
      const std::optional<bool> holds = bounds.judge();
      REQUIRE(holds.value_or(problem.is_solved_by(*model)) == problem.is_solved_by(*model));
      refuted += holds == false;
    }
  }
  CHECK(refuted > 1000);
}

TEST_CASE("floating-point paths that have a solution get one") {
  for (const bool numeric_search : {true, false}) {
    TermStore store;
    StopFlag stop;
    Solver solver(store, {.numeric_search = numeric_search}, stop);
    RandomFloatTerms terms(store, 2);
    unsigned open = 0;
    for (unsigned round = 0; round < (numeric_search ? 300 : 30); ++round) {
      const Model witness = terms.model();
      PathCondition path;
      for (unsigned step = 0; step < 3; ++step) {
        const Value order = terms.order(1 + step % 2), condition = eq(order, witness.evaluate(order));
        const Verdict verdict = solver.assume(path, condition, 2000);
        REQUIRE(verdict != Verdict::Unsat);
        open += verdict == Verdict::Unknown;
        CHECK((verdict == Verdict::Unknown || path.model().evaluate(condition) == 1));
      }
    }
    CHECK(open < 5);
  }
}

TEST_CASE_FIXTURE(Fixture, "a monotone chain is inverted, or refuted, without gates") {
  Value chain = x;
  for (unsigned step = 0; step < 20; ++step)
    chain = compute(Op::FloatAdd, compute(Op::FloatDiv, chain, real(1.7)), real(step));
  Model secret;
  for (unsigned i = 0; i < 8; ++i) secret.set(i, 0x40 + i % 7);
  const Value goal(secret.evaluate(chain), 64);
  REQUIRE(assume(chain, float_order::equal, goal) == Verdict::Sat);
  CHECK(assume(x, float_order::less, real(0)) == Verdict::Unsat);
  CHECK(assume(compute(Op::FloatMul, y, y), float_order::equal, real(2)) == Verdict::Unsat);
  CHECK(assume(compute(Op::FloatMul, y, y), float_order::less, real(0)) == Verdict::Unsat);
  CHECK(solver.stats().sat_calls == 0);
}

TEST_CASE_FIXTURE(Fixture, "two equations in two doubles") {
  CHECK(assume(compute(Op::FloatAdd, x, y), float_order::equal, real(10.5)) == Verdict::Sat);
  CHECK(assume(compute(Op::FloatMul, x, y), float_order::equal, real(24.5)) == Verdict::Sat);
}

TEST_CASE_FIXTURE(Fixture, "gates prove what bounds cannot") {
  CHECK(assume(x, float_order::greater, real(0)) == Verdict::Sat);
  CHECK(assume(compute(Op::FloatMul, x, y), float_order::less, compute(Op::FloatMul, y, x)) ==
        Verdict::Unsat);
  CHECK(solver.assume(path, has_order(compute(Op::FloatAdd, x, y), float_order::less, y)) == Verdict::Unsat);
}
