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
  /// But for fixed numbers, and the zeros after the last of `values`. They are kept in runs, which forks
  /// share.
  std::vector<Shared<std::vector<Draw>>> runs;

  static constexpr size_t run_size = 16;
  size_t count() const { return runs.empty() ? 0 : run_size * (runs.size() - 1) + runs.back()->size(); }
  const Draw& at(size_t index) const { return (*runs[index / run_size])[index % run_size]; }
  auto fields() { return std::tie(id, kind, fixed, values, runs); }
};

/// The component that holds them.
struct DeclaredNumbers {
  std::vector<DrawnNumbers> inputs;
  auto fields() { return std::tie(inputs); }
};

void declare_numbers(Machine& machine, InputId id, const NumberInput& input);
const DrawnNumbers& drawn_numbers(Machine& machine, InputId id);
/// Whether the path has tested the low byte of a device's word as text. Tests of flags leave a round number
/// of values.
bool is_character(const PathCondition& path, Value word);
/// The next number. A fork that starts its instruction afresh gets the same one again. `address` is a
/// device's.
Value draw_number(Machine& machine, InputId id, unsigned width, uint64_t address = 0);

} // namespace clew
