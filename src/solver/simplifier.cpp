#include "solver/simplifier.h"

#include "solver/reductions.h"
#include "term/evaluation.h"
#include "term/facts.h"

namespace clew {
namespace {

using Numbers = std::vector<uint64_t>;

bool is_untouched(const PathCondition& path, Term term) {
  return (term->variable_bits & path.variable_bits()) == 0;
}

std::optional<Numbers> list_by_facts(const Facts& facts, size_t limit) {
  if (facts.is_number()) return Numbers{facts.min};
  const uint64_t open_bits = ~(facts.zeros | facts.ones) & low_mask(std::bit_width(facts.max));
  const unsigned shift = std::countr_zero(open_bits);
  const uint64_t steps = (facts.max >> shift) - (facts.min >> shift);
  Numbers numbers;
  const auto offer = [&](uint64_t number) {
    if (facts.allows(number)) numbers.push_back(number);
  };
  if (steps < limit) {
    for (uint64_t i = 0; i <= steps; ++i)
      offer(((facts.min >> shift) + i) << shift | (facts.ones & low_mask(shift)));
  } else if (low_mask(std::popcount(open_bits)) < limit) {
    offer(facts.ones);
    for (uint64_t bits = 0; (bits = (bits - open_bits) & open_bits) != 0;) offer(facts.ones | bits);
  } else {
    return std::nullopt;
  }
  return numbers;
}

void sort_and_deduplicate(Numbers& numbers) {
  if (!std::ranges::is_sorted(numbers)) std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
}

} // namespace

std::optional<bool> Simplifier::look_up(const PathCondition& path, Term condition) {
  const Constraint wanted = sets_.reduce(path, {condition, NumberSet::only(1)});
  if (wanted.allowed.empty() || wanted.is_trivial()) return !wanted.allowed.empty();
  const NumberSet* allowed = path.allowed(wanted.term);
  if (!allowed) return std::nullopt;
  const NumberSet left = *allowed & wanted.allowed;
  return left.empty() || left == *allowed ? std::optional(!left.empty()) : std::nullopt;
}

/// `(c ? x : y) == k` where the path settles `x == k`, as it does for text that is known to hold no NUL.
Term Simplifier::compare_arms(const PathCondition& path, Term comparison, unsigned depth) {
  if (comparison->kind != NodeKind::Apply || info(comparison->operation.op).shape != Shape::Compare)
    return comparison;
  const unsigned side = comparison->operands[0]->is_constant() ? 1 : 0;
  const Term choice = comparison->operands[side];
  if (depth == 0 || !choice->is(Op::Ite) || !comparison->operands[1 - side]->is_constant()) return comparison;
  Value arms[2];
  bool is_simpler = false;
  for (const unsigned i : {0, 1}) {
    Term operands[2] = {comparison->operands[0], comparison->operands[1]};
    operands[side] = choice->operands[1 + i];
    const Term plain = store_.rebuild(comparison, operands);
    const std::optional<bool> holds =
        operands[side]->is_variable() && !plain->is_constant() ? look_up(path, plain) : std::nullopt;
    arms[i] = holds ? Value::truth(*holds) : compare_arms(path, plain, depth - 1);
    is_simpler = is_simpler || arms[i] != Value(plain);
  }
  return is_simpler ? ite(choice->operands[0], arms[0], arms[1]).term_in(store_) : comparison;
}

Simplifier::Simplified Simplifier::known(const PathCondition& path, Term term) const {
  return is_untouched(path, term) ? Simplified{term, term->facts} : notes_[term];
}

Simplifier::Simplified Simplifier::work_out(const PathCondition& path, Term term) {
  ++simplified_;
  const unsigned width = term->width();
  Term operands[3] = {};
  Facts operand_facts[3] = {};
  for (unsigned i = 0; i < term->arity; ++i) {
    const Simplified operand = known(path, term->operands[i]);
    operands[i] = operand.term;
    operand_facts[i] = operand.facts;
  }
  const bool is_changed = !std::equal(operands, operands + 3, term->operands);
  Simplified result{is_changed ? store_.rebuild(term, operands) : term};
  constexpr unsigned deepest_choice = 4;
  if (width == 1) result.term = compare_arms(path, result.term, deepest_choice);
  result.facts = result.term->facts;
  const auto learn = [&](const Facts& facts) {
    // Facts contradict each other only on a path that is about to prove impossible.
    if (const Facts both = intersect(result.facts, facts, width); !both.is_empty()) result.facts = both;
  };
  if (result.term->is_constant()) return result;
  if (term->kind == NodeKind::Apply) learn(facts_of(term->operation, operand_facts));
  if (const NumberSet* allowed = path.allowed(term)) learn(allowed->facts(width));
  if (const NumberSet* allowed = is_changed ? path.allowed(result.term) : nullptr)
    learn(allowed->facts(width));
  // Trying all values in every condition of a deep term would take quadratic time.
  constexpr unsigned deepest_image = 40;
  const bool is_cheap = !result.term->sole_variable || result.term->height <= deepest_image;
  if (width == 1 && is_cheap && !result.facts.is_number() && !result.term->is(Op::Not))
    if (const std::optional<bool> holds = look_up(path, result.term)) learn(exactly(*holds, 1));
  if (result.facts.is_number()) result.term = store_.constant(result.facts.min, width);
  return result;
}

Simplifier::Simplified Simplifier::simplify(const PathCondition& path, Term term) {
  if (std::exchange(version_, path.version()) != version_) notes_.clear();
  walk(
      term, [&](Term part) { return is_untouched(path, part) || notes_.has(part); },
      [&](Term part) { notes_.set(part, work_out(path, part)); });
  return known(path, term);
}

Value Simplifier::flatten(const PathCondition& path, Term term) {
  term = simplify(path, term).term;
  const Term variable = term->sole_variable;
  const auto image = variable && variable->width() <= 8 ? sets_.image(path, term, 256) : std::nullopt;
  if (!image) return term;
  const NumberSet domain = path.domain(variable);
  const uint64_t offset = image->front() - domain.min();
  Numbers table(domain.max() + 1, image->front());
  bool is_shifted = true;
  for (size_t rank = 0; rank < image->size(); ++rank) {
    table[domain.at(rank)] = (*image)[rank];
    is_shifted = is_shifted && (*image)[rank] == domain.at(rank) + offset;
  }
  table.resize(size_t{1} << variable->width(), image->back());
  return is_shifted ? resize(variable, term->width()) + offset : lookup(table, term->width(), variable);
}

bool Simplifier::add(PathCondition& path, Constraint constraint, std::vector<Constraint>& added) {
  boost::container::small_vector<Constraint, 4> pending{std::move(constraint)};
  while (!pending.empty()) {
    Constraint next = sets_.reduce(path, std::move(pending.back()));
    pending.pop_back();
    const Term term = next.term;
    if (next.allowed.empty()) return false;
    if (next.is_trivial()) continue;
    if (term->width() == 1 && term->is(next.allowed.contains(1) ? Op::And : Op::Or)) {
      // The note keeps a conjunction that shares its parts from being split again and again.
      if (const std::optional<bool> holds = path.outcome(term)) {
        if (!next.allowed.contains(*holds)) return false;
        continue;
      }
      path.note_outcome(term, next.allowed.contains(1));
      for (const Term operand : term->children()) pending.push_back({operand, next.allowed});
      continue;
    }
    if (const auto parts = next.allowed.is_single() && term->width() > 1
                               ? split_reduction(term, next.allowed.min())
                               : std::nullopt) {
      for (const Value part : *parts) pending.push_back({part.term_in(store_), NumberSet::only(1)});
      continue;
    }
    if (!path.narrow(next, &pool_)) return false;
    added.push_back(std::move(next));
  }
  return true;
}

/// Follows the operations, which keeps the gaps that a range would fill: those of a jump table, say.
std::optional<Numbers> Simplifier::list_by_structure(const PathCondition& path, Term term, size_t limit,
                                                     unsigned& steps) {
  const Facts facts = simplify(path, term).facts;
  std::optional<Numbers> numbers;
  const bool is_sparse = term->kind == NodeKind::Lookup || term->is(Op::Ite) || term->width() > 8;
  if (!facts.is_number() && is_sparse && term->arity > 0 && (term->arity < 3 || term->is(Op::Ite)) &&
      steps > 0) {
    --steps;
    const unsigned first = term->is(Op::Ite) ? 1 : 0;
    const auto a = list_by_structure(path, term->operands[first], std::max<size_t>(limit, 256), steps);
    const auto b =
        a && term->arity > 1 ? list_by_structure(path, term->operands[first + 1], limit, steps) : Numbers{0};
    if (a && b && term->is(Op::Ite)) {
      numbers = a;
      numbers->insert(numbers->end(), b->begin(), b->end());
    } else if (a && b && a->size() * b->size() <= 4 * std::max<size_t>(limit, 256)) {
      numbers.emplace().reserve(a->size() * b->size());
      for (const uint64_t x : *a)
        for (const uint64_t y : *b) numbers->push_back(evaluate_node(term, x, y, 0));
    }
  }
  if (numbers) sort_and_deduplicate(*numbers);
  if (!numbers || numbers->size() > limit) numbers = list_by_facts(facts, limit);
  const NumberSet* allowed = path.allowed(term);
  if (numbers)
    std::erase_if(*numbers, [&](uint64_t number) {
      return !facts.allows(number) || (allowed && !allowed->contains(number));
    });
  return numbers;
}

std::optional<Numbers> Simplifier::candidates(const PathCondition& path, Term term, size_t limit) {
  term = simplify(path, term).term;
  constexpr unsigned shallow = 32;
  std::optional<Numbers> numbers =
      term->height <= shallow ? sets_.image(path, term, std::max<size_t>(limit, 256)) : std::nullopt;
  if (numbers) sort_and_deduplicate(*numbers);
  unsigned steps = 40;
  if (!numbers) numbers = list_by_structure(path, term, limit, steps);
  // Trying every byte on a deep term costs far less than a search for each window of addresses.
  if (!numbers && term->height > shallow && (numbers = sets_.image(path, term, 256)))
    sort_and_deduplicate(*numbers);
  return numbers && numbers->size() <= limit ? numbers : std::nullopt;
}

} // namespace clew
