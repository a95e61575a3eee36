#pragma once

#include "analysis/stability/alignment.h"
#include "analysis/stability/stability.h"

#include <map>
#include <set>

namespace clew::tracing {

/// One call, or one whole run.
struct Recording {
  std::string name;
  std::vector<Flow> threads;
  std::vector<uint8_t> map; ///< the program's own counters, if AFL++ has instrumented it
};

/// Instructions that run one after the other.
struct Stretch {
  uint64_t first = 0, last = 0;
};

/// Which counters have been hit, and which have left the class that they had in an input's first run.
class Variation {
public:
  /// `pair` is a bit that says what kind of run it is; 0 for a first one.
  void add(std::vector<uint8_t> classes, uint8_t pair);
  bool varies(uint32_t counter) const { return varies_[counter] != 0; }
  size_t hit_count() const;
  size_t variable_count(uint8_t pairs = 0xff) const;

private:
  std::vector<uint8_t> first_, is_hit_, varies_;
};

/// What comparing runs has shown: where they part, and which of a fuzzer's counters vary.
class Tally {
public:
  enum Pair : uint8_t { FirstCalls = 1, LaterCalls = 2, Processes = 4 };
  struct Branch {
    size_t order = 0;
    uint64_t count = 0;
    uint8_t pairs = 0;             ///< which kinds have parted here
    bool counts = false;           ///< whether it is the subject's own, or decides which of its code runs
    bool is_jump = false;          ///< as opposed to where one of them was interrupted or ended
    std::set<uint32_t> counters;   ///< of what either side runs before they meet again
    std::vector<uint64_t> earlier; ///< the branches at which they had last parted, the latest first
    std::string input;
    Stretch before;
    struct Side {
      std::string run;
      std::vector<Stretch> stretches;
      uint64_t blocks = 0;
      bool is_cut = false;
    };
    std::array<Side, 2> sides;
    uint64_t rejoin = 0; ///< the first jump that both then come to; 0 if there is none
  };
  using Lister = std::function<std::vector<CodeLine>(Stretch)>;

  explicit Tally(const EdgeTable& edges) : edges_(edges) {}

  /// The first recording of an input, with which the others are compared.
  void start(std::string input, Recording first);
  /// A further call in that process is also compared with the one before it.
  void add_call(Recording call);
  void add_process(const Recording& first_call);

  const std::map<uint64_t, Branch>& branches() const { return branches_; }
  bool has_compared(uint8_t pairs) const { return (compared_ & pairs) != 0; }
  const Variation& counters() const { return of_map_.hit_count() != 0 ? of_map_ : of_edges_; }
  double figure(uint8_t pairs = 0xff) const;
  /// If the runs did not part at those branches.
  double figure_without(const std::set<uint64_t>& fixed) const;

  /// Sets the figures and the status, from what `result` has otherwise.
  void conclude(Stability& result) const;
  /// The addresses of the branches that count, in the order in which they were met.
  std::vector<uint64_t> divergent() const;
  /// All but its site and causes.
  Divergence view(uint64_t address, const Lister& list) const;

private:
  void note_variation(const Recording& recording, uint8_t pair);
  void compare(const Recording& first, const Recording& second, Pair pair);
  Branch::Side side_of(const std::string& run, std::span<const uint32_t> flow, size_t start,
                       size_t end) const;
  void note_counters(Branch& branch, std::array<std::span<const uint32_t>, 2> sides);

  const EdgeTable& edges_;
  std::string input_;
  Recording first_;
  std::optional<Recording> previous_;
  Variation of_edges_, of_map_;
  std::vector<const Branch*> last_noted_; ///< by counter
  std::map<uint64_t, Branch> branches_;
  uint8_t compared_ = 0;
};

} // namespace clew::tracing
