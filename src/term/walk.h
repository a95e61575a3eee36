// Visiting terms without recursion, and keeping notes on them.
#pragma once

#include "term/term.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>

namespace clew {

/// Calls `visit` on each term under `root` that is not `done`, operands first. Visiting a term must
/// make it done.
template <class Done, class Visit>
void walk(Term root, Done&& done, Visit&& visit) {
  if (done(root)) return;
  boost::container::small_vector<Term, 64> pending{root};
  while (!pending.empty()) {
    const Term term = pending.back();
    const auto children = term->children();
    const auto next = std::find_if_not(children.begin(), children.end(), done);
    if (next != children.end()) {
      pending.push_back(*next);
    } else {
      pending.pop_back();
      visit(term);
    }
  }
}

/// A note for any term of one store. Finding is an array access, and clearing takes constant time.
template <class T>
class TermNotes {
public:
  bool has(Term term) const { return term->index < slots_.size() && slots_[term->index].round == round_; }
  /// The term must have a note.
  const T& operator[](Term term) const { return slots_[term->index].note; }

  void set(Term term, T note) {
    if (term->index >= slots_.size()) slots_.resize(term->index + term->index / 2 + 64);
    slots_[term->index] = {note, round_};
  }

  void clear() {
    if (++round_ != 0) return;
    slots_.clear();
    round_ = 1;
  }

private:
  struct Slot {
    T note;
    uint32_t round;
  };
  std::vector<Slot> slots_;
  uint32_t round_ = 1;
};

} // namespace clew
