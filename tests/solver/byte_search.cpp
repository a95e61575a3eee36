// The oracle tries every assignment.
#include "base/random.h"
#include "solver/bytes/filter.h"
#include "solver/bytes/search.h"

#include <doctest/doctest.h>

using namespace clew;

namespace {

struct Fixture {
  /// Few values each, some of them with the top bit set.
  void choose_domains(unsigned count) {
    domains.clear();
    for (unsigned which = 0; which < count; ++which) {
      NumberSet allowed;
      while (allowed.size() < 4)
        allowed = allowed | NumberSet::only(random.below(random.one_in(2) ? 4 : 256));
      domains.push_back({store.variable(which, 8), allowed});
    }
  }

  Value mixed(unsigned depth, unsigned width) {
    if (depth == 0) {
      const Value byte = domains[random.below(domains.size())].term;
      return random.one_in(5) ? Value(random.below(9), width)
                              : (random.one_in(4) ? resize_signed : resize)(byte, width);
    }
    const Value a = mixed(depth - 1, width), b = mixed(random.below(depth), width);
    constexpr Op ops[] = {Op::Add, Op::Sub, Op::Xor, Op::Mul, Op::Mul, Op::And, Op::URem};
    if (width == 16 && random.one_in(6)) return concat(resize(a, 8), resize(~b, 8));
    return apply(operation(ops[random.below(std::size(ops))], width), a, b);
  }

  Model any_assignment() {
    Model model;
    for (const auto& [byte, allowed] : domains) model.set(byte->variable, allowed.at(random.below(4)));
    return model;
  }

  /// For each byte, the values that it has in some solution.
  std::vector<ByteSet> supported(const Problem& problem) const {
    std::vector<ByteSet> sets(domains.size());
    for (unsigned ranks = 0; ranks < 1U << 2 * domains.size(); ++ranks) {
      Model model;
      for (size_t i = 0; i < domains.size(); ++i) model.set(i, domains[i].allowed.at(ranks >> 2 * i & 3));
      if (!problem.is_solved_by(model)) continue;
      for (size_t i = 0; i < domains.size(); ++i) sets[i].insert(model.get(i));
    }
    return sets;
  }

  TermStore store;
  Random random{3};
  std::vector<Constraint> domains;
};

} // namespace

TEST_CASE_FIXTURE(Fixture, "a filter keeps exactly the values that some solution has") {
  for (unsigned round = 0; round < 3000; ++round) {
    choose_domains(3);
    const Value value = mixed(2, 8 << round % 3);
    if (value.is_concrete()) continue;
    const uint64_t number = any_assignment().evaluate(value) + random.one_in(5);
    const Constraint constraint{value.term(), NumberSet(number, number + random.one_in(5))};
    std::vector<Term> bytes;
    std::vector<ByteSet> sets;
    for (const auto& [byte, allowed] : domains) {
      bytes.push_back(byte);
      sets.emplace_back();
      for (uint64_t rank = 0; rank < allowed.size(); ++rank) sets.back().insert(allowed.at(rank));
    }
    uint64_t work = 0;
    ByteFilter(constraint, bytes).narrow(sets, 64, work);
    REQUIRE(sets == supported({{constraint}, domains}));
  }
}

TEST_CASE_FIXTURE(Fixture, "the byte search finds a solution if there is one, and rules out none") {
  unsigned possible = 0, impossible = 0;
  for (unsigned round = 0; round < 400; ++round) {
    choose_domains(5);
    PathCondition path;
    path.edit_model() = any_assignment();
    for (const Constraint& domain : domains) path.narrow(domain);
    Model witness = any_assignment();
    Term last = nullptr;
    for (unsigned count = 0; count < 4; ++count) {
      if (random.one_in(4)) witness = any_assignment();
      const Value value = resize(mixed(2, 16), 2 + random.below(15));
      if (value.is_symbolic() && !value.term()->is_variable() && !path.allowed(value.term()))
        path.narrow({last = value.term(), NumberSet::only(witness.evaluate(value))});
    }
    if (!last) continue;
    Slicer slicer(false);
    StopFlag stop;
    SolverStats stats;
    const Problem problem = slicer.slice(path, last);
    const std::vector<ByteSet> sets = supported(problem);
    const Verdict verdict = ByteSearch(slicer, stop, stats).solve(problem, path, 2000);
    REQUIRE(verdict == (sets[0].empty() ? Verdict::Unsat : Verdict::Sat));
    ++(verdict == Verdict::Sat ? possible : impossible);
    if (verdict == Verdict::Unsat) continue;
    REQUIRE(problem.is_solved_by(path.model()));
    for (size_t i = 0; i < domains.size(); ++i)
      for (const uint8_t value : sets[i].members()) REQUIRE(path.domain(domains[i].term).contains(value));
  }
  CHECK(possible > 100);
  CHECK(impossible > 50);
}

TEST_CASE_FIXTURE(Fixture, "the byte search refutes what no filter can") {
  // The sums of three pairs in a ring come to an even number.
  PathCondition path;
  const auto byte = [&](unsigned which) { return Value(store.variable(which % 3, 8)); };
  for (unsigned which = 0; which < 3; ++which)
    path.narrow({(byte(which) + byte(which + 1)).term(), NumberSet::only(1)});
  Slicer slicer(false);
  StopFlag stop;
  SolverStats stats;
  const Problem problem = slicer.slice(path, path.compounds()[0]->term);
  CHECK(ByteSearch(slicer, stop, stats).solve(problem, path, 2000) == Verdict::Unsat);
}
