#include "net/sets/bdd.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <sys/mman.h>

namespace clew::net {
namespace {

constexpr uint32_t first_capacity = 1 << 16;
constexpr size_t most_memos = 1 << 20, huge_nodes = 10'000;

uint32_t hash_of(uint64_t a, uint64_t b) { return ((a << 32 | b) * 0x9e3779b97f4a7c15) >> 32; }

/// The nodes are mapped, so that growing copies nothing and only touched pages count.
void* checked(void* pages) {
  if (pages == MAP_FAILED) throw Stopped(StopCause::Memory);
  return pages;
}

/// Until `visit` returns false.
template <class Visit>
void visit_nodes(const Bdds& bdds, Bdd set, Visit visit) {
  boost::unordered_flat_set<Bdd> seen;
  for (std::vector<Bdd> work{set}; !work.empty();) {
    const Bdd part = std::min(work.back(), ~work.back());
    work.pop_back();
    if (is_constant(part) || !seen.insert(part).second) continue;
    if (!visit(part)) return;
    work.insert(work.end(), {bdds.low(part), bdds.high(part)});
  }
}

} // namespace

Bdds::Bdds(const StopFlag& stop, uint64_t most_bytes)
    : stop_(stop), most_bytes_(most_bytes),
      nodes_(static_cast<Node*>(checked(mmap(nullptr, first_capacity * sizeof(Node), PROT_READ | PROT_WRITE,
                                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)))),
      capacity_(first_capacity), table_(1 << 12), memos_(1 << 14) {
  nodes_[0] = {no_variable};
}

Bdds::~Bdds() { munmap(nodes_, capacity_ * sizeof(Node)); }

uint32_t Bdds::add(uint32_t variable, Bdd low, Bdd high) {
  if (size_ % first_capacity == 0) {
    poll();
    if (size_ >> 30 != 0 || size_ * sizeof(Node) + 3 * table_.size() * sizeof(Entry) > most_bytes_)
      throw Stopped(StopCause::Memory);
    if (size_ == capacity_) {
      const size_t bytes = capacity_ * sizeof(Node);
      nodes_ = static_cast<Node*>(checked(mremap(nodes_, bytes, 2 * bytes, MREMAP_MAYMOVE)));
      madvise(nodes_, 2 * bytes, MADV_HUGEPAGE);
      capacity_ *= 2;
    }
  }
  nodes_[size_] = {variable, low, high, 0};
  return size_++;
}

uint32_t Bdds::find_or_add(uint32_t variable, Bdd low, Bdd high) {
  const auto is_it = [&](uint32_t index) {
    return nodes_[index].variable == variable && nodes_[index].low == low && nodes_[index].high == high;
  };
  const uint32_t child = std::max(raw(low), raw(high)) >> 1;
  if (child + 1 == size_) return add(variable, low, high);
  if (is_it(child + 1)) return child + 1;
  if (nodes_[child].parent == 0) {
    const uint32_t index = add(variable, low, high);
    return nodes_[child].parent = index;
  }
  if (is_it(nodes_[child].parent)) return nodes_[child].parent;
  const uint32_t hash = hash_of(raw(low) + variable * 0x61c88647U, raw(high));
  size_t at = hash & (table_.size() - 1);
  for (; table_[at].index != 0; at = (at + 1) & (table_.size() - 1))
    if (table_[at].hash == hash && is_it(table_[at].index)) return table_[at].index;
  const uint32_t index = add(variable, low, high);
  table_[at] = {hash, index};
  if (++table_load_ * 3 > table_.size() * 2) {
    std::vector<Entry> larger(table_.size() * 2);
    for (const Entry entry : table_) {
      if (entry.index == 0) continue;
      for (at = entry.hash & (larger.size() - 1); larger[at].index != 0;) at = (at + 1) & (larger.size() - 1);
      larger[at] = entry;
    }
    table_ = std::move(larger);
  }
  return index;
}

Bdd Bdds::make(uint32_t variable, Bdd low, Bdd high) {
  if (low == high) return low;
  const uint32_t negated = raw(low) & 1;
  return Bdd{find_or_add(variable, Bdd{raw(low) ^ negated}, Bdd{raw(high) ^ negated}) << 1 | negated};
}

Bdd Bdds::chain(std::span<const uint32_t> variables, unsigned __int128 bits, Bdd rest) {
  size_t left = variables.size();
  const auto link = [&] {
    const bool is_one = (bits & 1) != 0;
    bits >>= 1;
    return is_one ? make(variables[--left], Bdd::Empty, rest) : make(variables[--left], rest, Bdd::Empty);
  };
  const uint32_t known = size_;
  while (left > 0 && (size_ == known || (size_ - 1) % first_capacity + left >= first_capacity)) rest = link();
  // Above a new node all are new, so none is looked up. No branch depends on the bits, which are random.
  for (uint32_t below = raw(rest); left > 0; bits >>= 1) {
    const uint32_t if_one = -static_cast<uint32_t>(bits & 1), lower = below & ~if_one, negated = lower & 1;
    nodes_[size_] = {variables[--left], Bdd{lower ^ negated}, Bdd{(below & if_one) ^ negated}, 0};
    rest = Bdd{below = size_++ << 1 | negated};
  }
  return rest;
}

Bdds::Memo& Bdds::memo(Bdd a, Bdd b) { return memos_[hash_of(raw(a), raw(b)) & (memos_.size() - 1)]; }

Bdd Bdds::both(Bdd a, Bdd b) {
  if (a > b) std::swap(a, b);
  if (a == Bdd::Empty || a == ~b) return Bdd::Empty;
  if (a == Bdd::All || a == b) return b;
  if (const Memo& known = memo(a, b); known.a == a && known.b == b) return known.result;
  if (++misses_ > 8 * memos_.size()) {
    poll();
    misses_ = 0;
    if (memos_.size() < most_memos) memos_.assign(memos_.size() * 4, {});
  }
  const uint32_t variable = std::min(top(a), top(b));
  const bool splits_a = top(a) == variable, splits_b = top(b) == variable;
  const Bdd lower = both(splits_a ? low(a) : a, splits_b ? low(b) : b);
  const Bdd upper = both(splits_a ? high(a) : a, splits_b ? high(b) : b);
  const Bdd result = splits_a && lower == low(a) && upper == high(a)   ? a
                     : splits_b && lower == low(b) && upper == high(b) ? b
                                                                       : make(variable, lower, upper);
  memo(a, b) = {a, b, result};
  return result;
}

bool Bdds::meet(Bdd a, Bdd b) {
  if (a > b) std::swap(a, b);
  if (a == Bdd::Empty || a == ~b) return false;
  if (a == Bdd::All || a == b) return true;
  if (const Memo& known = memo(a, b); known.a == a && known.b == b) return known.result != Bdd::Empty;
  const uint32_t variable = std::min(top(a), top(b));
  const bool splits_a = top(a) == variable, splits_b = top(b) == variable;
  if (meet(splits_a ? low(a) : a, splits_b ? low(b) : b) ||
      meet(splits_a ? high(a) : a, splits_b ? high(b) : b))
    return true;
  memo(a, b) = {a, b, Bdd::Empty};
  return false;
}

Bdd Bdds::choose(Bdd test, Bdd then, Bdd otherwise) {
  if (is_constant(test)) return test == Bdd::All ? then : otherwise;
  const Node& root = node(test);
  if (root.high == Bdd::All && root.low == Bdd::Empty && root.variable < std::min(top(then), top(otherwise)))
    return (raw(test) & 1) != 0 ? make(root.variable, then, otherwise) : make(root.variable, otherwise, then);
  return then == otherwise ? then : either(both(test, then), both(~test, otherwise));
}

Bdd Bdds::project(Bdd set, const std::vector<bool>& kept) {
  // Below the last variable that goes, nothing changes.
  const size_t end = kept.rend() - std::find(kept.rbegin(), kept.rend(), false);
  boost::unordered_flat_map<Bdd, Bdd> done;
  const auto visit = [&](const auto& self, Bdd part) -> Bdd {
    if (top(part) >= end) return part;
    if (const auto found = done.find(part); found != done.end()) return found->second;
    const Bdd lower = self(self, low(part)), upper = self(self, high(part));
    const Bdd result = kept[top(part)] ? make(top(part), lower, upper) : either(lower, upper);
    return done[part] = result;
  };
  return visit(visit, set);
}

Bdd Bdds::cut(Bdd set, uint32_t first, std::vector<Bdd>& done) {
  if (top(set) >= first) return set == Bdd::Empty ? set : Bdd::All;
  if (done.size() <= raw(set)) done.resize(2 * size_);
  if (done[raw(set)] != Bdd::Empty) return done[raw(set)];
  const Bdd lower = cut(low(set), first, done), upper = cut(high(set), first, done);
  const Bdd result = lower == low(set) && upper == high(set) ? set : make(top(set), lower, upper);
  return done[raw(set)] = result;
}

void Bdds::mark_support(Bdd set, std::vector<bool>& variables) const {
  if (is_constant(set)) return;
  variables[top(set)] = true;
  if (is_constant(low(set)) && is_constant(high(set))) return;
  visit_nodes(*this, set, [&](Bdd part) { return variables[top(part)] = true; });
}

bool Bdds::is_huge(Bdd set) {
  if (size_ < 100 * huge_nodes) return false;
  if (std::ranges::find(huge_, set) != huge_.end()) return true;
  size_t count = 0;
  visit_nodes(*this, set, [&](Bdd) { return ++count < huge_nodes; });
  if (count == huge_nodes) huge_.push_back(set);
  return count == huge_nodes;
}

bool Bdds::holds(Bdd set, const std::vector<bool>& assignment) const {
  while (!is_constant(set)) set = assignment[top(set)] ? high(set) : low(set);
  return set == Bdd::All;
}

} // namespace clew::net
