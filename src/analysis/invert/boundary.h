#pragma once

#include "analysis/invert/workbench.h"

namespace clew {

/// A concrete state in which a buffer has just been filled, and how to give it other contents.
struct Boundary {
  /// A register, or four bytes of memory, that moves by `slope` for each byte of length.
  struct LengthWord {
    std::optional<Slot> slot;
    uint64_t address = 0;
    int64_t slope = 1;
  };

  State state;
  uint64_t start = 0;
  uint64_t size = 0; ///< without a final NUL
  uint64_t capacity = 0;
  std::vector<LengthWord> length_words;
  bool is_text = false;      ///< whether its reader looks for a NUL at its end
  bool is_line = false;      ///< whether a newline would not have got into it
  bool follows_call = false; ///< whether a library has filled it, and has just returned
  /// What the user's sample comes to here.
  std::optional<std::string> sample;

  /// A copy of the state with these bytes, a NUL after them if there is room, and a length of 32 bits.
  std::unique_ptr<State> filled(Machine& machine, std::span<const Value> bytes, Value length) const;

  /// Sets the capacity to reach up to the next thing in memory, or to `most`.
  void measure(uint64_t most);
  /// A length is counted, so no data flows into it. It shows in the words that differ in step with it from
  /// `others`, which stand at the same place with other sizes.
  void find_length(const Arch& arch, std::span<const Boundary> others);
  /// With nothing to compare, it is taken to be every word that holds the size or the end, and is new since
  /// `earlier`.
  void guess_length(const Arch& arch, const State& earlier);
};

std::vector<Value> values_of(std::string_view bytes);

} // namespace clew
