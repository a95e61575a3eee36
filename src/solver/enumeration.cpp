// Solving by trying assignments.
#include "base/random.h"
#include "solver/batch.h"
#include "solver/problem.h"
#include "term/walk.h"

#include <numeric>

namespace clew {
namespace {

std::vector<Term> terms_of(std::span<const Constraint> constraints) {
  std::vector<Term> terms(constraints.size());
  std::ranges::transform(constraints, terms.begin(), &Constraint::term);
  return terms;
}

uint64_t saturating_product(uint64_t a, uint64_t b) {
  return std::min<__uint128_t>(__uint128_t{a} * b, ~uint64_t{0});
}

/// Tries assignments to some of a problem's variables.
class Trials {
public:
  Trials(const Problem& problem, std::span<const Constraint> variables, const Model& model)
      : problem_(problem), variables_(variables),
        batch_(terms_of(problem.constraints), terms_of(variables), model) {
    for (const Constraint& variable : variables) {
      sizes_.push_back(variable.allowed.size());
      count_ = saturating_product(count_, sizes_.back());
    }
  }

  uint64_t cost_of_one() const { return batch_.cost() + variables_.size() * 4; }
  uint64_t cost_of_all() const { return saturating_product(count_, cost_of_one()); }

  Verdict try_all(Model& model, const StopFlag* stop) {
    std::vector<uint64_t> ranks(variables_.size());
    const auto next = [&](size_t row) {
      for (size_t i = 0; i < ranks.size(); ++i) batch_.input(i, row) = variables_[i].allowed.at(ranks[i]);
      for (size_t i = 0; i < ranks.size() && ++ranks[i] == sizes_[i]; ++i) ranks[i] = 0;
    };
    return run(model, count_, stop, next);
  }

  bool try_random(Model& model, uint64_t count, const StopFlag* stop) {
    Random random(mix(problem_.hash(), count));
    const auto next = [&](size_t row) {
      for (size_t i = 0; i < sizes_.size(); ++i)
        batch_.input(i, row) =
            variables_[i].allowed.at(static_cast<uint64_t>(__uint128_t{random.next()} * sizes_[i] >> 64));
    };
    return run(model, count, stop, next) == Verdict::Sat;
  }

private:
  template <class Next>
  Verdict run(Model& model, uint64_t count, const StopFlag* stop, Next&& fill_row) {
    for (uint64_t done = 0; done < count; done += Batch::rows) {
      if (stop && stop->raised()) return Verdict::Unknown;
      const size_t rows = std::min<uint64_t>(Batch::rows, count - done);
      for (size_t row = 0; row < rows; ++row) fill_row(row);
      batch_.run(rows);
      for (size_t row = 0; row < rows; ++row) {
        if (!solves(row)) continue;
        for (size_t i = 0; i < variables_.size(); ++i)
          model.set(variables_[i].term->variable, batch_.input(i, row));
        return Verdict::Sat;
      }
    }
    return Verdict::Unsat;
  }

  bool solves(size_t row) const {
    for (size_t i = problem_.constraints.size(); i-- > 0;)
      if (!problem_.constraints[i].allowed.contains(batch_.result(i, row))) return false;
    return true;
  }

  const Problem& problem_;
  std::span<const Constraint> variables_;
  Batch batch_;
  std::vector<uint64_t> sizes_;
  uint64_t count_ = 1;
};

} // namespace

Verdict move_one_variable(const Problem& problem, Model& model) {
  uint64_t common_bits = ~uint64_t{0};
  for (const Constraint& constraint : problem.constraints)
    if (!constraint.allowed.contains(model.evaluate(constraint.term)))
      common_bits &= constraint.term->variable_bits;
  // The latest variables come first, since the fewest constraints depend on them.
  unsigned tries = 4;
  for (auto next = problem.domains.rbegin(); next != problem.domains.rend() && tries > 0; ++next) {
    if ((next->term->variable_bits & common_bits) == 0 || next->allowed.is_single()) continue;
    --tries;
    Trials trials(problem, {&*next, 1}, model);
    if (next->allowed.size() <= Batch::rows ? trials.try_all(model, nullptr) == Verdict::Sat
                                            : trials.try_random(model, 32, nullptr))
      return Verdict::Sat;
  }
  return Verdict::Unknown;
}

uint64_t enumeration_cost(const Problem& problem, const Model& model) {
  constexpr uint64_t hopeless = uint64_t{1} << 40;
  uint64_t count = 1;
  for (const Constraint& variable : problem.domains)
    count = saturating_product(count, variable.allowed.size());
  return count > hopeless ? count : Trials(problem, problem.domains, model).cost_of_all();
}

Verdict enumerate(const Problem& problem, Model& model, uint64_t work, const StopFlag& stop) {
  Trials trials(problem, problem.domains, model);
  if (trials.cost_of_all() <= work) return trials.try_all(model, &stop);
  return trials.try_random(model, work / trials.cost_of_one(), &stop) ? Verdict::Sat : Verdict::Unknown;
}

} // namespace clew
