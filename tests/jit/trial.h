// Starting a program, and recording what it did.
#pragma once

#include "instructions/bare_machine.h"
#include "random_program.h"

namespace clew::test {

/// All registers and data are random, and bx is about to cross from one page into the next.
State starting_state(const Arch& arch, const std::vector<uint8_t>& code, Random& random);

/// The registers, memory and instruction count of a state at each fault and at its end. Terms are given as
/// the numbers that the state's model has for them.
using Record = std::vector<std::pair<std::string, uint64_t>>;

/// Runs `state` to its end. After a fault it allows the access and goes on, as a handler might.
Record finish(BareMachine& bare, State& state, uint64_t slice = 100'000);

/// The first entry that differs; empty if none does.
std::string difference(const Record& expected, const Record& found);

} // namespace clew::test
