// Which packets two networks could treat differently, from all ports at once.
#pragma once

#include "net/engine/graph.h"

namespace clew::net {

/// Compares what each device does in the two graphs, and follows the differences back to where packets enter.
/// Outside the sets that it gives, a packet takes the same ports with the same headers in both.
class Divergence {
public:
  /// `before` has just been spread from all the ports that will be asked about.
  Divergence(Graph& before, Graph& after);

  /// For packets that come to a port of `before`, and to the one of that name, in the two stores.
  Bdd from(PortId port, StoreId old_store, StoreId new_store);

private:
  using Id = Graph::Id;

  std::optional<StoreId> adopted(StoreId store);
  bool has_same_links(PortId port) const;
  Bdd compare(Id old_node, Id new_node);
  void follow_back();

  Graph &before_, &after_;
  Bdds& bdds_;
  std::vector<std::optional<BoxId>> boxes_; ///< of `after`, for each of `before`
  std::vector<PortId> ports_;               ///< likewise
  std::unordered_map<StoreId, std::optional<StoreId>> stores_;
  std::vector<Bdd> differs_; ///< at or after each node of `before` that is its own kin
};

} // namespace clew::net
