#pragma once

#include "cpu/tape.h"

namespace clew {

/// A tape on which generated code also writes the addresses that it accesses. A record is the number of a
/// piece, and then two words for each of its loads and stores. Interpreted code still comes to `take`, so the
/// tape is also the machine's `Monitor`, which sees those accesses.
class AccessTape : public Tape {
public:
  /// For an access that was not made, because its block was left before it.
  static constexpr uint64_t no_address = ~uint64_t{0};

  static bool is_access(const ir::Instruction& at) {
    return at.code == ir::Code::Load || at.code == ir::Code::Store;
  }
  /// Of the record for the first `instructions` of the block.
  static unsigned words_of(const ir::Block& block, unsigned instructions) {
    unsigned words = 1;
    for (const ir::Instruction& at : block.code) {
      if (at.code == ir::Code::Mark && instructions-- == 0) break;
      words += is_access(at) ? 2 : 0;
    }
    return words;
  }

  /// These have just run, in the current thread.
  virtual void take_records(std::span<const uint32_t> words) = 0;
};

} // namespace clew
