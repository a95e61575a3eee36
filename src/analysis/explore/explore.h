#pragma once

#include "analysis/options.h"
#include "analysis/select/selection.h"
#include "formats/coverage.h"
#include "formats/ktest.h"

namespace clew {

enum class BugKind : uint8_t {
  OutOfBounds,
  UseAfterFree,
  DoubleFree,
  InvalidFree,
  NullDereference,
  DivisionByZero,
  Assertion,
  Abort,
  IllegalInstruction,
  ControlledJump,
  FormatString,
  StackOverflow,
  Crash,
  Leak,
  UninitializedRead,
  SignedOverflow,
  ReportedError,
  KernelOops,
  KernelBug,
  KernelPanic,
};
/// Such as "out-of-bounds".
std::string_view bug_name(BugKind kind);

/// Those that run only on request.
struct Checks {
  bool leaks = false;
  bool uninitialized = false;
  bool float_division = false;
};

/// What only a search can tell, since one run does not show what the input controls or which variable an
/// address was meant for. A replay then checks that the instruction does as claimed.
struct Claim {
  uint64_t pc = 0;
  uint64_t address = 0;     ///< that is accessed or jumped to
  uint64_t object = 0;      ///< the start of what was meant
  bool is_on_stack = false; ///< whether those two count from the stack pointer
  bool operator==(const Claim&) const = default;
};

/// The text in it is safe to print, but for `file`.
struct StackFrame {
  uint64_t address = 0; ///< as the user reads it
  std::string place;    ///< all of this in a few words
  std::string module, function, file;
  unsigned line = 0;
  bool is_in_program = false;
};
using Backtrace = std::vector<StackFrame>;

struct Bug {
  BugKind kind = BugKind::Crash;
  std::string description;    ///< safe to print
  Backtrace backtrace;        ///< innermost first
  Backtrace allocated, freed; ///< of the heap block
  Launch launch;              ///< concrete
  std::optional<Claim> claim;
  double seconds = 0;
  std::string folder, command, replay; ///< where it was saved, and how to run it for real and in the sandbox
  Provenance provenance;

  /// Whether its input does not show it without what was injected.
  bool is_candidate() const { return !provenance.injected.empty(); }
  /// The innermost frame of the program's own code, or else the innermost.
  const StackFrame& site() const;
};

struct Test {
  size_t number = 0;             ///< from 1
  Launch launch;                 ///< concrete
  std::optional<Outcome> ending; ///< unless it was not run again
  size_t new_edges = 0;
  size_t edges = 0; ///< that all tests so far cover
  double seconds = 0;
  bool is_seed = false;
};

/// A stretch that some tests run alike. The first in a list is the root.
struct PathNode {
  std::string branch; ///< the place at which it parts from its siblings
  std::string target; ///< where it goes there
  std::vector<size_t> children;
  std::vector<size_t> tests; ///< the numbers of those that end in it
};

/// From `least` to `most` of the `most` arguments from index `first` on are passed.
struct ArgumentRange {
  size_t first = 0, least = 0, most = 0;
};

struct ExploreOptions {
  Checks checks;
  bool all_paths = false;  ///< a test for every path, and not only for those that cover something new
  bool keeps_tests = true; ///< otherwise they only measure coverage
  bool stops_at_bug = false;
  std::vector<ArgumentRange> argument_ranges;
  std::vector<std::string> end_places;
  std::vector<std::string> seeds; ///< files and folders
  bool only_seeds = false;        ///< they are run and checked, and there is no search
  std::string sync_folder;        ///< of AFL++
  /// Told of each at once, by any thread but by one at a time.
  std::function<void(const Test&)> on_test;
  std::function<void(Bug&)> on_bug;
  Selection selection;
};

struct Exploration {
  std::string program;
  std::vector<Bug> bugs;
  std::vector<Test> tests;
  size_t unlisted_tests = 0;        ///< further ones that cover nothing new, which only `on_test` was told of
  std::vector<std::string> reasons; ///< why it is incomplete
  std::vector<std::string> assumptions;
  CoverageReport coverage; ///< of the tests
  std::vector<PathNode> tree;
  SearchStats stats;
  std::vector<SearchStats> timeline; ///< samples, of a search that took a while
  std::string folder;                ///< where it was saved
  PluginResults plugins;

  bool is_complete() const { return reasons.empty(); }
};

/// A program or library that has this function is entered there, with standard input as its data.
inline constexpr std::string_view fuzz_target = "LLVMFuzzerTestOneInput";

/// Walks the program's paths, makes tests, and checks each step for bugs. If `launch` has no symbolic input,
/// standard input becomes one. Throws `UserError`.
Exploration explore(Launch launch, const ExploreOptions& wanted, const EngineOptions& options,
                    StopFlag& stop);

/// The same for one concrete input. `output` gets what the program prints. The selection is as for `replay`.
Exploration examine(const Launch& launch, const Checks& checks, const std::optional<Claim>& claim,
                    const EngineOptions& options, StopFlag& stop, std::string* output = nullptr,
                    const Selection& selection = {});

/// All the generated inputs of a concrete launch, under the names that KLEE gives them.
KTest ktest_of(const Launch& launch);
/// Only those that a harness has asked for.
std::vector<KTest::Object> harness_objects(const Launch& launch);

} // namespace clew
