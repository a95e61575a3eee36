// The value of an expression in one store.
#pragma once

#include "net/engine/store.h"
#include "net/sefl/network.h"

namespace clew::net {

/// The box that packets are in. Symbols are named after it, so two snapshots make the same ones.
struct Visit {
  BoxId box = Slot::everyone;
  std::string prefix;
  uint32_t number = 1;                  ///< among the visits of this path to the box that made symbols
  std::map<uint32_t, uint32_t> symbols; ///< how many of each name it has made
};

class Evaluator {
public:
  Evaluator(Space& space, const Slots& slots, Visit& visit) : space_(space), slots_(slots), visit_(visit) {}

  Word value(const Expr& expr);
  Bdd test(const Expr& condition);

  /// The packets for which something was read that is not there, and so the result means nothing.
  Bdd unsafe = Bdd::Empty, absent = Bdd::Empty;
  std::string problem;

private:
  Word read(const Field& field);
  Word new_symbol(const Field& field);

  Space& space_;

  const Slots& slots_;
  Visit& visit_;
};

/// Why `field` cannot be accessed.
std::string access_problem(const Slots& slots, const Field& field, BoxId box);

} // namespace clew::net
