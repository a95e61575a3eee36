// Reduced ordered binary decision diagrams with complement edges. Nothing is freed before the manager is.
#pragma once

#include "base/stop.h"

#include <cstddef>
#include <exception>
#include <span>
#include <vector>

namespace clew::net {

/// A node's index, doubled; the low bit negates.
enum class Bdd : uint32_t { Empty = 0, All = 1 };

constexpr Bdd operator~(Bdd set) { return Bdd{static_cast<uint32_t>(set) ^ 1}; }
constexpr bool is_constant(Bdd set) { return set <= Bdd::All; }

/// Thrown when the stop flag is raised or the nodes outgrow their memory.
struct Stopped : std::exception {
  explicit Stopped(StopCause why) : cause(why) {}
  StopCause cause;
};

class Bdds {
public:
  static constexpr uint32_t no_variable = ~uint32_t{0};

  Bdds(const StopFlag& stop, uint64_t most_bytes);
  Bdds(const Bdds&) = delete;
  Bdds& operator=(const Bdds&) = delete;
  ~Bdds();

  /// Variables with smaller numbers are nearer the root. A constant's is `no_variable`.
  uint32_t top(Bdd set) const { return node(set).variable; }
  Bdd low(Bdd set) const { return Bdd{raw(node(set).low) ^ (raw(set) & 1)}; }
  Bdd high(Bdd set) const { return Bdd{raw(node(set).high) ^ (raw(set) & 1)}; }

  void prefetch(Bdd set) const { __builtin_prefetch(&node(set)); }

  /// `variable` lies above both sides.
  Bdd make(uint32_t variable, Bdd low, Bdd high);
  /// `rest`, where the variables have the values of the low bits of `bits`. They rise, and lie above `rest`.
  Bdd chain(std::span<const uint32_t> variables, unsigned __int128 bits, Bdd rest);
  Bdd both(Bdd a, Bdd b);
  Bdd either(Bdd a, Bdd b) { return ~both(~a, ~b); }
  Bdd without(Bdd a, Bdd b) { return both(a, ~b); }
  Bdd choose(Bdd test, Bdd then, Bdd otherwise);
  Bdd differ(Bdd a, Bdd b) { return choose(a, ~b, b); }
  /// Whether `both` would not be empty. Makes no node.
  bool meet(Bdd a, Bdd b);

  /// `set` with any value for each variable that is not marked.
  Bdd project(Bdd set, const std::vector<bool>& kept);
  /// `set` with any value for the variables from `first` on. `done` holds earlier results for the same
  /// `first`.
  Bdd cut(Bdd set, uint32_t first, std::vector<Bdd>& done);
  /// Marks the variables that `set` depends on.
  void mark_support(Bdd set, std::vector<bool>& variables) const;
  /// Whether the set is that of a very large table, which it is better not to copy.
  bool is_huge(Bdd set);
  bool holds(Bdd set, const std::vector<bool>& assignment) const;

  size_t size() const { return size_; }
  void poll() const {
    if (stop_.raised()) throw Stopped(stop_.cause());
  }

private:
  /// A node is found through the younger of its children: it comes straight after that one, or is its
  /// `parent`. Only the rest are in the hash table. Long chains, of which tables consist, then cost no cache
  /// misses.
  struct Node {
    uint32_t variable;
    Bdd low, high; ///< `low` is never negated
    uint32_t parent;
  };
  struct Memo {
    Bdd a, b, result;
  };
  struct Entry {
    uint32_t hash, index;
  };

  static uint32_t raw(Bdd set) { return static_cast<uint32_t>(set); }
  const Node& node(Bdd set) const { return nodes_[raw(set) >> 1]; }
  uint32_t add(uint32_t variable, Bdd low, Bdd high);
  uint32_t find_or_add(uint32_t variable, Bdd low, Bdd high);
  Memo& memo(Bdd a, Bdd b);

  const StopFlag& stop_;
  uint64_t most_bytes_;
  Node* nodes_;
  uint32_t size_ = 1, capacity_;
  std::vector<Entry> table_;
  size_t table_load_ = 0;
  std::vector<Memo> memos_;
  size_t misses_ = 0;
  std::vector<Bdd> huge_;
};

} // namespace clew::net
