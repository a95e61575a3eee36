// Memory and registers that nobody has written hold variables.
#pragma once

#include "cpu/machine.h"

namespace clew::script {

/// Of the mappings that hold such memory.
inline constexpr std::string_view undefined_name = "[undefined]";

bool is_undefined(Value value);
/// A new variable, for what a function without code returns.
Value unknown_result(Machine& machine, unsigned width);
/// Such as "mem_7ffeff00_8". Nothing for a variable that was made elsewhere.
std::optional<std::string> name_of_undefined(VariableId variable);
void make_registers_undefined(Machine& machine);
/// These put zeros in place of what is still undefined.
void zero_registers(Machine& machine);
void zero_memory(Machine& machine);

/// Where a blank state's stack begins.
uint64_t blank_stack_top(const Arch& arch);

/// Maps memory as a machine's states come to it.
class UndefinedMemory {
public:
  explicit UndefinedMemory(Machine& machine) : machine_(machine) {}

  /// These are the steward's.
  void provide(uint64_t address, uint64_t size, Access access);
  Value settle(Value address, unsigned size, Access access);

private:
  void map_page(uint64_t page);
  bool provide_places(std::span<const uint64_t> places, unsigned size, Access access);
  std::optional<uint64_t> give_region(Value address);

  Machine& machine_;
  AddressSpace filled_; ///< each page that any state has been given
};

} // namespace clew::script
