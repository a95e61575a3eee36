// A run as the jumps that it takes. Unlike pieces, these do not depend on how the code was translated.
#pragma once

#include "formats/trace.h"

#include <unordered_map>
#include <utility>

namespace clew::tracing {

struct Edge {
  static constexpr uint32_t uncounted = ~uint32_t{0};

  uint64_t from = 0, to = 0; ///< 0 before the first instruction of a run, and after its last
  Transfer kind = Transfer::Jump;
  bool is_own = true;  ///< whether it leaves code that the analysis is about
  uint32_t source = 0; ///< `from`, numbered densely
  /// Its entry in a fuzzer's map, which has one for each way out of a branch and one for each function.
  uint32_t counter = uncounted;
};

/// Numbers of edges.
using Flow = std::vector<uint32_t>;

class EdgeTable {
public:
  uint32_t number(uint64_t from, uint64_t to, Transfer kind, bool leaves_own, bool enters_own);

  const Edge& operator[](uint32_t number) const { return edges_[number]; }
  size_t size() const { return edges_.size(); }
  size_t source_count() const { return sources_.size(); }
  size_t counter_count() const { return counters_.size(); }

private:
  using Ends = std::pair<uint64_t, uint64_t>;
  struct Hash {
    size_t operator()(const Ends& ends) const;
  };
  std::vector<Edge> edges_;
  std::unordered_map<Ends, uint32_t, Hash> numbers_, counters_;
  std::unordered_map<uint64_t, uint32_t> sources_;
};

/// Turns pieces into edges.
class EdgeMaker {
public:
  /// One thread's progress.
  struct Strand {
    Flow flow;
    uint32_t last = 0; ///< the last piece, plus 1
  };

  EdgeMaker(const CodeTable& code, EdgeTable& edges) : code_(code), edges_(edges) {}
  void add(Strand& strand, std::span<const uint32_t> pieces);
  void finish(Strand& strand);

private:
  static constexpr uint32_t none = ~uint32_t{0};
  struct Successor {
    uint32_t piece = none, edge = none;
  };
  uint32_t edge_between(uint32_t last, uint32_t next);

  const CodeTable& code_;
  EdgeTable& edges_;
  std::vector<std::array<Successor, 2>> recent_; ///< by `Strand::last`
};

/// How often a run has taken each counter.
class HitCounts {
public:
  HitCounts() = default;
  explicit HitCounts(std::vector<uint64_t> counts) : counts_(std::move(counts)) {}

  void add(const EdgeTable& edges, std::span<const uint32_t> flow);
  /// Each count in AFL++'s classes: 0, 1, 2, 3, 4 to 7, 8 to 15, 16 to 31, 32 to 127, and more.
  std::vector<uint8_t> classes() const;

private:
  std::vector<uint64_t> counts_;
};

} // namespace clew::tracing
