#pragma once

#include "analysis/profile/pieces.h"
#include "analysis/profile/probed_run.h"
#include "analysis/profile/region.h"
#include "cpu/access_tape.h"
#include "cpu/monitor.h"

#include <boost/unordered/unordered_flat_map.hpp>

namespace clew::profiling {

class Ledger;

/// Keeps the `Account` of each state that one machine runs.
class Meter final : public Monitor, public AccessTape {
public:
  struct Setup {
    const Region& region;
    const Hardware& hardware;
    bool keeps_footprint = false;
    Ledger* ledger = nullptr; ///< for a machine that runs one path
    bool probes = false;      ///< the same, if it needs no costs before the end, and counting seldom stops
    /// Whether a symbolic address forks for each line. Otherwise it counts as the model has it.
    bool splits_addresses = false;
    /// Such an address could also have been in another line, or even another page.
    std::function<void(Machine&, bool spans_pages)> on_inexact;
    /// An instruction that counts is about to use a symbolic value so.
    std::function<void(Machine&, Leak::Kind, Value)> on_symbolic;
    /// The piece counts for the first time.
    std::function<void(Machine&, const Piece&)> on_new_piece;
    /// The machine has entered a state.
    std::function<void(Machine&)> on_turn;
  };
  Meter(Machine& machine, Setup setup);

  /// Brings the ledger and the account up to date.
  void close_ledger();

  const uint8_t* on_block(const ir::Block& block, Arrival arrival) override;
  void on_marked(unsigned place, const Interpreter& operands) override;
  Tape* own_tape() override { return this; }
  bool may_compile(const ir::Block& block) override;
  void on_departure(const Departure& departure) override;
  void after_host() override;
  void on_fault(MemoryFault /*fault*/) override { after_host(); }

  void take(std::span<const uint32_t> pieces) override;
  void take_records(std::span<const uint32_t> words) override;
  std::span<Probe> probes(uint32_t piece) override { return probed_->probes(piece); }
  void on_retreat(const ir::Block& block, unsigned instructions) override;
  void on_enter(Machine& machine) override;

private:
  /// All that the loop over records needs of a piece whose code is in the cache.
  struct Summary {
    uint64_t runs = 0;
    uint64_t fetched_at = 0; ///< if this is `fetch_changes_`, to fetch it changes nothing
    uint64_t counts;         ///< instructions, reads and writes, packed
    uint32_t first_access;   ///< in `accesses_`
    uint16_t accesses, words;
  };

  void define(uint64_t address, const ir::Block* block, unsigned instructions) override;
  void forget_contents();
  uint64_t settle(Value address, unsigned size);
  void charge(State& state, std::span<const uint32_t> words);
  void charge_records(Account& account, std::span<const uint32_t> words);
  void charge_in_order(Account& account, const uint32_t* record);
  void refer(Account& account, uint32_t piece, Reference reference, uint64_t address);
  void probe(const uint32_t* record);

  Machine& machine_;
  Setup setup_;
  Caches caches_;
  std::unique_ptr<ProbedRun> probed_;
  std::vector<Piece> pieces_;
  std::vector<Summary> summaries_;
  std::vector<Reference> accesses_;
  uint64_t fetch_changes_ = 1;
  boost::unordered_flat_map<const ir::Block*, std::vector<uint8_t>> marks_;

  // Of the block that is being interpreted:
  const ir::Block* block_ = nullptr;
  std::vector<uint32_t> record_;
  size_t recorded_ = 0; ///< words
  uint64_t instructions_before_ = 0;
  size_t forks_before_ = 0;
  std::optional<uint64_t> system_call_; ///< that is being made, and has counted
};

} // namespace clew::profiling
