// What a network's code does, as far as that shows without running it.
#pragma once

#include "net/sefl/network.h"

namespace clew::net {

/// Visits each node that names a field: reads, tests for existence, and symbols.
void visit_fields(const Expr& expr, const std::function<void(const ExprNode&)>& visit);

struct Survey {
  explicit Survey(const Network& network);
  /// Takes account of a condition of the query.
  void add(const Expr& condition, bool is_on_entry);

  bool reads_ipv6 = false;
  /// A TTL is only ever lowered and required to be above a number. Then a packet that comes to a place again
  /// with less of it can do nothing new.
  bool ttl_only_expires = true;
  /// No box changes the layout, adds metadata, remembers or jumps: what crosses a link could also enter
  /// there.
  bool only_rewrites = true;
  /// No box makes a field or a symbol, or remembers anything.
  bool is_stateless = true;
  /// The code of some output port chooses a port.
  bool outputs_forward = false;
};

/// Whether the instruction is `ttl = ttl - number`.
bool lowers_ttl(const Instruction& instruction);

} // namespace clew::net
