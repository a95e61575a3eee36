#include "analysis/stability/alignment.h"

#include <algorithm>
#include <unordered_set>

namespace clew::tracing {
namespace {

constexpr uint32_t nowhere = ~uint32_t{0};

/// Of the instructions that jump, with each call as one step, and one exit for all functions.
class PostDominators {
public:
  explicit PostDominators(const EdgeTable& edges)
      : edges_(edges), exit_(edges.source_count()), successors_(exit_ + 1), predecessors_(exit_ + 1),
        recent_(exit_ + 1, {nowhere, nowhere}) {}

  void add(std::span<const uint32_t> flow);
  /// The nearest one of each instruction, by Cooper, Harvey and Kennedy's iteration.
  std::vector<uint32_t> solve() const;

private:
  void link(uint32_t from, uint32_t to) {
    if (from == nowhere || recent_[from][0] == to || recent_[from][1] == to) return;
    recent_[from] = {to, recent_[from][0]};
    if (!links_.insert(uint64_t{from} << 32 | to).second) return;
    successors_[from].push_back(to);
    predecessors_[to].push_back(from);
  }
  std::vector<uint32_t> post_order() const;

  const EdgeTable& edges_;
  uint32_t exit_;
  std::vector<std::vector<uint32_t>> successors_, predecessors_;
  std::vector<std::array<uint32_t, 2>> recent_;
  std::unordered_set<uint64_t> links_;
};

void PostDominators::add(std::span<const uint32_t> flow) {
  CallDepth calls;
  std::vector<uint32_t> last{nowhere}; // in each frame
  for (const uint32_t number : flow) {
    const Edge& edge = edges_[number];
    link(std::exchange(last.back(), edge.source), edge.source);
    calls.pass(edge);
    if (calls.depth() == last.size()) last.push_back(nowhere);
    for (; last.size() > calls.depth() + 1; last.pop_back()) link(last.back(), exit_);
  }
  for (const uint32_t open : last) link(open, exit_);
}

std::vector<uint32_t> PostDominators::post_order() const {
  std::vector<uint32_t> order;
  std::vector<bool> is_seen(exit_ + 1);
  for (std::vector<std::pair<uint32_t, size_t>> path{{exit_, 0}}; !path.empty();) {
    const uint32_t node = path.back().first;
    if (path.back().second == predecessors_[node].size()) {
      order.push_back(node);
      path.pop_back();
    } else if (const uint32_t next = predecessors_[node][path.back().second++]; !is_seen[next]) {
      is_seen[next] = true;
      path.emplace_back(next, 0);
    }
  }
  return order;
}

std::vector<uint32_t> PostDominators::solve() const {
  const std::vector<uint32_t> order = post_order();
  std::vector<uint32_t> rank(exit_ + 1), nearest(exit_ + 1, nowhere);
  for (uint32_t i = 0; i < order.size(); ++i) rank[order[i]] = i;
  nearest[exit_] = exit_;
  const auto common = [&](uint32_t a, uint32_t b) {
    while (a != b) rank[a] < rank[b] ? a = nearest[a] : b = nearest[b];
    return a;
  };
  for (bool has_changed = true; std::exchange(has_changed, false);)
    for (size_t i = order.size() - 1; i-- > 0;) {
      uint32_t found = nowhere;
      for (const uint32_t next : successors_[order[i]])
        if (nearest[next] != nowhere) found = found == nowhere ? next : common(found, next);
      if (std::exchange(nearest[order[i]], found) != found) has_changed = true;
    }
  return nearest;
}

struct Cursor {
  const EdgeTable& edges;
  std::span<const uint32_t> flow;
  size_t at = 0;
  CallDepth calls;

  bool is_over() const { return at == flow.size(); }
  uint32_t source() const { return is_over() ? nowhere : edges[flow[at]].source; }
  void step() { calls.pass(edges[flow[at++]]); }
  bool is_at(uint32_t wanted, size_t depth) const { return calls.depth() == depth && source() == wanted; }
  /// Goes on to either instruction at that depth, or else out of that frame.
  void seek(size_t depth, uint32_t one = nowhere, uint32_t other = nowhere) {
    while (!is_over() && calls.depth() >= depth && !is_at(one, depth) && !is_at(other, depth)) step();
  }
};

/// Leaves frames until the two stand at one instruction.
void regain_step(Cursor& first, Cursor& second) {
  while (!first.is_over() && !second.is_over() && !second.is_at(first.source(), first.calls.depth())) {
    const size_t depth = std::max(first.calls.depth(), second.calls.depth());
    first.seek(depth), second.seek(depth);
  }
}

} // namespace

const Edge* CallDepth::unwind(uint64_t address) {
  // A text trace does not say how long an instruction is.
  constexpr uint64_t longest_call = 15;
  constexpr size_t furthest = 256;
  for (size_t i = calls_.size(); i-- > 0 && calls_.size() - i <= furthest;)
    if (const Edge* call = calls_[i]; address - call->from - 1 < longest_call) return calls_.resize(i), call;
  return nullptr;
}

void align(const EdgeTable& edges, std::span<const uint32_t> first, std::span<const uint32_t> second,
           const std::function<void(const Parting&)>& visit) {
  if (std::ranges::equal(first, second)) return;
  PostDominators graph(edges);
  graph.add(first), graph.add(second);
  const std::vector<uint32_t> meeting = graph.solve();
  for (Cursor a{edges, first}, b{edges, second}; !a.is_over() && !b.is_over();) {
    if (first[a.at] == second[b.at]) {
      a.step(), b.step();
      continue;
    }
    Parting parting{{a.at, b.at}};
    // Otherwise a signal has come, or one of them has died.
    const uint32_t branch = a.source();
    const bool is_branch = branch == b.source();
    if (is_branch) {
      const size_t depth = a.calls.depth();
      for (Cursor* side : {&a, &b}) side->step(), side->seek(depth, meeting[branch], branch);
      if (!a.is_at(branch, depth) || !b.is_at(branch, depth))
        for (Cursor* side : {&a, &b}) side->seek(depth, meeting[branch]);
    }
    regain_step(a, b);
    parting.end = {a.at, b.at};
    visit(parting);
  }
}

} // namespace clew::tracing
