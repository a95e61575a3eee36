#pragma once

#include "analysis/profile/batch_cache.h"
#include "analysis/profile/pieces.h"

#include <boost/unordered/unordered_flat_set.hpp>
#include <memory>

namespace clew::profiling {

class Ledger;

/// The host's side of the `HitTables`, for a machine that runs one path. Their misses go through the outer
/// caches in batches, and the ledger hears of the costs only when counting stops.
class ProbedRun {
public:
  /// Null if the hardware or the host does not allow it.
  static std::unique_ptr<ProbedRun> create(const Hardware& hardware, Ledger& ledger);
  ProbedRun(const Hardware& hardware, Ledger& ledger, HitTables* tables);

  HitTables& tables() { return *tables_; }
  /// The next number means this piece.
  void define(const Piece& piece);
  std::span<Probe> probes(uint32_t piece) { return pieces_[piece].probes; }
  /// For interpreted code.
  void refer(Probe& probe, uint64_t address);
  /// Generated code counts its runs regardless, and those that it counts while this is off are dropped.
  void set_counting(bool counts) {
    if (counts != counts_) counts ? start() : stop();
  }

private:
  struct Probes {
    std::vector<Probe> probes;
    size_t instructions;
  };
  struct Unmap {
    void operator()(HitTables* tables) const;
  };

  template <bool WithLines>
  static void refer_at(void* self, Probe* probe, uint64_t address, int64_t clock);
  void drain_lines();
  bool touch(uint64_t page);
  void drain_pages();
  void start();
  void stop();

  Ledger& ledger_;
  std::unique_ptr<HitTables, Unmap> tables_;
  bool counts_ = false;
  std::vector<Probes> pieces_;
  std::vector<BatchCache> outer_;
  std::vector<Event> levels_;                    ///< their misses of fetches
  boost::unordered_flat_set<uint64_t> pages_;    ///< that have been touched
  std::array<uint64_t, 1 << 12> recent_pages_{}; ///< some of those plus one, by their low bits
};

} // namespace clew::profiling
