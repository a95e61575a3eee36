#pragma once

#include "term/term.h"

#include <functional>
#include <memory>
#include <span>

namespace clew {

struct EvaluationCache;

/// Makes and owns terms, for one thread. Dead terms are freed by moving the live ones to a new store
/// with a `Relocator` and dropping the old one.
class TermStore {
public:
  TermStore();
  TermStore(const TermStore&) = delete;
  TermStore& operator=(const TermStore&) = delete;
  ~TermStore();

  Term constant(uint64_t number, unsigned width);
  Term variable(VariableId id, unsigned width);
  /// The simplest form of the operation that the rewrites find.
  Term apply(Operation operation, Term a, Term b = nullptr, Term c = nullptr);
  /// `entries[index]`, of `width` bits.
  Term lookup(std::span<const uint64_t> entries, unsigned width, Term index);
  /// The simplest form of what `term` does, done to other operands.
  Term rebuild(Term term, const Term* operands);
  /// The twin of a term of another store, given the twins of its operands. Nothing is rewritten.
  Term adopt(Term foreign, const Term* operands);

  /// Hears of each rewrite: the rule's name, the term as it was asked for, and what it became.
  using Observer = std::function<void(std::string_view rule, Term before, Term after)>;
  void observe(Observer observer);

  /// Where `Model::evaluate` keeps its results between calls.
  EvaluationCache& evaluation_cache();

  /// How often a term has been asked for, as a measure of work.
  uint64_t requests() const;
  /// The number of terms, which bounds `Node::index`.
  size_t size() const;

private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

} // namespace clew
