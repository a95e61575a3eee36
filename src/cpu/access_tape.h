#pragma once

#include "cpu/tape.h"

namespace clew {

/// A fetch, or the accesses of one instruction to neighbouring bytes: the IR splits a vector into words, and
/// a change in place into a load and a store, where a cache sees one reference.
struct Reference {
  enum class Use : uint8_t { Fetch, Read, Write };
  uint16_t place; ///< of its address in the record, in words; for a fetch, its offset in the code
  uint16_t reach; ///< its size less one
  uint16_t instruction;
  Use use;
};

/// Lines whose use generated code notes by itself. They lie in the lowest 2 GiB.
struct HitTables {
  static constexpr size_t entry_count = 1 << 12;
  static constexpr uint64_t no_line = ~uint64_t{0};
  static constexpr unsigned tick = 16; ///< for each reference, which may span several lines
  struct alignas(16) Entry {
    uint64_t line = no_line;
    uint64_t time = 0;
  };
  struct Side {
    Entry entries[entry_count]; ///< by the low bits of the line
    unsigned line_bits = 0;
  };
  Side sides[2];         ///< for code and for data
  uint64_t clock = tick; ///< at the end of the running block
};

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

  /// Whether the block can be left before one of its accesses.
  static bool may_skip_access(const ir::Block& block) {
    bool may_have_left = false;
    for (const ir::Instruction& at : block.code) {
      if (may_have_left && is_access(at)) return true;
      may_have_left = may_have_left || (at.code == ir::Code::ExitIf && at.jump() <= ir::Jump::Breakpoint);
    }
    return false;
  }

  /// If set, generated code looks each reference up there, and tells only of those that it does not find.
  HitTables* hits = nullptr;
  /// Whether generated code writes more than the piece's number.
  bool wants_addresses(const ir::Block& block) const { return !hits || may_skip_access(block); }
  virtual std::span<const Reference> references(uint32_t piece) const = 0;
  virtual void on_miss(uint32_t piece, unsigned reference, uint64_t address) = 0;

  /// These have just run, in the current thread.
  virtual void take_records(std::span<const uint32_t> words) = 0;
};

} // namespace clew
