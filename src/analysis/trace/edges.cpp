#include "analysis/trace/edges.h"

#include "base/bits.h"

#include <algorithm>

namespace clew::tracing {

size_t EdgeTable::Hash::operator()(const Ends& ends) const { return mix(ends.first, ends.second); }

uint32_t EdgeTable::number(uint64_t from, uint64_t to, Transfer kind, bool leaves_own, bool enters_own) {
  const auto [entry, is_new] = numbers_.try_emplace({from, to}, edges_.size());
  if (!is_new) return entry->second;
  Edge edge{from, to, kind, leaves_own, sources_.try_emplace(from, sources_.size()).first->second};
  const bool enters_function = kind == Transfer::Call || from == 0;
  // A string instruction jumps to itself.
  if (enters_own && (enters_function || (kind == Transfer::Branch && from != to)))
    edge.counter = counters_.try_emplace({enters_function ? 0 : from, to}, counters_.size()).first->second;
  edges_.push_back(edge);
  return entry->second;
}

uint32_t EdgeMaker::edge_between(uint32_t last, uint32_t next) {
  const TracePiece& after = code_.pieces[next];
  if (last == 0) return edges_.number(0, after.pc, Transfer::Jump, false, after.is_wanted);
  const TracePiece& before = code_.pieces[last - 1];
  if (before.end == Transfer::Onward && before.next_pc() == after.pc) return none;
  return edges_.number(before.last_pc(), after.pc, before.end, before.is_wanted,
                       after.is_wanted && !(before.end == Transfer::Call && after.is_stub));
}

void EdgeMaker::add(Strand& strand, std::span<const uint32_t> pieces) {
  recent_.resize(code_.pieces.size() + 1);
  for (const uint32_t piece : pieces) {
    std::array<Successor, 2>& known = recent_[strand.last];
    if (known[0].piece != piece && known[1].piece != piece)
      known = {Successor{piece, edge_between(strand.last, piece)}, known[0]};
    if (const uint32_t edge = known[known[0].piece != piece].edge; edge != none) strand.flow.push_back(edge);
    strand.last = piece + 1;
  }
}

void EdgeMaker::finish(Strand& strand) {
  if (strand.last != 0)
    strand.flow.push_back(
        edges_.number(code_.pieces[strand.last - 1].last_pc(), 0, Transfer::Jump, false, false));
}

void HitCounts::add(const EdgeTable& edges, std::span<const uint32_t> flow) {
  counts_.resize(edges.counter_count());
  for (const uint32_t edge : flow)
    if (const uint32_t counter = edges[edge].counter; counter != Edge::uncounted) ++counts_[counter];
}

std::vector<uint8_t> HitCounts::classes() const {
  constexpr std::array<uint64_t, 8> least = {1, 2, 3, 4, 8, 16, 32, 128};
  std::vector<uint8_t> classes;
  classes.reserve(counts_.size());
  for (const uint64_t count : counts_)
    classes.push_back(std::ranges::upper_bound(least, count) - least.begin());
  return classes;
}

} // namespace clew::tracing
