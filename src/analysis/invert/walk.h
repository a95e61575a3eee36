#pragma once

#include "analysis/invert/boundary.h"
#include "term/walk.h"

#include <boost/container/small_vector.hpp>

namespace clew {

/// A best-first search from a boundary, in which only that buffer and its length are symbolic.
class Walk : public Tap {
public:
  Walk(const Walk&) = delete;
  Walk& operator=(const Walk&) = delete;
  ~Walk() override { bench_.watch(nullptr, {}); }

protected:
  struct Progress {
    uint32_t position = 0; ///< how far the buffer has been read
    uint32_t matched = 0;
    uint32_t mark = 0;                                    ///< the position when `matched` last rose
    uint32_t excess = 0;                                  ///< bytes written beyond the target
    uint32_t settled = 0;                                 ///< the bytes before this have become numbers
    uint32_t next_settling = 0;                           ///< in `matched`
    uint32_t idle_forks = 0;                              ///< since the position last moved
    boost::container::small_vector<uint64_t, 12> choices; ///< since the mark
  };
  struct Trail {
    std::unique_ptr<State> state;
    Progress progress;
    uint64_t choice = 0; ///< a hash of the fork and the side that it comes from; 0 if it has run since
    int64_t cost = 0;
    bool is_blameless = false; ///< for a mismatch, so that it would likely meet that too
  };

  Walk(Workbench& bench, const Boundary& from) : bench_(bench), machine_(bench.machine), from_(from) {}

  Value variable(uint32_t offset) const;
  Value length() const;
  /// A word that stands for what a call has returned.
  Value result() const;
  /// One more than the highest offset that `term` depends on; 0 if there is none.
  uint32_t reach_of(Term term);
  /// A trail on which the buffer holds `bytes`. Unless the length is `fixed`, it may be up to their number.
  Trail begin(std::span<const Value> bytes, std::optional<size_t> fixed, size_t likely_length) const;

  /// Of trails that cost the same, the last one in is the first one out. The dearest are dropped.
  void add(Trail trail);
  Trail take();
  /// Runs to the next fork. The trails that it returns end with this one, unless that is over.
  std::vector<Trail> advance(Trail& trail);
  /// Ends the running trail.
  void abandon();
  /// Turns the bytes that are pinned, or lie over `lag` behind, into numbers, and drops the conditions on
  /// them. A step then costs the same however many came before it.
  void settle(Trail& trail, uint32_t lag);

  void on_load(uint64_t address, unsigned size) override;
  Value on_store(uint64_t /*address*/, Value value) override { return value; }
  void on_fork(const State& other) override;

  Workbench& bench_;
  Machine& machine_;
  const Boundary& from_;
  AddressRange buffer_;
  std::vector<Trail> waiting_;
  Progress* running_ = nullptr;
  bool is_abandoned_ = false;

private:
  void collect_terms(Trail& running);

  std::vector<Trail> born_;
  uint64_t last_choice_ = 0;
  TermNotes<uint32_t> reaches_;
  size_t next_collection_ = 0;
};

} // namespace clew
