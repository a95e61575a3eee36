#pragma once

#include "base/shared.h"
#include "term/value.h"

#include <any>
#include <memory>

namespace clew {

/// Copies terms, and the structures that hold them, into another store, each only once. This is how
/// a state moves to another worker and how dead terms are left behind.
class Relocator {
public:
  explicit Relocator(TermStore& target);
  ~Relocator();

  Term copy(Term term);
  void move(Value& value) {
    if (value.is_symbolic()) value = copy(value.term());
  }

  /// Points `shared` to a copy that `fix(T&)` has relocated. What was shared stays shared among the
  /// copies, and no copy shares a count with an original.
  template <class T, class Fix>
  void move(Shared<T>& shared, Fix&& fix) {
    if (!shared) return;
    once(shared.get(), shared, [&](Shared<T>& copy) { fix(copy.edit()); });
  }

  /// The same for any counted pointer to `target`. `fix` gets a second owner, to detach and relocate.
  template <class Pointer, class Fix>
  void once(const void* target, Pointer& pointer, Fix&& fix) {
    // The original is kept, so that its address cannot be reused while it is a key.
    using Pair = std::pair<Pointer, Pointer>;
    std::any& known = memo(target);
    if (!known.has_value()) {
      Pointer copy = pointer;
      fix(copy);
      known = Pair(pointer, std::move(copy));
    }
    pointer = std::any_cast<Pair&>(known).second;
  }

  /// What has been recorded about `original`, at first nothing. The reference stays valid.
  std::any& memo(const void* original);

private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

} // namespace clew
