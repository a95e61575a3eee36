#pragma once

#include "analysis/explore/coverage_log.h"
#include "analysis/plugins/host.h"

#include <set>
#include <unordered_set>

namespace clew {

/// The tests and bugs of one exploration. Nothing counts until it has been run. Thread-safe.
class Campaign {
public:
  Campaign(Engine& shared, const ExploreOptions& options)
      : engine(shared), wanted(options), code(*shared.platform), plugins(options.selection, shared.stop),
        coverage_(shared, code) {}

  struct Candidate {
    Launch launch;             ///< concrete
    uint64_t instructions = 0; ///< that it may run
    std::optional<Claim> claim;
    std::vector<uint64_t> edges; ///< that it is meant to cover
    bool is_kept = false;        ///< even if it covers nothing new
    bool is_seed = false;
    bool is_exact = false; ///< whether its bug must have just this input
  };
  /// Keeps it as a test if it covers something new, and reports its bug if that is new.
  Trial try_input(const Candidate& candidate);
  /// A bug whose input does not show it. It is reported at the end, unless another input has shown it by
  /// then.
  void add_candidate(Bug bug);
  /// Keeps a test without running it.
  void add_test(Launch launch);

  bool is_settled(uint64_t edge) const;
  size_t edges() const;
  /// Whether it is worth making an input for a bug of that kind at that instruction.
  bool is_open(BugKind kind, uint64_t pc);
  void close(BugKind kind, uint64_t pc);

  /// Not while machines are running.
  Exploration finish();

  Engine& engine;
  const ExploreOptions& wanted;
  CodeMap code;
  PluginHost plugins;

private:
  bool keep_test(Test test);
  Bug shortened(Bug bug, uint64_t instructions);
  void keep_bug(Bug bug);

  /// Some of the settled edges, which every block asks about.
  mutable std::vector<std::atomic<uint64_t>> settled_ = std::vector<std::atomic<uint64_t>>(1 << 14);
  mutable std::mutex mutex_;
  CoverageLog coverage_;
  Exploration result_;
  size_t test_count_ = 0;
  std::unordered_set<size_t> inputs_; ///< hashes of the tests
  std::map<std::pair<BugKind, uint64_t>, unsigned> attempts_;
  std::set<std::pair<BugKind, std::string>> sites_;
  std::map<std::pair<BugKind, std::string>, Bug> candidates_;
};

} // namespace clew
