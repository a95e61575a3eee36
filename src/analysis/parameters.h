// Putting a launch's parameters and memory into the guest. None of this forks.
#pragma once

#include "analysis/places.h"
#include "os/input/input_list.h"

namespace clew {

/// Throws `UserError` if they make no sense.
void check_parameters(const Launch& launch);

struct OutputBuffer {
  uint64_t start = 0;
  uint64_t size = 0;
  bool operator==(const OutputBuffer&) const = default;
};

struct Arguments {
  std::vector<Value> words;
  std::vector<OutputBuffer> outputs;
};

/// Each string or buffer gets pages of its own.
Arguments make_arguments(Machine& machine, const Launch& launch, const Places& places);

/// Writes the launch's memory of that `index`, and maps what is missing. Throws `UserError`.
void write_region(Machine& machine, const Launch& launch, uint32_t index, uint64_t address);

/// The input's next number, extended to a word as the calling convention has it, unless it is wider.
Value draw_for_register(Machine& machine, InputId id, const NumberInput& input);

/// For each parameter, the index of its first word among the arguments.
std::vector<unsigned> argument_places(const Arch& arch, std::span<const Parameter> parameters);

} // namespace clew
