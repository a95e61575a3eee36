#pragma once

#include "term/term.h"

#include <optional>
#include <string>

namespace clew {

/// Commands that define `name` as the bits of a floating-point term, in SMT-LIB's theory of floats. Nothing
/// where the theory lacks the operation or its mode, or where solvers differ on it.
std::optional<std::string> define_in_theory(Term term, const std::string& name,
                                            std::span<const std::string> operands);

} // namespace clew
