#include "solver/bytes/search.h"

#include "base/random.h"
#include "solver/bytes/filter.h"

#include <boost/container/small_vector.hpp>
#include <deque>
#include <set>

namespace clew {
namespace {

ByteSet bytes_of(const NumberSet& numbers) {
  ByteSet bytes;
  for (const auto [first, last] : numbers.intervals()) bytes = bytes | ByteSet::range(first, last);
  return bytes;
}

NumberSet numbers_of(const ByteSet& bytes) {
  NumberSet numbers;
  for (const uint8_t byte : bytes.members()) numbers.append(byte, byte);
  return numbers;
}

template <class Item>
using Few = boost::container::small_vector<Item, 4>;

/// What a filter may try before any guess, where the result lasts, and after one.
constexpr uint64_t lasting_trials = 1 << 16, passing_trials = 1 << 10;
/// A filter cannot be stopped, so it gets only a few milliseconds.
constexpr uint64_t most_work_a_filter = 1 << 23;

/// Backtracking that starts from the model, and guesses only at bytes of the rules that are broken. A query
/// that adds one constraint to many thus costs only what it disturbs.
class Backtracker {
public:
  Backtracker(const Problem& problem, const Model& model, Slicer& slicer, const StopFlag& stop);

  Verdict run(uint64_t most_work);
  void hand_over(PathCondition& path);
  uint64_t work() const { return work_; }

private:
  struct Byte {
    const Constraint* domain;
    ByteSet set;
    uint8_t value; ///< always of the set
    Few<size_t> rules;
    uint64_t blame = 0; ///< how many dead ends its rules have shown
  };
  struct Rule {
    const Constraint* constraint;
    Few<size_t> bytes;
    std::optional<ByteFilter> filter;
    bool is_queued = false;
  };
  struct Guess {
    size_t byte;
    uint8_t value;
    size_t trail_size;
  };

  bool must_stop() const { return work_ > most_work_ || stop_.raised(); }
  ByteFilter& filter_of(Rule& rule);
  void enqueue(size_t rule);
  void restrict(size_t byte, const ByteSet& set, std::optional<size_t> by_rule = std::nullopt);
  bool apply(size_t rule);
  bool propagate();
  std::optional<size_t> most_pressed_byte();
  void take_back(size_t guess_count);

  std::vector<Byte> bytes_;
  std::vector<Rule> rules_;
  std::deque<size_t> queue_;
  std::set<size_t> suspects_; ///< the rules that the values may break
  std::vector<std::pair<size_t, ByteSet>> trail_;
  std::vector<Guess> guesses_;
  const StopFlag& stop_;
  Random random_;
  uint64_t work_ = 0, most_work_ = 0;
};

Backtracker::Backtracker(const Problem& problem, const Model& model, Slicer& slicer, const StopFlag& stop)
    : stop_(stop), random_(problem.hash()) {
  for (const Constraint& domain : problem.domains)
    bytes_.push_back({&domain, bytes_of(domain.allowed), static_cast<uint8_t>(model.evaluate(domain.term))});
  const auto age = [](const Constraint& domain) { return domain.term->index; };
  for (const Constraint& constraint : problem.constraints) {
    const size_t index = rules_.size();
    Rule& rule = rules_.emplace_back(&constraint);
    for (const Term variable : slicer.variables_of(constraint.term)) {
      rule.bytes.push_back(std::ranges::lower_bound(problem.domains, variable->index, {}, age) -
                           problem.domains.begin());
      bytes_[rule.bytes.back()].rules.push_back(index);
    }
    if (!constraint.allowed.contains(model.evaluate(constraint.term)))
      suspects_.insert(index), enqueue(index);
  }
  for (size_t byte = 0; byte < bytes_.size(); ++byte)
    if (!bytes_[byte].set.has(bytes_[byte].value)) restrict(byte, bytes_[byte].set);
}

ByteFilter& Backtracker::filter_of(Rule& rule) {
  if (rule.filter) return *rule.filter;
  std::vector<Term> variables;
  for (const size_t byte : rule.bytes) variables.push_back(bytes_[byte].domain->term);
  ByteFilter& filter = rule.filter.emplace(*rule.constraint, std::move(variables));
  // Its term is walked once for the batch, and once to solve for each byte.
  constexpr uint64_t operations_a_visit = 100;
  work_ += operations_a_visit * (1 + rule.bytes.size()) * filter.cost();
  return filter;
}

void Backtracker::enqueue(size_t rule) {
  if (!std::exchange(rules_[rule].is_queued, true)) queue_.push_back(rule);
}

/// The set is not empty.
void Backtracker::restrict(size_t index, const ByteSet& set, std::optional<size_t> by_rule) {
  Byte& byte = bytes_[index];
  if (!guesses_.empty()) trail_.emplace_back(index, byte.set);
  byte.set = set;
  for (const size_t rule : byte.rules)
    if (rule != by_rule) enqueue(rule);
  if (set.has(byte.value)) return;
  byte.value = set.members()[random_.below(set.size())];
  suspects_.insert(byte.rules.begin(), byte.rules.end());
}

bool Backtracker::apply(size_t index) {
  Rule& rule = rules_[index];
  Few<ByteSet> sets;
  for (const size_t byte : rule.bytes) sets.push_back(bytes_[byte].set);
  ByteFilter& filter = filter_of(rule);
  const uint64_t affordable =
      1 + std::min(most_work_ - std::min(work_, most_work_), most_work_a_filter) / filter.cost();
  filter.narrow({sets.data(), sets.size()},
                std::min(guesses_.empty() ? lasting_trials : passing_trials, affordable), work_);
  if (sets[0].empty()) {
    for (const size_t byte : rule.bytes) ++bytes_[byte].blame;
    return false;
  }
  for (size_t which = 0; which < sets.size(); ++which)
    if (sets[which] != bytes_[rule.bytes[which]].set) restrict(rule.bytes[which], sets[which], index);
  return true;
}

/// False at a dead end.
bool Backtracker::propagate() {
  bool is_possible = true;
  for (; !queue_.empty(); queue_.pop_front()) {
    rules_[queue_.front()].is_queued = false;
    is_possible = is_possible && (must_stop() || apply(queue_.front()));
  }
  return is_possible;
}

/// Of the broken rules, the byte with the fewest values for its blame. Nothing if no rule is broken.
std::optional<size_t> Backtracker::most_pressed_byte() {
  std::optional<size_t> best;
  double least = 0;
  std::erase_if(suspects_, [&](size_t index) {
    if (must_stop()) return false;
    Rule& rule = rules_[index];
    Few<uint8_t> values;
    for (const size_t byte : rule.bytes) values.push_back(bytes_[byte].value);
    if (filter_of(rule).holds({values.data(), values.size()}, work_)) return true;
    for (const size_t byte : rule.bytes) {
      const unsigned size = bytes_[byte].set.size();
      const double room = size / static_cast<double>(bytes_[byte].rules.size() + bytes_[byte].blame);
      if (size > 1 && (!best || room < least)) best = byte, least = room;
    }
    return false;
  });
  return best;
}

void Backtracker::take_back(size_t guess_count) {
  if (guess_count >= guesses_.size()) return;
  for (; trail_.size() > guesses_[guess_count].trail_size; trail_.pop_back())
    bytes_[trail_.back().first].set = trail_.back().second;
  guesses_.resize(guess_count);
}

Verdict Backtracker::run(uint64_t most_work) {
  most_work_ = most_work;
  for (uint64_t dead_ends = 0, patience = 30;;) {
    const bool is_possible = propagate();
    if (must_stop()) return Verdict::Unknown;
    if (is_possible) {
      const std::optional<size_t> byte = most_pressed_byte();
      if (!byte) return must_stop() ? Verdict::Unknown : Verdict::Sat;
      guesses_.push_back({*byte, bytes_[*byte].value, trail_.size()});
      restrict(*byte, ByteSet::only(guesses_.back().value));
    } else if (guesses_.empty()) {
      return Verdict::Unsat;
    } else if (++dead_ends > patience && guesses_.size() > 1) {
      // Starting afresh lets the blame choose the first guesses too.
      take_back(0);
      dead_ends = 0, patience += patience / 4;
    } else {
      const Guess wrong = guesses_.back();
      take_back(guesses_.size() - 1);
      ByteSet rest = bytes_[wrong.byte].set;
      rest.erase(wrong.value);
      restrict(wrong.byte, rest);
    }
  }
}

void Backtracker::hand_over(PathCondition& path) {
  take_back(0);
  for (const Byte& byte : bytes_) {
    const auto& [variable, allowed] = *byte.domain;
    if (path.model().get(variable->variable) != byte.value)
      path.edit_model().set(variable->variable, byte.value);
    if (byte.set.size() < allowed.size()) path.narrow({variable, numbers_of(byte.set)});
  }
}

/// Inequalities rule out few values at a time, which the SAT solver does better.
bool suits(const Problem& problem, Slicer& slicer) {
  constexpr size_t most_bytes_on_average = 4;
  const auto is_byte = [](const Constraint& domain) { return domain.term->width() <= 8; };
  if (!std::ranges::all_of(problem.domains, is_byte)) return false;
  const auto is_equation = [](const Constraint& constraint) {
    return constraint.term->width() > 1 && constraint.allowed.is_single();
  };
  if (2 * std::ranges::count_if(problem.constraints, is_equation) < std::ssize(problem.constraints))
    return false;
  size_t uses = 0;
  for (const Constraint& constraint : problem.constraints)
    uses += slicer.variables_of(constraint.term).size();
  return uses <= most_bytes_on_average * problem.constraints.size();
}

} // namespace

Verdict ByteSearch::solve(const Problem& problem, PathCondition& path, uint64_t conflicts) {
  // A success has saved about one call of the SAT solver.
  constexpr uint64_t reward = 3'000'000, least_credit = 200'000, most_credit = 1'000'000'000, share = 4;
  if (conflicts == 0 || !suits(problem, slicer_)) return Verdict::Unknown;
  const uint64_t earned = (stats_.conflicts - conflicts_seen_) * operations_a_conflict / share;
  credit_ = std::clamp(credit_ + earned, least_credit, most_credit);
  Backtracker search(problem, path.model(), slicer_, stop_);
  const Verdict verdict =
      search.run(std::min(credit_, std::min(conflicts, most_credit) * 2 * operations_a_conflict));
  credit_ -= std::min(credit_, search.work());
  if (verdict != Verdict::Unknown) credit_ += reward;
  conflicts_seen_ = stats_.conflicts += search.work() / operations_a_conflict;
  if (verdict == Verdict::Sat) search.hand_over(path);
  return verdict;
}

} // namespace clew
