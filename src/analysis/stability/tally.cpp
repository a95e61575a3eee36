#include "analysis/stability/tally.h"

#include <algorithm>

namespace clew::tracing {
namespace {

constexpr size_t most_lines = 12, lines_before = 5;

} // namespace

void Variation::add(std::vector<uint8_t> classes, uint8_t pair) {
  const size_t size = std::max(classes.size(), is_hit_.size());
  for (std::vector<uint8_t>* list : {&classes, &first_, &is_hit_, &varies_}) list->resize(size);
  if (pair == 0) first_ = classes;
  for (size_t i = 0; i < size; ++i) {
    is_hit_[i] |= classes[i] != 0;
    if (classes[i] != first_[i]) varies_[i] |= pair;
  }
}

size_t Variation::hit_count() const { return std::ranges::count(is_hit_, 1); }

size_t Variation::variable_count(uint8_t pairs) const {
  return std::ranges::count_if(varies_, [&](uint8_t seen) { return (seen & pairs) != 0; });
}

void Tally::note_variation(const Recording& recording, uint8_t pair) {
  HitCounts hits;
  for (const Flow& flow : recording.threads) hits.add(edges_, flow);
  of_edges_.add(hits.classes(), pair);
  of_map_.add(HitCounts({recording.map.begin(), recording.map.end()}).classes(), pair);
  compared_ |= pair;
}

void Tally::start(std::string input, Recording first) {
  input_ = std::move(input);
  first_ = std::move(first);
  previous_.reset();
  note_variation(first_, 0);
}

void Tally::add_call(Recording call) {
  note_variation(call, FirstCalls);
  if (previous_ && previous_->threads == call.threads) return;
  compare(first_, call, FirstCalls);
  if (previous_) compare(*previous_, call, LaterCalls);
  previous_ = std::move(call);
}

void Tally::add_process(const Recording& first_call) {
  previous_.reset();
  note_variation(first_call, Processes);
  compare(first_, first_call, Processes);
}

Tally::Branch::Side Tally::side_of(const std::string& run, std::span<const uint32_t> flow, size_t start,
                                   size_t end) const {
  Branch::Side side{.run = run, .blocks = end - start};
  CallDepth calls;
  for (size_t at = start; at < end && at + 1 < flow.size(); ++at) {
    const Edge& edge = edges_[flow[at]];
    // Of the branch itself, the callee is what differs.
    if (at != start) calls.pass(edge);
    if (calls.depth() != 0) continue;
    side.is_cut = side.stretches.size() == most_lines;
    if (side.is_cut) break;
    side.stretches.push_back({edge.to, edges_[flow[at + 1]].from});
  }
  return side;
}

void Tally::note_counters(Branch& branch, std::array<std::span<const uint32_t>, 2> sides) {
  last_noted_.resize(edges_.counter_count());
  for (const std::span<const uint32_t> side : sides)
    for (const uint32_t edge : side)
      if (const uint32_t counter = edges_[edge].counter;
          counter != Edge::uncounted && std::exchange(last_noted_[counter], &branch) != &branch)
        branch.counters.insert(counter);
  if (branch.counts || branch.counters.empty()) return;
  // A library's branch counts if it changes how the subject is called back.
  std::array<HitCounts, 2> hits;
  for (const size_t i : {0, 1}) hits[i].add(edges_, sides[i]);
  branch.counts = hits[0].classes() != hits[1].classes();
}

void Tally::compare(const Recording& first, const Recording& second, Pair pair) {
  constexpr size_t most_earlier = 16;
  for (size_t thread = 0; thread < std::min(first.threads.size(), second.threads.size()); ++thread) {
    const std::span<const uint32_t> a = first.threads[thread], b = second.threads[thread];
    std::vector<uint64_t> earlier;
    align(edges_, a, b, [&](const Parting& parting) {
      const auto [start, end] = parting;
      const Edge &edge = edges_[a[start[0]]], &other = edges_[b[start[1]]];
      if (start[0] == 0) return;
      const uint64_t address = std::min(edge.from, other.from);
      const auto [entry, is_new] = branches_.try_emplace(address);
      Branch& branch = entry->second;
      if (is_new)
        branch = {
            .order = branches_.size(),
            .counts = edge.is_own || other.is_own,
            .is_jump = edge.from == other.from,
            .earlier = earlier,
            .input = input_,
            .before = {edges_[a[start[0] - 1]].to, address},
            .sides = {side_of(first.name, a, start[0], end[0]), side_of(second.name, b, start[1], end[1])},
            .rejoin = end[0] < a.size() && end[1] < b.size() ? edges_[a[end[0]]].from : 0};
      ++branch.count;
      branch.pairs |= pair;
      note_counters(branch, {a.subspan(start[0], end[0] - start[0]), b.subspan(start[1], end[1] - start[1])});
      std::erase(earlier, address);
      earlier.insert(earlier.begin(), address);
      if (earlier.size() > most_earlier) earlier.pop_back();
    });
  }
}

double Tally::figure(uint8_t pairs) const {
  const size_t variable = counters().variable_count(pairs);
  return variable == 0
             ? 100
             : 100 - 100.0 * static_cast<double>(variable) / static_cast<double>(counters().hit_count());
}

double Tally::figure_without(const std::set<uint64_t>& fixed) const {
  std::set<uint32_t> freed;
  for (const uint64_t address : fixed)
    for (const uint32_t counter : branches_.at(address).counters)
      if (of_edges_.varies(counter)) freed.insert(counter);
  for (const auto& [address, branch] : branches_)
    if (branch.counts && !fixed.contains(address))
      for (const uint32_t counter : branch.counters) freed.erase(counter);
  const size_t left = of_edges_.variable_count() - freed.size();
  return freed.empty()
             ? figure()
             : 100 - (100 - figure()) * static_cast<double>(left) / static_cast<double>(left + freed.size());
}

void Tally::conclude(Stability& result) const {
  using Status = Stability::Status;
  result.stability = figure();
  if (has_compared(FirstCalls)) result.persistent = figure(FirstCalls);
  if (has_compared(Processes)) result.fresh = figure(Processes);
  result.edges = counters().hit_count();
  result.variable_edges = counters().variable_count();
  if (of_map_.hit_count() != 0)
    result.notes.emplace_back("the figure is from the program's own AFL++ counters");
  result.status = !result.divergences.empty() || result.variable_edges != 0 ? Status::Unstable
                  : result.reasons.empty()                                  ? Status::Stable
                                                                            : Status::Incomplete;
}

std::vector<uint64_t> Tally::divergent() const {
  std::vector<uint64_t> addresses;
  for (const auto& [address, branch] : branches_)
    if (branch.counts) addresses.push_back(address);
  std::ranges::sort(addresses, {}, [&](uint64_t address) { return branches_.at(address).order; });
  return addresses;
}

Divergence Tally::view(uint64_t address, const Lister& list) const {
  const Branch& branch = branches_.at(address);
  Divergence view{.count = branch.count, .input = branch.input, .before = list(branch.before)};
  view.before.erase(view.before.begin(), view.before.end() - std::min(view.before.size(), lines_before));
  for (const Branch::Side& side : branch.sides) {
    Divergence::Side& shown =
        view.sides.emplace_back(Divergence::Side{side.run, {}, side.blocks, side.is_cut});
    for (const Stretch stretch : side.stretches)
      std::ranges::move(list(stretch), std::back_inserter(shown.lines));
  }
  // They meet before the jump at which that shows.
  std::vector<CodeLine>&left = view.sides[0].lines, &right = view.sides[1].lines;
  if (const std::vector<CodeLine> jump = list({branch.rejoin, branch.rejoin}); !jump.empty())
    view.rejoin = jump[0];
  if (!view.sides[0].is_cut && !view.sides[1].is_cut)
    for (; !left.empty() && !right.empty() && left.back() == right.back(); left.pop_back(), right.pop_back())
      view.rejoin = left.back();
  for (Divergence::Side& side : view.sides)
    if (side.lines.size() > most_lines) side.lines.resize(most_lines), side.is_cut = true;
  return view;
}

} // namespace clew::tracing
