#pragma once

#include "analysis/explore/coverage_log.h"
#include "analysis/explore/short_trials.h"
#include "analysis/plugins/host.h"
#include "search/store/depot.h"

#include <set>
#include <unordered_set>

namespace clew {

/// The tests and bugs of one exploration. Nothing counts until it has been run. Thread-safe.
class Campaign {
public:
  Campaign(Engine& shared, const ExploreOptions& options)
      : engine(shared), wanted(options), code(*shared.platform), plugins(options.selection, shared.stop),
        short_trials_(shared, code, options.checks), coverage_(shared, code) {}

  struct Candidate {
    Launch launch;             ///< concrete
    uint64_t instructions = 0; ///< that it may run
    std::optional<Claim> claim;
    std::vector<uint64_t> edges; ///< that it is meant to cover
    bool is_kept = false;        ///< even if it covers nothing new
    bool is_seed = false;
    bool is_exact = false;   ///< whether its bug must have just this input
    bool is_watched = false; ///< whether it is no repetition of a path, so that plugins are to see it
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

  /// As those of `Analysis`, for the notes "test" and "bug".
  void take_notes(Notes& notes);
  bool on_note(const Note& note, bool is_known, const Launch& symbolic);

  /// Not while machines are running.
  Exploration finish();

  Engine& engine;
  const ExploreOptions& wanted;
  CodeMap code;
  PluginHost plugins;

private:
  Trial trial_of(const Candidate& candidate);
  bool keep_test(Test test);
  bool keep_run(const Candidate& run, const Trial& trial, bool has_new_bug, double seconds);
  void note_test(const Candidate& run);
  void note_bug(const Bug& bug, uint64_t instructions);
  void keep_bug(Bug bug);

  ShortTrials short_trials_;
  /// Some of the settled edges, which every block asks about.
  mutable std::vector<std::atomic<uint64_t>> settled_ = std::vector<std::atomic<uint64_t>>(1 << 14);
  mutable std::mutex mutex_;
  CoverageLog coverage_;
  Exploration result_;
  size_t test_count_ = 0;
  uint64_t test_bytes_ = 0; ///< of the tests that were not run
  Notes notes_;
  std::unordered_set<size_t> inputs_; ///< hashes of the tests
  std::map<std::pair<BugKind, uint64_t>, unsigned> attempts_;
  std::set<std::pair<BugKind, std::string>> sites_;
  std::map<std::pair<BugKind, std::string>, Bug> candidates_;
};

} // namespace clew
