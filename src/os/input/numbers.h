// Inputs that are numbers: parameters, results of skipped functions, and what devices give.
#pragma once

#include "os/input/inputs.h"

namespace clew {

/// What a path has had of a `NumberInput`.
struct DrawnNumbers {
  struct Draw {
    Value value;
    uint64_t address = 0;
    uint64_t instructions = 0;
    auto fields() { return std::tie(value, address, instructions); }
  };
  InputId id;
  NumberInput::Kind kind = NumberInput::Kind::Fixed;
  uint64_t fixed = 0;
  std::shared_ptr<const std::vector<NumberInput::Entry>> values;
  std::vector<Draw> draws; ///< but for fixed numbers, and the zeros after the last of `values`

  auto fields() { return std::tie(id, kind, fixed, values, draws); }
};

/// The component that holds them.
struct DeclaredNumbers {
  std::vector<DrawnNumbers> inputs;
  auto fields() { return std::tie(inputs); }
};

void declare_numbers(Machine& machine, InputId id, const NumberInput& input);
const DrawnNumbers& drawn_numbers(Machine& machine, InputId id);
/// The next number. A fork that starts its instruction afresh gets the same one again. `address` is a
/// device's.
Value draw_number(Machine& machine, InputId id, unsigned width, uint64_t address = 0);

} // namespace clew
