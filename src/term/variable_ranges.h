#pragma once

#include "term/term.h"

namespace clew {

/// Who has made a variable, as the highest byte of its id.
enum class VariableRange : uint8_t {
  ScriptSymbol = 0xa0,
  Input = 0xb0, ///< and the next few, one for each role
  LoopCell = 0xc0,
  LoopRounds,
  PrunedCell,
  StringDistance,
  ExplainedAccess,
  InvertedStage,
  UnstableValue,
  InjectedChoice,
  InjectedValue,
  SecretTwin,
};

constexpr VariableId first_variable(VariableRange range) { return static_cast<VariableId>(range) << 56; }
constexpr bool lies_in(VariableId id, VariableRange range) { return id >> 56 == static_cast<uint8_t>(range); }

} // namespace clew
