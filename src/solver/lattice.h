#pragma once

#include "base/stop.h"
#include "solver/number_set.h"

#include <optional>

namespace clew {

constexpr uint64_t most_lattice_steps = 200'000;

/// The sum of each unknown times its coefficient is `total`, modulo 2^64.
struct Equation {
  std::vector<uint64_t> coefficients;
  uint64_t total = 0;
};

/// Looks for a solution with each unknown in its set. The solutions form a shifted lattice, and with a
/// reduced basis (Lenstra, Lenstra and Lovász) its points near the sets' centre are easy to list (Schnorr
/// and Euchner). It takes so many `steps` at each of a few distances, and finding nothing proves nothing.
std::optional<std::vector<uint64_t>> find_small_solution(std::span<const Equation> equations,
                                                         std::span<const NumberSet> sets,
                                                         const StopFlag& stop,
                                                         uint64_t steps = most_lattice_steps);

} // namespace clew
