#pragma once

#include "term/value.h"

#include <string>

namespace clew {

/// A script in standard SMT-LIB that asks whether some conditions can all hold.
struct SmtQuery {
  std::string script;
  std::vector<Term> variables;
  bool uses_float_theory = false;
  /// If so, they are free in the script, so only Unsat is sure to carry over.
  bool has_opaque_terms = false;
};

/// Without `float_theory`, floating point is spelled out in bit vectors.
SmtQuery to_smtlib(std::span<const Value> conditions, bool float_theory = true);

/// The variable's name in such a script.
std::string smtlib_name(Term variable);

} // namespace clew
