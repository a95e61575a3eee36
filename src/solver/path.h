#pragma once

#include "solver/constraint.h"
#include "term/model.h"

#include <optional>

namespace clew {

/// Lets paths that have come to the same constraint hold one copy. It must not outlive the terms.
class ConstraintPool {
public:
  Shared<Constraint> share(Constraint constraint);

private:
  std::vector<Shared<Constraint>> recent_;
};

/// The conditions that a path has met, with a model that satisfies them all. Copying takes constant
/// time. Only the solver changes it.
class PathCondition {
public:
  const Model& model() const { return model_; }
  /// Constraints on single variables, and on other terms. Together they are the path condition.
  std::vector<const Constraint*> domains() const { return listed(domains_); }
  std::vector<const Constraint*> compounds() const { return listed(compounds_); }
  /// Null if there is no constraint on exactly this term.
  const NumberSet* allowed(Term term) const;
  NumberSet domain(Term variable) const;
  /// What `note_outcome` was told of the condition.
  std::optional<bool> outcome(Term condition) const;

  /// The `variable_bits` of all constraints, and of the compound ones.
  uint64_t variable_bits() const { return variable_bits_; }
  uint64_t compound_bits() const { return compound_bits_; }
  /// Paths with one version have the same constraints.
  uint64_t version() const { return version_; }
  /// How many terms can be only one number.
  uint32_t pins() const { return pins_; }

  Model& edit_model() { return model_; }
  /// Adds a constraint without mending the model. False if the term can then be no number.
  bool narrow(const Constraint& constraint, ConstraintPool* pool = nullptr);
  /// Remembers what the constraints imply of a condition, where that might not show again.
  void note_outcome(Term condition, bool holds);

  void relocate(Relocator& relocator);

private:
  using Constraints = PersistentMap<Shared<Constraint>>;
  static std::vector<const Constraint*> listed(const Constraints& constraints);

  Model model_;
  Constraints domains_, compounds_, outcomes_;
  uint64_t variable_bits_ = 0, compound_bits_ = 0;
  uint64_t version_ = 0;
  uint32_t pins_ = 0;
};

} // namespace clew
