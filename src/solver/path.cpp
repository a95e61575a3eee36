#include "solver/path.h"

#include "term/evaluation.h"

namespace clew {
namespace {

struct Place {
  uint64_t key;
  const Constraint* found;
};

/// A term's key is its hash, or after a collision the next that is free.
Place place_of(const PersistentMap<Shared<Constraint>>& constraints, Term term) {
  for (uint64_t key = term->hash;; ++key) {
    const Shared<Constraint>* found = constraints.find(key);
    if (!found || (*found)->term == term) return {key, found ? found->get() : nullptr};
  }
}

} // namespace

Shared<Constraint> ConstraintPool::share(Constraint constraint) {
  constexpr size_t capacity = 512;
  recent_.resize(capacity);
  Shared<Constraint>& known =
      recent_[mix(constraint.term->hash + constraint.allowed.min(), constraint.allowed.max()) % capacity];
  if (!known || *known != constraint) known = Shared<Constraint>::make(std::move(constraint));
  return known;
}

std::vector<const Constraint*> PathCondition::listed(const Constraints& constraints) {
  std::vector<const Constraint*> all;
  constraints.for_each([&](const Shared<Constraint>& constraint) { all.push_back(constraint.get()); });
  std::ranges::sort(all, {}, [](const Constraint* constraint) { return constraint->term->index; });
  return all;
}

const NumberSet* PathCondition::allowed(Term term) const {
  if ((term->variable_bits & ~(term->is_variable() ? variable_bits_ : compound_bits_)) != 0) return nullptr;
  const Constraint* found = place_of(term->is_variable() ? domains_ : compounds_, term).found;
  return found ? &found->allowed : nullptr;
}

NumberSet PathCondition::domain(Term variable) const {
  const NumberSet* known = allowed(variable);
  return known ? *known : NumberSet(0, low_mask(variable->width()));
}

bool PathCondition::narrow(const Constraint& constraint, ConstraintPool* pool) {
  const Term term = constraint.term;
  if (constraint.is_trivial()) return true;
  Constraints& constraints = term->is_variable() ? domains_ : compounds_;
  const auto [key, found] = place_of(constraints, term);
  NumberSet left = found ? found->allowed & constraint.allowed : constraint.allowed;
  if (left.empty()) return false;
  if (found && left == found->allowed) return true;
  pins_ += left.is_single() && term->width() > 1;
  Constraint narrowed{term, std::move(left)};
  constraints.edit(key) =
      pool ? pool->share(std::move(narrowed)) : Shared<Constraint>::make(std::move(narrowed));
  variable_bits_ |= term->variable_bits;
  if (!term->is_variable()) compound_bits_ |= term->variable_bits;
  version_ = fresh_version();
  return true;
}

std::optional<bool> PathCondition::outcome(Term condition) const {
  const bool negated = condition->is(Op::Not);
  const Constraint* found = place_of(outcomes_, negated ? condition->operands[0] : condition).found;
  return found ? std::optional(found->allowed.contains(!negated)) : std::nullopt;
}

void PathCondition::note_outcome(Term condition, bool holds) {
  if (condition->is(Op::Not)) return note_outcome(condition->operands[0], !holds);
  outcomes_.edit(place_of(outcomes_, condition).key) =
      Shared<Constraint>::make(Constraint{condition, NumberSet::only(holds)});
}

void PathCondition::relocate(Relocator& relocator) {
  model_.relocate(relocator);
  for (Constraints* constraints : {&domains_, &compounds_, &outcomes_})
    constraints->relocate(relocator, [&](Shared<Constraint>& shared) {
      relocator.move(shared,
                     [&](Constraint& constraint) { constraint.term = relocator.copy(constraint.term); });
    });
}

} // namespace clew
