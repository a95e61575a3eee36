#pragma once

#include "analysis/explore/trial.h"

#include <unordered_map>

namespace clew {

/// What the tests so far have covered when they were run. Its owner locks it.
class CoverageLog {
public:
  CoverageLog(const Engine& engine, const CodeMap& code) : engine_(engine), code_(code), nodes_(1) {}

  /// Whether a test covers the edge, or enough that were made for it have failed to.
  bool is_settled(uint64_t edge) const;
  void note_attempt(uint64_t edge) { ++edges_[edge].attempts; }
  size_t count_new(const Trial& trial) const;
  void add(const Trial& trial, size_t test);
  size_t edges() const { return covered_; }

  CoverageReport report() const;
  std::vector<PathNode> tree() const;

private:
  struct EdgeRecord {
    bool is_covered = false;
    uint8_t attempts = 0;
  };
  struct BlockRecord {
    uint16_t size = 0;
    uint32_t tests = 0;
  };
  struct Node {
    std::vector<Edge> route;
    std::vector<size_t> children, tests;
  };
  class Counts;

  void add_route(std::span<const Edge> route, size_t test);
  void list_code(const Module& module, const Counts& counts, CoverageReport& report) const;
  std::string describe(uint64_t pc) const;

  const Engine& engine_;
  const CodeMap& code_;
  std::unordered_map<uint64_t, EdgeRecord> edges_;
  size_t covered_ = 0;
  std::map<uint64_t, BlockRecord> blocks_;
  std::vector<Node> nodes_;
};

} // namespace clew
