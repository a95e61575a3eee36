#pragma once

#include "term/term.h"

#include <memory>
#include <span>

namespace clew {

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

  /// The number of terms, which bounds `Node::index`.
  size_t size() const;

private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

} // namespace clew
