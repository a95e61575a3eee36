// VEX's operations, lowered to ours. VEX has one for each size, such as Add8x16 and Add32x4; we have a
// row for each family, named with # in place of the numbers: "Add#x#".
#pragma once

#include "lift/guest.h"
#include "lift/vex/wide.h"

#include <vector>

namespace clew::lift {

/// One use of an operation.
struct Use {
  Guest& guest;
  std::span<const Wide> operands;
  std::array<unsigned, 4> numbers; ///< those in the operation's name
  unsigned width;                  ///< of the result

  ir::Expr operator[](unsigned operand) const { return operands[operand].scalar(); }
  unsigned lane_width() const { return numbers[0]; }
  unsigned lane_count() const { return width / lane_width(); }
  ir::Expr lane(unsigned operand, unsigned index) const {
    return operands[operand].lane(index, lane_width());
  }
};

struct Family {
  std::string_view name;
  Wide (*lower)(const Use&);
};

std::vector<Family> integer_families();
std::vector<Family> vector_families();
std::vector<Family> lane_families();
std::vector<Family> float_families();

/// `op` is an `IROp`. Gives up on one that no family covers.
Wide lower_operation(Guest& guest, unsigned op, std::span<const Wide> operands, unsigned width);

Wide zeros(ir::Builder& builder, unsigned width);

} // namespace clew::lift
