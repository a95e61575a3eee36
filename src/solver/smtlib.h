#pragma once

#include "term/value.h"

#include <string>

namespace clew {

/// An SMT-LIB script that asks whether all the conditions can hold.
std::string to_smtlib(std::span<const Value> conditions);

/// The variable's name in such a script.
std::string smtlib_name(Term variable);

} // namespace clew
