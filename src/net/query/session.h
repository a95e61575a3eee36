// What all queries share: where a flow's packets enter, whether they have arrived, and how they are shown.
#pragma once

#include "net/engine/graph.h"
#include "net/engine/survey.h"
#include "net/query/queries.h"

namespace clew::net {

constexpr std::string_view loop_reason = "it has come here before with the same header";

/// The ports and boxes that a pattern names.
struct Places {
  /// An empty pattern is everything. With `may_be_none`, so is no error when nothing matches.
  Places(const Network& network, const std::string& pattern, bool may_be_none = false);
  /// Whether the packets leave by one of the ports, or are delivered to one of the boxes.
  bool takes(const State& end, BoxId box) const {
    return end.status == State::Status::Ended &&
           (end.fate == Fate::Left ? ports[end.port] : end.fate == Fate::Delivered && boxes[box]);
  }
  std::vector<bool> ports, boxes;
  std::vector<PortId> listed;
};

/// One packet, to be followed with no symbols: the index of its layout, and its values.
struct Specimen {
  size_t layout = 0;
  Assignment values;
};

class Session {
public:
  Session(Space& space, const Network& network, const std::vector<Flow>& flows, Mode mode, Notes& notes);

  /// The packets of a flow as they enter. `before` is how the previous flow ended.
  States enter(size_t flow, const State* before = nullptr);
  /// The packets in `store` that satisfy `arrives`.
  Bdd arriving(size_t flow, StoreId store);
  Graph graph(const State& entry, bool is_for_loops = false);
  /// Notes a fault or a cut.
  void note(const State& end, BoxId box);
  /// As a `Graph::Visitor`, for the same.
  void note(const Graph::Arrival& at, const Graph::Edge& edge, Bdd packets);

  /// The top frames, by the names that a user knows them by.
  std::vector<std::pair<std::string, Slot>> visible(StoreId store) const;
  Packet packet(StoreId store, const Assignment& values) const;
  /// The fields of `store` that differ from those of `since`.
  Formulas changes(StoreId store, StoreId since);
  /// Adds to `text` the packets of an entry's layout that are in `set`.
  void describe(SetText& text, Bdd set, StoreId entry);
  /// `set` with any value for the symbols that nothing in the store depends on.
  Bdd forget_overwritten(Bdd set, StoreId store);

  Space& space;
  const Network& network;
  const std::vector<Flow>& flows;
  Survey survey;
  Interpreter interpreter;
  Notes& notes;

private:
  /// Saves the fields that conditions read under the prefix.
  void save_history(Slots& slots, const std::string& prefix) const;
  Bdd satisfying(const Expr& condition, StoreId store);

  std::vector<Field> history_;
  Code prepare_, mirror_;
  std::map<std::pair<size_t, StoreId>, Bdd> arriving_;
};

void add_once(std::vector<std::string>& list, std::string item);

/// Runs `work`, and notes it as a gap if a limit stops it.
void within(const Limits& limits, Notes& notes, const std::function<void(Space&)>& work);

/// The paths of the flows from `start`: of `specimen`, or else of all packets.
void walk(Session& session, const std::vector<PortId>& starts, const Specimen* specimen, bool only_arriving,
          size_t most_paths, std::vector<Path>& paths);

/// Of so many kinds of packet, an example is the one with the fewest odd fields: a plain SYN rather than one
/// with FIN too.
constexpr size_t example_candidates = 64;

/// Counts the fields of the packet in a store that values make other than usual.
class Oddity {
public:
  Oddity(Session& session, StoreId store);
  size_t operator()(const Assignment& values) const;

private:
  Session& session_;
  StoreId store_;
  Packet usual_;
};

} // namespace clew::net
