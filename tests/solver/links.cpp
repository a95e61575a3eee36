// With `cross_check`, the solver throws if Z3 disagrees with any of its answers.
#include "solver/reductions.h"
#include "solver/solver.h"
#include "support/random_terms.h"

#include <algorithm>
#include <doctest/doctest.h>

using namespace clew;

namespace {

void walk_random_paths(SolverOptions options, uint64_t seed) {
  TermStore store;
  StopFlag stop;
  options.cross_check = true;
  Solver solver(store, options, stop);
  RandomTerms terms(store, seed);
  terms.widest = 12;
  unsigned possible = 0, impossible = 0;
  for (unsigned round = 0; round < 12; ++round, terms.forget()) {
    PathCondition path;
    std::vector<Value> assumed;
    for (unsigned step = 0; step < 10; ++step) {
      const Value condition = terms.value(1, 1 + step % 3);
      const bool is_free = path.model().evaluate(condition) != 0;
      const Value wanted = is_free && step % 4 != 0 ? ~condition : condition;
      if (solver.assume(path, wanted) != Verdict::Sat) {
        ++impossible;
        continue;
      }
      ++possible;
      assumed.push_back(wanted);
      for (const Value earlier : assumed) REQUIRE(path.model().evaluate(earlier) == 1);
    }
    Solver unchecked(store, {}, stop);
    for (const Value earlier : assumed)
      CHECK((unchecked.decide(path, earlier) != false && unchecked.decide(path, ~earlier) != true));
  }
  CHECK(possible > 50);
  CHECK(impossible > 3);
}

} // namespace

TEST_CASE("the whole chain agrees with Z3") { walk_random_paths({}, 1); }

TEST_CASE("each link alone agrees with Z3") {
  const SolverOptions none{.slicing = false,
                           .caches = false,
                           .value_sets = false,
                           .algebra = false,
                           .numeric_search = false,
                           .bit_blaster = false};
  uint64_t seed = 2;
  for (const auto link : {&SolverOptions::slicing, &SolverOptions::caches, &SolverOptions::value_sets,
                          &SolverOptions::algebra, &SolverOptions::bit_blaster}) {
    SolverOptions options = none;
    options.*link = true;
    options.bit_blaster = options.bit_blaster || link == &SolverOptions::algebra;
    walk_random_paths(options, seed++);
  }
}

TEST_CASE("algebra agrees with Z3 on small sums and parities") {
  TermStore store;
  StopFlag stop;
  Solver solver(store, {.value_sets = false, .cross_check = true}, stop);
  RandomTerms terms(store, 9);
  unsigned impossible = 0;
  for (unsigned round = 0; round < 60; ++round) {
    PathCondition path;
    for (unsigned step = 0; step < 4; ++step) {
      const unsigned width = 4 + terms.random.below(5);
      Value total(0, width);
      for (unsigned which = 0; which < 3; ++which) {
        const Value x = (terms.random.one_in(3) ? resize_signed : resize)(terms.variable(which, 4), width);
        total = round % 2 == 0 ? total + x * terms.number(width)
                               : total ^ (x << terms.random.below(3)) ^ (total >> 1);
      }
      impossible += solver.assume(path, eq(total, terms.number(width))) == Verdict::Unsat;
    }
  }
  CHECK(impossible > 30);
}

TEST_CASE("the parts of a reduction hold exactly where the whole does") {
  TermStore store;
  RandomTerms terms(store, 11);
  std::vector<Model> models;
  while (models.size() < 12) models.push_back(terms.model());
  unsigned splits = 0;
  for (unsigned round = 0; round < 5000; ++round, terms.forget()) {
    const Value a = terms.value(16, 2), b = terms.value(16, 2);
    const Value word = round % 2 == 0 ? a | b | b >> 3 : a & ~(b << 2);
    const Value field = extract(word, round % 5, 2 + round % 7);
    const uint64_t number = round % 3 == 0 ? models[0].evaluate(field) : round % 2 * low_mask(field.width());
    const auto parts = field.is_symbolic() ? split_reduction(field.term(), number) : std::nullopt;
    if (!parts) continue;
    ++splits;
    for (const Model& model : models)
      REQUIRE(std::ranges::all_of(*parts, [&](Value part) { return model.evaluate(part) == 1; }) ==
              (model.evaluate(field) == number));
  }
  CHECK(splits > 1000);
}

TEST_CASE("what the solver says of a value holds in every model of the path") {
  TermStore store;
  StopFlag stop;
  Solver solver(store, {}, stop);
  RandomTerms terms(store, 10);
  for (unsigned round = 0; round < 3000; ++round, terms.forget()) {
    const Model witness = terms.model();
    PathCondition path;
    for (unsigned step = 0; step < 4; ++step) {
      const Value condition = terms.value(1, 2),
                  true_one = witness.evaluate(condition) != 0 ? condition : ~condition;
      REQUIRE(solver.assume(path, true_one) == Verdict::Sat);
      REQUIRE(solver.decide(path, true_one) == true);
      REQUIRE(solver.decide(path, ~true_one) == false);
    }
    const Value value = terms.value(round % 2 == 0 ? 8 : 16, 3);
    const uint64_t number = witness.evaluate(value);
    const Stride bounds = solver.bounds(path, value);
    const auto candidates = solver.candidates(path, value, 300);
    CHECK((bounds.first <= number && number <= bounds.last && (number - bounds.first) % bounds.step == 0));
    CHECK((!candidates || std::ranges::binary_search(*candidates, number)));
    CHECK(witness.evaluate(solver.simplify(path, value)) == number);
    CHECK(witness.evaluate(solver.flatten(path, value)) == number);
    CHECK(solver.minimize(path, value) <= number);
  }
}
