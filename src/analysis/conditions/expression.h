// Conditions in the expression language of Vine, as FuzzBALL takes them. See docs/fuzzball.md.
#pragma once

#include "analysis/conditions/register_names.h"
#include "analysis/places.h"

namespace clew {

struct Expression {
  struct Node {
    enum class Kind : uint8_t {
      Constant,
      Register,
      Operation,
      Load,     ///< from the first operand
      Variable, ///< a load from `number`, which is an address as the user reads them
    };
    Kind kind;
    uint8_t width;
    uint64_t number = 0;
    NamedRegister source;
    Operation operation{};
    std::array<size_t, 3> operands{};
  };
  std::vector<Node> nodes; ///< operands first
  size_t root = 0;

  /// May fork. Throws `MemoryFault`.
  Value evaluate(Machine& machine, const Places& places) const;
};

/// An expression of one bit. Throws `UserError`, which points at the column.
Expression parse_condition(std::string_view text, const Arch& arch);

} // namespace clew
