// Spilling, checkpoints and clusters are one mechanism. A waiting state leaves memory as its route, which is
// the forks that led to it, and comes back when a worker runs that route again.
#pragma once

#include "search/limits.h"

#include <array>
#include <functional>
#include <string>
#include <vector>

namespace clew {

/// Something that an analysis has found. It is stored no later than the end of the path that showed it.
struct Note {
  /// The kind of those that count paths. Any other may be heard twice.
  static constexpr std::string_view counts = "counts";

  std::string kind;
  std::string body;
  bool is_shared = true; ///< whether the other workers of a cluster are told
};
using Notes = std::vector<Note>;

/// Routes, packed as a `RouteTree`. Each has a ticket.
struct Bundle {
  static constexpr size_t capacity = 4096;
  static uint64_t ticket(uint64_t id, size_t index) { return id * capacity + index; }

  uint64_t id = 0;
  std::vector<bool> is_open; ///< for each route, whether it is meant
  std::string routes;
};

/// Those of a search's figures that add up over its runs, in the order in which they are stored.
inline constexpr std::array lasting_counts = {
    &SearchStats::paths,          &SearchStats::instructions, &SearchStats::compiled_instructions,
    &SearchStats::solver_queries, &SearchStats::sat_calls,    &SearchStats::repeated};

/// What a worker has done since its last one. It takes effect as a whole.
struct Update {
  std::vector<Bundle> held;       ///< new routes, whose states it keeps
  std::vector<Bundle> stored;     ///< new routes, whose states it has let go
  std::vector<uint64_t> closed;   ///< tickets that are done with: what is left of them is among the new
  std::vector<uint64_t> returned; ///< tickets that it was lent, and has not used
  Notes notes;
  SearchStats done;
  size_t room = 0;          ///< for so many routes
  bool is_idle = false;     ///< whether it has nothing else to do, and so may be kept waiting for them
  bool ends_search = false; ///< whatever routes are open
};

struct Reply {
  enum class Demand : uint8_t { None, Some, All };
  std::vector<Bundle> lent;
  Demand demand = Demand::None; ///< for its states to be stored, since others need work
  bool has_more = false;        ///< to lend
  bool is_over = false;
};

class Journal;

/// Where the searches of one command keep their routes and notes.
class Depot {
public:
  virtual ~Depot() = default;

  struct Opening {
    bool has_begun = false; ///< whether its routes stand for all that is left of the search
    bool leads = true;      ///< whether this process is the one that also tries other ways to the answer
  };
  /// A note `is_known` if it has been kept before. Otherwise the listener says whether to keep it.
  using Listener = std::function<bool(const Note& note, bool is_known)>;
  /// Turns to that search. The listener hears its notes so far now, and those of other processes during
  /// `exchange`.
  virtual Opening open(const std::string& search, Listener listener) = 0;
  /// By one thread at a time. Throws `UserError`.
  virtual Reply exchange(Update update) = 0;

  /// Whether it must always be able to do without the states in memory.
  virtual bool follows_all() const = 0;
  /// An id for a bundle. Any thread may call this and what follows.
  virtual uint64_t new_bundle() = 0;
  /// The open search's figures, but for those of this process's workers.
  virtual SearchStats others() const = 0;
  /// That the command had run before this process began.
  virtual double earlier_seconds() const = 0;
  /// Null unless that is on this machine.
  virtual Journal* journal() { return nullptr; }
};

} // namespace clew
