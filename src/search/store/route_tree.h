#pragma once

#include "cpu/lineage.h"

#include <boost/unordered/unordered_flat_map.hpp>
#include <string>

namespace clew {

/// Routes that share their beginnings. A route stands for the inputs that meet its conditions, so it keeps
/// its meaning where another run forks in other ways.
class RouteTree {
public:
  using Index = uint32_t;
  enum class Kind : uint8_t { Origin, Split, Offshoot, End };
  struct Node {
    Value condition;
    uint64_t number = 0; ///< as `Junction::instructions`, or what was given for an end
    Kind kind = Kind::Origin;
    bool side = false; ///< of its parent
    Index parent = 0;
    Index next = 0;               ///< on the same side; there is one only if runs have forked differently
    std::array<Index, 2> first{}; ///< on each side
  };

  /// The first node is above the origins, and index 0 otherwise means none.
  explicit RouteTree(size_t expected_routes = 0);
  const Node& operator[](Index index) const { return nodes_[index]; }

  /// No junction may be made between the calls, since they are known by their addresses.
  void add(const Lineage& lineage, uint64_t number);
  /// Relatives are next to each other.
  std::vector<Index> ends() const;

  std::string pack(std::span<const Index> ends) const;
  /// Adds those of the packed routes that are wanted. Throws `UserError`.
  void unpack(std::string_view packed, const std::vector<bool>& is_wanted, TermStore& store);

private:
  Index insert(const Node& node);

  std::vector<Node> nodes_;
  boost::unordered_flat_map<const Junction*, Index> known_;
  std::vector<const Junction*> missing_;
  mutable std::vector<Index> places_; ///< of the nodes, in what is being packed
};

} // namespace clew
