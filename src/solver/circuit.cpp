#include "solver/circuit.h"

#include <algorithm>
#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cadical.hpp>
#include <climits>
#include <mutex>

namespace clew {
namespace {

enum class Gate { And, Xor, Parity, Majority, Choice };
using GateKey = std::array<int, 4>;

struct GateHash {
  size_t operator()(const GateKey& key) const {
    const auto words = std::bit_cast<std::array<uint64_t, 2>>(key);
    return mix(words[0], words[1]);
  }
};

/// CaDiCaL does not tell its conflicts, but it offers the clause that it learns from each.
struct Watcher final : CaDiCaL::Terminator, CaDiCaL::Learner {
  explicit Watcher(const StopFlag& flag) : stop(flag) {}
  bool terminate() override { return stop.raised(); }
  bool learning(int) override {
    ++conflicts;
    return false;
  }
  void learn(int) override {}

  const StopFlag& stop;
  uint64_t conflicts = 0;
};

std::unique_ptr<CaDiCaL::Solver> make_sat_solver() {
  // The constructor writes global state.
  static std::mutex construction;
  const std::lock_guard lock(construction);
  auto sat = std::make_unique<CaDiCaL::Solver>();
  sat->set("quiet", 1);
  // Profiling asks the system for the time, and the lucky phases ignore the preferred ones.
  sat->set("profile", 0);
  sat->set("lucky", 0);
  sat->set("phase", 0);
  return sat;
}

void sort_by_variable(Literal& a, Literal& b, Literal& c) {
  if (std::abs(a) > std::abs(b)) std::swap(a, b);
  if (std::abs(b) > std::abs(c)) std::swap(b, c);
  if (std::abs(a) > std::abs(b)) std::swap(a, b);
}

Literal negate_if(bool negate, Literal literal) { return negate ? -literal : literal; }

} // namespace

struct Circuit::Parts {
  Watcher watcher;
  std::unique_ptr<CaDiCaL::Solver> sat = make_sat_solver();
  boost::unordered_flat_map<GateKey, Literal, GateHash> gates;
  boost::unordered_flat_map<std::vector<Literal>, Literal> wide_gates;
  Literal last_variable = one;
  uint64_t weighted_conflicts = 0;

  /// The gate's output. `define(output)` adds its clauses, the first time only.
  template <class Define>
  Literal gate(Gate kind, Literal a, Literal b, Literal c, Define&& define) {
    const auto [place, is_new] =
        gates.try_emplace(GateKey{static_cast<int>(kind), a, b, c}, last_variable + 1);
    if (is_new) define(++last_variable);
    return place->second;
  }
};

Circuit::Circuit(const StopFlag& stop) : parts_(new Parts{Watcher(stop)}) {
  parts_->sat->connect_terminator(&parts_->watcher);
  parts_->sat->connect_learner(&parts_->watcher);
  require({one});
}

Circuit::~Circuit() = default;

Literal Circuit::input() { return ++parts_->last_variable; }

Literal Circuit::both(Literal a, Literal b) {
  if (std::abs(a) > std::abs(b)) std::swap(a, b);
  if (a == zero || a == -b) return zero;
  if (a == one || a == b) return b;
  return parts_->gate(Gate::And, a, b, 0, [&](Literal out) {
    require({-out, a});
    require({-out, b});
    require({out, -a, -b});
  });
}

Literal Circuit::all(std::vector<Literal> literals) {
  std::erase(literals, one);
  std::ranges::sort(literals);
  literals.erase(std::unique(literals.begin(), literals.end()), literals.end());
  if (literals.empty()) return one;
  if (std::ranges::binary_search(literals, zero)) return zero;
  if (literals.size() <= 2) return both(literals.front(), literals.back());
  const auto [place, is_new] = parts_->wide_gates.try_emplace(literals, 0);
  if (!is_new) return place->second;
  const Literal out = place->second = input();
  for (Literal& literal : literals) {
    require({-out, literal});
    literal = -literal;
  }
  literals.push_back(out);
  require(literals);
  return out;
}

Literal Circuit::differ(Literal a, Literal b) {
  const bool negate = (a < 0) != (b < 0);
  const Literal x = std::min(std::abs(a), std::abs(b));
  const Literal y = std::max(std::abs(a), std::abs(b));
  if (x == y) return negate_if(negate, zero);
  if (x == one) return negate_if(negate, -y);
  return negate_if(negate, parts_->gate(Gate::Xor, x, y, 0, [&](Literal out) {
    require({-out, x, y});
    require({-out, -x, -y});
    require({out, -x, y});
    require({out, x, -y});
  }));
}

Literal Circuit::parity(Literal a, Literal b, Literal c) {
  sort_by_variable(a, b, c);
  if (std::abs(b) == std::abs(c)) return differ(a, differ(b, c));
  if (std::abs(a) == one || std::abs(a) == std::abs(b)) return differ(differ(a, b), c);
  const bool negate = ((a < 0) != (b < 0)) != (c < 0);
  a = std::abs(a), b = std::abs(b), c = std::abs(c);
  return negate_if(negate, parts_->gate(Gate::Parity, a, b, c, [&](Literal out) {
    for (unsigned row = 0; row < 8; ++row)
      require({negate_if(row & 1, a), negate_if(row & 2, b), negate_if(row & 4, c),
               negate_if(std::popcount(row) % 2 == 0, out)});
  }));
}

Literal Circuit::majority(Literal a, Literal b, Literal c) {
  sort_by_variable(a, b, c);
  if (a == b || b == c) return b;
  if (a == -b) return c;
  if (b == -c) return a;
  if (std::abs(a) == one) return a == one ? either(b, c) : both(b, c);
  if (a < 0) return -majority(-a, -b, -c);
  return parts_->gate(Gate::Majority, a, b, c, [&](Literal out) {
    for (const auto& [x, y] : {std::pair(a, b), std::pair(a, c), std::pair(b, c)}) {
      require({out, -x, -y});
      require({-out, x, y});
    }
  });
}

Literal Circuit::choose(Literal condition, Literal then, Literal otherwise) {
  if (condition < 0) return choose(-condition, otherwise, then);
  if (condition == one || then == otherwise) return then;
  if (then == -otherwise) return differ(condition, otherwise);
  if (then == one || then == condition) return either(condition, otherwise);
  if (then == zero || then == -condition) return both(-condition, otherwise);
  if (otherwise == zero || otherwise == condition) return both(condition, then);
  if (otherwise == one || otherwise == -condition) return either(-condition, then);
  if (then < 0) return -choose(condition, -then, -otherwise);
  return parts_->gate(Gate::Choice, condition, then, otherwise, [&](Literal out) {
    require({-condition, -then, out});
    require({-condition, then, -out});
    require({condition, -otherwise, out});
    require({condition, otherwise, -out});
    // Redundant, but they let equal arms propagate before the condition is known.
    require({-then, -otherwise, out});
    require({then, otherwise, -out});
  });
}

void Circuit::require(std::span<const Literal> clause) {
  for (const Literal literal : clause) parts_->sat->add(literal);
  parts_->sat->add(0);
}

Verdict Circuit::solve(std::span<const Literal> assumptions, uint64_t conflicts) {
  constexpr int satisfiable = 10;
  constexpr int unsatisfiable = 20;
  CaDiCaL::Solver& sat = *parts_->sat;
  sat.reserve(parts_->last_variable);
  for (const Literal literal : assumptions) sat.assume(literal);
  constexpr uint64_t variables_a_weight = 20'000;
  const uint64_t weight = 1 + parts_->last_variable / variables_a_weight, before = parts_->watcher.conflicts;
  sat.limit("conflicts", conflicts > INT_MAX ? -1 : static_cast<int>((conflicts + weight - 1) / weight));
  const int outcome = sat.solve();
  parts_->weighted_conflicts += weight * (parts_->watcher.conflicts - before);
  return outcome == satisfiable ? Verdict::Sat : outcome == unsatisfiable ? Verdict::Unsat : Verdict::Unknown;
}

bool Circuit::holds(Literal literal) { return (parts_->sat->val(std::abs(literal)) > 0) == (literal > 0); }
size_t Circuit::size() const { return parts_->last_variable; }
uint64_t Circuit::conflicts() const { return parts_->weighted_conflicts; }

} // namespace clew
