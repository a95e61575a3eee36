// The value of an expression in one store.
#pragma once

#include "net/engine/store.h"
#include "net/sefl/network.h"

namespace clew::net {

class Evaluator {
public:
  /// `box` is `Slot::everyone` outside any box.
  Evaluator(Space& space, const Network& network, const Slots& slots, BoxId box)
      : space_(space), network_(network), slots_(slots), box_(box) {}

  Word value(const Expr& expr);
  Bdd test(const Expr& condition);

  /// The packets for which something was read that is not there, and so the result means nothing.
  Bdd unsafe = Bdd::Empty, absent = Bdd::Empty;
  std::string problem;
  /// The counts of the symbols that were made, to be put in the store.
  Slots counts;

private:
  Word read(const Field& field);
  Word new_symbol(const Field& field);

  Space& space_;
  const Network& network_;
  const Slots& slots_;
  BoxId box_;
};

/// Why `field` cannot be accessed.
std::string access_problem(const Slots& slots, const Field& field, BoxId box);

} // namespace clew::net
