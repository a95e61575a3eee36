// How a script reads and changes a state. The machine has entered it.
#pragma once

#include "analysis/conditions/register_names.h"
#include "solver/queries.h"

namespace clew::script {

/// Thrown where a state's conditions are needed and cannot hold.
struct Impossible {};

/// A script's access has one outcome, so the other places that its address could be are left behind.
struct ForkDropper {
  ~ForkDropper() { machine.forks().clear(); }
  Machine& machine;
};

/// Whether it can be added without a search.
bool is_cheap(const PathCondition& path, Value condition);
/// It is checked only once that is needed, unless that costs nothing now.
void add_condition(Machine& machine, Value condition);
/// Checks what has been added.
bool is_possible(Machine& machine);
/// With all that has been added. Throws `Impossible`.
const PathCondition& checked_path(Machine& machine);
std::vector<Value> conditions_of(const State& state);

/// Protection counts only in a strict state. A symbolic address that can be far and wide is fixed. These
/// throw `MemoryFault`.
///
/// A load has its first byte lowest.
BitVector load(Machine& machine, Value address, size_t size);
void store(Machine& machine, Value address, const BitVector& value, bool big_endian);
std::vector<uint64_t> symbolic_addresses(const AddressSpace& memory);

/// Nothing if there is no such register. Vector registers are whole, and the pc may be symbolic.
std::optional<BitVector> read_register(Machine& machine, const RegisterNames& names, std::string_view name);
/// The register exists, and the value has its width.
void write_register(Machine& machine, const RegisterNames& names, std::string_view name,
                    const BitVector& value);

/// One state that stands for both, and the condition that it is the first. Null if they differ in more than
/// values.
std::pair<std::unique_ptr<State>, Value> merge(Machine& machine, State first, State second);

} // namespace clew::script
