#include "solver/numeric/bounds.h"
#include "solver/numeric/searches.h"
#include "term/facts.h"

#include <algorithm>

namespace clew {
namespace {

struct Bit {
  size_t variable; ///< its place among the domains
  uint64_t mask;
};

class Bisection {
public:
  Bisection(NumericSearch& search, uint64_t work)
      : search_(search), domains_(search.problem.domains), bounds_(search.problem), work_(work) {}

  /// Searches the `words`, with the other variables as the model has them.
  Verdict run(std::span<const InputWord> words, uint64_t parts);
  uint64_t work_done() const { return bounds_.work(); }

private:
  std::vector<Bit> open_bits(std::span<const InputWord> words);
  void choose(Bit bit, std::optional<bool> is_set);
  bool take_solution();
  uint64_t current(size_t variable) const { return search_.model.get(domains_[variable].term->variable); }

  NumericSearch& search_;
  const std::vector<Constraint>& domains_;
  Bounds bounds_;
  uint64_t work_;
  std::vector<Facts> chosen_;
};

/// Single bytes come first and one after another, since they tend to be text. Wider words take turns.
std::vector<Bit> Bisection::open_bits(std::span<const InputWord> words) {
  std::vector<std::pair<size_t, Bit>> turns;
  for (const InputWord& word : words) {
    size_t turn = 0;
    for (const InputWord::Field& field : word.fields) {
      const size_t variable = field.domain - domains_.data();
      const unsigned width = field.domain->term->width();
      const Facts facts = field.domain->allowed.facts(width);
      chosen_[variable] = {facts.zeros, facts.ones, 0, low_mask(width)};
      for (uint64_t mask = sign_bit(width); mask != 0; mask >>= 1)
        if (((facts.zeros | facts.ones) & mask) == 0)
          turns.emplace_back(word.width() > 8 ? ++turn : 0, Bit{variable, mask});
    }
  }
  std::ranges::stable_sort(turns, {}, &std::pair<size_t, Bit>::first);
  std::vector<Bit> bits(turns.size());
  std::ranges::transform(turns, bits.begin(), &std::pair<size_t, Bit>::second);
  return bits;
}

void Bisection::choose(Bit bit, std::optional<bool> is_set) {
  Facts& facts = chosen_[bit.variable];
  facts.zeros = (facts.zeros & ~bit.mask) | (is_set == false ? bit.mask : 0);
  facts.ones = (facts.ones & ~bit.mask) | (is_set == true ? bit.mask : 0);
  const Term variable = domains_[bit.variable].term;
  bounds_.set(variable, tightened(facts, variable->width()));
}

bool Bisection::take_solution() {
  Model found = search_.model;
  for (size_t i = 0; i < domains_.size(); ++i)
    found.set(domains_[i].term->variable, (current(i) & ~chosen_[i].zeros) | chosen_[i].ones);
  if (!search_.problem.is_solved_by(found)) return false;
  search_.model = std::move(found);
  return true;
}

Verdict Bisection::run(std::span<const InputWord> words, uint64_t parts) {
  chosen_.clear();
  for (size_t i = 0; i < domains_.size(); ++i)
    chosen_.push_back(exactly(current(i), domains_[i].term->width()));
  const std::vector<Bit> bits = open_bits(words);
  for (size_t i = 0; i < domains_.size(); ++i) choose({i, 0}, std::nullopt);

  // Each bit first keeps the value that it has in the model.
  std::vector<bool> is_flipped;
  const auto choose_last = [&] {
    const Bit bit = bits[is_flipped.size() - 1];
    choose(bit, ((current(bit.variable) & bit.mask) != 0) != is_flipped.back());
  };
  for (; parts > 0 && bounds_.work() < work_ && !search_.stop.raised(); --parts) {
    const std::optional<bool> holds = bounds_.judge();
    const bool is_point = is_flipped.size() == bits.size();
    if (holds.value_or(is_point) && take_solution()) return Verdict::Sat;
    if (holds != false && !is_point) {
      is_flipped.push_back(false);
    } else {
      for (; !is_flipped.empty() && is_flipped.back(); is_flipped.pop_back())
        choose(bits[is_flipped.size() - 1], std::nullopt);
      if (is_flipped.empty()) return Verdict::Unsat;
      is_flipped.back() = true;
    }
    choose_last();
  }
  return Verdict::Unknown;
}

} // namespace

Verdict NumericSearch::bisect(uint64_t parts, uint64_t work) {
  uint64_t common_bits = ~uint64_t{0};
  for (const Constraint& constraint : problem.constraints)
    if (!constraint.allowed.contains(model.evaluate(constraint.term)))
      common_bits &= constraint.term->variable_bits;

  Bisection bisection(*this, work);
  Verdict verdict = bisection.run(survey.words, 1);
  unsigned tries = survey.words.size() > 1 ? 4 : 0;
  for (auto word = survey.words.rbegin(); word != survey.words.rend() && tries > 0; ++word) {
    const unsigned width = word->width();
    if (verdict != Verdict::Unknown || width <= 8 || (word->term->variable_bits & common_bits) == 0) continue;
    --tries;
    if (bisection.run({&*word, 1}, uint64_t{6} * width) == Verdict::Sat) verdict = Verdict::Sat;
  }
  if (verdict == Verdict::Unknown) verdict = bisection.run(survey.words, parts);
  spent += bisection.work_done();
  return verdict;
}

} // namespace clew
