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
  bool is_optional = false; ///< whether the block can be left before it
};

/// A reference of one piece, as generated code looks it up in the `HitTables`.
struct Probe {
  Reference reference;
  int32_t time;      ///< back from the end of its block; code and data each have their own
  uint64_t runs = 0; ///< kept for the first of a piece, and for the optional ones
  uint64_t line_misses = 0, page_misses = 0, page_faults = 0;
  uint64_t outer_misses[3] = {}; ///< by level
};

/// The first level of cache and the TLBs, in a form that generated code can use. It lies in the lowest 2 GiB.
/// Age is kept as the time of the last use, so a hit is one store, and only a miss works out what is oldest.
struct HitTables {
  static constexpr int ticks_per_instruction = 1 << 10, ticks_per_probe = 8;

  struct Miss {
    uint64_t address;
    Probe* probe;
  };
  struct Log {
    Miss* next = misses;
    Miss misses[1 << 9];
  };

  struct Cache {
    static constexpr size_t entry_count = 1 << 15, most_keys = 1 << 13;
    static constexpr uint64_t no_key = ~uint64_t{0};
    struct alignas(16) Entry {
      uint64_t key = no_key; ///< a line or a page
      uint64_t time = 0;
    };
    Entry entries[entry_count]; ///< by the low bits of the key
    /// One for each way. It is used while the way is empty, or another key has taken the entry.
    Entry spares[most_keys];
    uint32_t ways[most_keys];          ///< by set: the address of an entry or a spare
    uint32_t spares_in_use[most_keys]; ///< by set
    uint32_t set_mask, associativity;
    int key_bits; ///< the low ones of an address, which its key leaves out
  };
  struct Side {
    Cache lines, pages;
  };

  Side code, data;
  Log line_misses, page_misses;
  /// Generated code keeps the clock in place of its budget, and leaves once it is past the deadline.
  int64_t clock = 0, deadline = 0;
  /// The host does what generated code cannot: all of a reference, or only its part in the TLB.
  using Handler = void (*)(void* context, Probe* probe, uint64_t address, int64_t clock);
  Handler refer, refer_to_page;
  void* context;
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

  /// If set, generated code writes no records, but counts its runs and looks its references up there.
  HitTables* hits = nullptr;
  /// In the order of its references. They never move.
  virtual std::span<Probe> probes(uint32_t piece) = 0;
  /// Probing code has counted a run of the block, but has given up after that many instructions.
  virtual void on_retreat(const ir::Block& block, unsigned instructions) = 0;

  /// These have just run, in the current thread.
  virtual void take_records(std::span<const uint32_t> words) = 0;
};

} // namespace clew
