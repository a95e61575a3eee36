#pragma once

#include "bare_machine.h"
#include "real_cpu.h"

namespace clew::test {

enum class Tier : uint8_t { Interpreter, Jit, Symbolic };

/// Does with the engine what the oracle does with the real CPU.
class EmulatedCpu {
public:
  EmulatedCpu(Translator& translator, const std::vector<ListedSnippet>& snippets, Tier tier);

  /// Nothing if the engine declines an instruction.
  std::optional<Context> run(const Context& input);
  const MachineStats& stats() { return bare_.machine().stats(); }

private:
  Value operand(State& state, uint64_t number, unsigned width);
  void load(State& state, const Context& input);
  uint64_t read_flags(State& state);
  Context save(State& state);

  const Arch& arch_;
  Tier tier_;
  BareMachine bare_;
  State blank_;
  Model numbers_; ///< that the symbolic operands stand for
  VariableId next_variable_ = 0;
};

} // namespace clew::test
