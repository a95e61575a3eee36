// Local search. A constraint that stays unmet weighs more and more, until it pulls the search out of a
// minimum that the others hold it in.
#include "base/random.h"
#include "solver/float/rank.h"
#include "solver/numeric/distances.h"
#include "solver/numeric/searches.h"

#include <algorithm>
#include <cmath>

namespace clew {
namespace {

std::vector<Term> variables_of(const Problem& problem) {
  std::vector<Term> variables(problem.domains.size());
  std::ranges::transform(problem.domains, variables.begin(), &Constraint::term);
  return variables;
}

class Descent {
public:
  Descent(NumericSearch& search, uint64_t seed)
      : search_(search), domains_(search.problem.domains), distances_(search.problem),
        batch_(distances_.roots(), variables_of(search.problem), search.model), random_(seed),
        weights_(distances_.count(), 1) {
    for (const InputWord& word : search.survey.words) values_.push_back(search.model.evaluate(word.term));
    for (size_t word = 0; word < values_.size(); ++word) hold(word);
  }

  uint64_t work_a_move() const { return Batch::rows * (2 * batch_.cost() + 4 * distances_.count()); }
  /// Whether all constraints hold afterwards, in which case the model is changed.
  bool move();

private:
  const InputWord& word(size_t which) const { return search_.survey.words[which]; }
  void put(size_t which, size_t row, uint64_t value);
  void hold(size_t which);
  size_t choose_word();
  uint64_t special_value(const InputWord& moved);
  std::vector<uint64_t> candidates(size_t which);
  void leave_minimum();

  NumericSearch& search_;
  const std::vector<Constraint>& domains_;
  Distances distances_;
  Batch batch_;
  Random random_;
  std::vector<double> weights_;
  std::vector<uint64_t> values_; ///< of the words
  std::vector<size_t> unmet_;
  size_t last_word_ = 0;
  unsigned failures_ = 1, minima_ = 0;
};

void Descent::put(size_t which, size_t row, uint64_t value) {
  for (const InputWord::Field& field : word(which).fields)
    batch_.input(field.domain - domains_.data(), row) = field.domain->allowed.near(field.part_of(value));
}

void Descent::hold(size_t which) {
  for (size_t row = 0; row < Batch::rows; ++row) put(which, row, values_[which]);
}

/// The same again while that helps; otherwise one that an unmet constraint depends on.
size_t Descent::choose_word() {
  if (failures_ == 0 && !random_.one_in(8)) return last_word_;
  const uint64_t bits =
      unmet_.empty() ? ~uint64_t{0} : distances_.term(unmet_[random_.below(unmet_.size())])->variable_bits;
  size_t which = random_.below(values_.size());
  for (size_t left = values_.size(); left > 0 && (word(which).term->variable_bits & bits) == 0; --left)
    which = (which + 1) % values_.size();
  return which;
}

uint64_t Descent::special_value(const InputWord& moved) {
  const unsigned width = moved.width();
  // Round numbers are the ones that arithmetic keeps exact.
  if (moved.is_decimal())
    return (1 + random_.below(9)) * moved.fields[random_.below(moved.fields.size())].power_of_ten;
  if (!moved.is_float) return random_.next() >> random_.below(64) ^ (random_.one_in(4) ? ~uint64_t{0} : 0);
  const std::vector<double>& mentioned = search_.survey.numbers;
  const auto small = static_cast<double>(random_.below(17));
  const double choices[] = {
      small, small / 8, std::ldexp(1 + small / 17, static_cast<int>(random_.below(48)) - 24),
      mentioned.empty() ? 1 : mentioned[random_.below(mentioned.size())], random_.one_in(2) ? INFINITY : NAN};
  const size_t pick = random_.below(std::size(choices) + 1);
  if (pick == std::size(choices)) return random_.next();
  return float_bits(choices[pick], width) ^ (random_.one_in(3) ? sign_bit(width) : 0);
}

/// The first is the word as it is.
std::vector<uint64_t> Descent::candidates(size_t which) {
  const InputWord& moved = word(which);
  const unsigned width = moved.width();
  std::vector<uint64_t> all{values_[which]};
  const auto step = [&](Rank by) {
    all.push_back(moved.is_float ? bits_of(rank_of(all[0], width) + by, width)
                                 : all[0] + static_cast<uint64_t>(by));
  };
  if (width <= 8) {
    while (all.size() < Batch::rows) step(all.size());
    return all;
  }
  for (unsigned size = 0; size < width; ++size) {
    const uint64_t by = uint64_t{1} << size | (random_.next() & low_mask(size));
    step(by);
    step(-Rank{by});
  }
  for (size_t other = 0; other < values_.size() && other < 8; ++other) all.push_back(values_[other]);
  while (all.size() < Batch::rows) all.push_back(special_value(moved));
  return all;
}

void Descent::leave_minimum() {
  for (const size_t goal : unmet_) weights_[goal] *= 4;
  if (++minima_ % 4 != 0) return;
  // Weights do not help on a plateau, such as that of a product of zeros.
  std::ranges::fill(weights_, 1);
  for (size_t which = 0; which < values_.size(); ++which) {
    if (minima_ > 4 && which != last_word_ && !random_.one_in(2)) continue;
    values_[which] = special_value(word(which)) & low_mask(word(which).width());
    hold(which);
  }
}

bool Descent::move() {
  const size_t which = last_word_ = choose_word();
  const std::vector<uint64_t> tried = candidates(which);
  for (size_t row = 0; row < tried.size(); ++row) put(which, row, tried[row]);
  batch_.run(tried.size());

  size_t best = 0;
  double least = INFINITY;
  for (size_t row = 0; row < tried.size(); ++row) {
    double total = 0;
    for (size_t goal = weights_.size(); goal-- > 0 && total < least;)
      total += weights_[goal] * distances_.of(goal, batch_, row);
    if (total < least) least = total, best = row;
  }
  if (least == 0) {
    for (size_t i = 0; i < domains_.size(); ++i)
      search_.model.set(domains_[i].term->variable, batch_.input(i, best));
    return true;
  }
  unmet_.clear();
  for (size_t goal = 0; goal < weights_.size(); ++goal)
    if (distances_.of(goal, batch_, best) != 0) unmet_.push_back(goal);
  values_[which] = tried[best] & low_mask(word(which).width());
  hold(which);
  failures_ = best == 0 ? failures_ + 1 : 0;
  if (failures_ > 0 && failures_ % std::min<size_t>(values_.size() + 1, 6) == 0) leave_minimum();
  return false;
}

} // namespace

Verdict NumericSearch::descend(uint64_t moves, uint64_t work) {
  Descent descent(*this, mix(problem.hash(), work));
  for (moves = std::min(moves, work / descent.work_a_move()); moves > 0 && !stop.raised(); --moves) {
    spent += descent.work_a_move();
    if (descent.move()) return Verdict::Sat;
  }
  return Verdict::Unknown;
}

} // namespace clew
