#include "search/store/route_tree.h"

#include "search/store/term_packing.h"

#include <ranges>

namespace clew {
namespace {

constexpr unsigned kind_count = 4;

RouteTree::Kind kind_of(const Junction& junction) {
  return junction.kind == Lineage::Kind::Origin  ? RouteTree::Kind::Origin
         : junction.kind == Lineage::Kind::Split ? RouteTree::Kind::Split
                                                 : RouteTree::Kind::Offshoot;
}

} // namespace

RouteTree::RouteTree(size_t expected_routes) : nodes_(1) {
  nodes_.reserve(3 * expected_routes);
  known_.reserve(expected_routes);
}

RouteTree::Index RouteTree::insert(const Node& node) {
  const Index first = nodes_[node.parent].first[node.side];
  for (Index at = first; at != 0 && node.kind != Kind::End; at = nodes_[at].next)
    if (const Node& known = nodes_[at];
        known.kind == node.kind && known.condition == node.condition && known.number == node.number)
      return at;
  nodes_.emplace_back(node).next = first;
  return nodes_[node.parent].first[node.side] = nodes_.size() - 1;
}

void RouteTree::add(const Lineage& lineage, uint64_t number) {
  missing_.clear();
  Index parent = 0;
  for (const Junction* at = lineage.last(); at && parent == 0; at = at->before.last()) {
    if (const auto known = known_.find(at); known != known_.end())
      parent = known->second;
    else
      missing_.push_back(at);
  }
  for (const Junction* at : missing_ | std::views::reverse) {
    parent = insert({at->condition, at->instructions, kind_of(*at), at->before.side(), parent});
    // What has one owner is not met again.
    if (at->owners > 1) known_[at] = parent;
  }
  insert({{}, number, Kind::End, lineage.side(), parent});
}

std::vector<RouteTree::Index> RouteTree::ends() const {
  std::vector<Index> found, pending = {0};
  while (!pending.empty()) {
    const Index index = pending.back();
    const Node& node = nodes_[index];
    pending.pop_back();
    if (node.kind == Kind::End) found.push_back(index);
    for (const Index other : {node.next, node.first[0], node.first[1]})
      if (other != 0) pending.push_back(other);
  }
  return found;
}

std::string RouteTree::pack(std::span<const Index> ends) const {
  TermPacker terms;
  Packer list;
  places_.resize(nodes_.size());
  std::vector<Index> listed, missing;
  for (const Index end : ends) {
    missing.clear();
    for (Index at = end; at != 0 && places_[at] == 0; at = nodes_[at].parent) missing.push_back(at);
    for (const Index at : missing | std::views::reverse) {
      const Node& node = nodes_[at];
      list.number((listed.size() - places_[node.parent]) * 2 * kind_count +
                  static_cast<uint64_t>(node.side) * kind_count + static_cast<unsigned>(node.kind));
      listed.push_back(at);
      places_[at] = listed.size();
      if (node.kind == Kind::End) continue;
      list.number(node.number);
      list.number(node.condition.is_concrete() ? node.condition.number()
                                               : 2 + terms.add(node.condition.term()));
    }
  }
  for (const Index at : listed) places_[at] = 0;
  return terms.finish() + Packer().number(listed.size()).bytes + list.bytes;
}

void RouteTree::unpack(std::string_view packed, const std::vector<bool>& is_wanted, TermStore& store) {
  Unpacker from(packed);
  const std::vector<Term> terms = unpack_terms(from, store);
  std::vector<Node> read(1 + from.count());
  std::vector<bool> is_needed(read.size());
  for (size_t place = 1, end = 0; place < read.size(); ++place) {
    Node& node = read[place];
    const uint64_t link = from.below(place * 2 * kind_count);
    node.kind = static_cast<Kind>(link % kind_count);
    node.side = link / kind_count % 2 != 0;
    node.parent = place - 1 - link / kind_count / 2;
    Unpacker::expect((node.kind == Kind::Origin) == (node.parent == 0));
    if (node.kind == Kind::End) {
      Unpacker::expect(end < is_wanted.size());
      if (!is_wanted[end++]) continue;
      for (size_t at = place; at != 0 && !is_needed[at]; at = read[at].parent) is_needed[at] = true;
    } else {
      node.number = from.number();
      const size_t condition = from.below(2 + terms.size());
      node.condition = condition < 2 ? Value::truth(condition != 0) : terms[condition - 2];
      Unpacker::expect(node.condition.width() == 1);
    }
  }
  std::vector<Index> indexes(read.size());
  for (size_t place = 1; place < read.size(); ++place) {
    if (!is_needed[place]) continue;
    read[place].parent = indexes[read[place].parent];
    indexes[place] = insert(read[place]);
  }
}

} // namespace clew
