#include "analysis/invert/stages.h"

#include "analysis/invert/samples.h"

#include <map>

namespace clew {
namespace {

constexpr size_t most_successors = 6, most_partners = 2;

/// Traces whose passes end at one place, with their output at one address.
using Group = std::vector<const Trace*>;

bool mostly(const Group& group, auto&& holds) {
  return 2 * static_cast<size_t>(std::ranges::count_if(group, holds)) > group.size();
}

class Reading {
public:
  Reading(Workbench& bench, const Boundary& from, const Group& group)
      : bench_(bench), from_(from), group_(group),
        has_nul_(
            std::ranges::all_of(group, [](const Trace* trace) { return trace->pass->output.back() == 0; })) {}

  Successor successor(const Trace& base, uint64_t most_bytes) const;

private:
  std::string_view output_of(const Trace& trace) const {
    return std::string_view(trace.pass->output).substr(0, trace.pass->output.size() - has_nul_);
  }
  Boundary boundary_of(const Trace& trace) const {
    return {.state = state_after(bench_, from_, trace),
            .start = trace.pass->start,
            .size = output_of(trace).size()};
  }
  void find_length(Boundary& next, const Trace& base) const;

  Workbench& bench_;
  const Boundary& from_;
  const Group& group_;
  bool has_nul_;
};

void Reading::find_length(Boundary& next, const Trace& base) const {
  Group candidates = group_;
  std::stable_partition(candidates.begin(), candidates.end(),
                        [&](const Trace* trace) { return trace->pass->sequel == base.pass->sequel; });
  std::vector<Boundary> partners;
  for (const Trace* trace : candidates)
    if (const size_t size = output_of(*trace).size();
        partners.size() < most_partners && size != next.size &&
        std::ranges::count(partners, size, &Boundary::size) == 0)
      partners.push_back(boundary_of(*trace));
  const Arch& arch = bench_.machine.arch();
  for (; !partners.empty() && next.length_words.empty(); partners.pop_back())
    next.find_length(arch, partners);
  if (next.length_words.empty()) next.guess_length(arch, from_.state);
}

Successor Reading::successor(const Trace& base, uint64_t most_bytes) const {
  Successor found{{from_, base.pass->start, base.pass->code,
                   mostly(group_, [](const Trace* trace) { return trace->pass->rewrites; })},
                  boundary_of(base)};
  Boundary &input = found.stage.input, &next = found.next;
  input.is_text = input.is_text || 2 * std::ranges::count_if(group_, &Trace::reads_past) >
                                       std::ranges::count_if(group_, &Trace::reads_last);
  find_length(next, base);
  constexpr size_t least_literal = 8;
  for (const Trace* trace : group_)
    if (const size_t header = trace->input.find(output_of(*trace));
        output_of(*trace).size() >= least_literal && header != std::string::npos && header != 0 &&
        (found.stage.literal_header.empty() || header < found.stage.literal_header.size()))
      found.stage.literal_header = trace->input.substr(0, header);
  if (const uint64_t offset = next.start - from_.start; offset < from_.capacity)
    next.capacity = from_.capacity - offset;
  else
    next.measure(most_bytes);
  found.is_copy = std::ranges::all_of(
      group_, [&](const Trace* trace) { return trace->input.starts_with(output_of(*trace)); });
  next.is_line =
      found.is_copy &&
      (from_.is_line || has_nul_ || std::ranges::any_of(group_, [&](const Trace* trace) {
         return trace->input.substr(output_of(*trace).size() - 1, 2).find('\n') != std::string::npos &&
                output_of(*trace).size() < trace->input.size();
       }));
  next.is_text = has_nul_ && next.length_words.empty();
  next.follows_call =
      !bench_.engine.platform->modules(from_.state)[0].holds(base.pass->code) && !found.is_copy;
  if (from_.sample == base.input) next.sample = output_of(base);
  return found;
}

} // namespace

std::vector<Successor> find_successors(Workbench& bench, Boundary& from, std::span<const uint64_t> entries,
                                       uint64_t most_bytes) {
  const std::vector<Trace> traces = trace_samples(bench, from, entries);
  std::map<uint64_t, Group> groups;
  // One place may be passed both on success and on the way to an error, so each sequel is a reading.
  std::map<uint64_t, Group> sequels;
  for (const Trace& trace : traces) {
    from.capacity = std::max(from.size, std::min(from.capacity, trace.room));
    if (!trace.pass) continue;
    groups[trace.pass->place].push_back(&trace);
    sequels[mix(trace.pass->place, trace.pass->sequel)].push_back(&trace);
  }
  std::vector<const Trace*> bases;
  bases.reserve(sequels.size());
  const auto merit = [&](const Trace* trace) {
    return std::tuple(from.sample == trace->input, trace->pass->is_read,
                      sequels.at(mix(trace->pass->place, trace->pass->sequel)).size());
  };
  for (const auto& [key, group] : sequels) bases.push_back(std::ranges::max(group, {}, merit));
  std::ranges::stable_sort(bases, std::greater(), merit);
  std::vector<Successor> successors;
  for (const Trace* base : bases)
    if (successors.size() < most_successors && !bench.is_spent())
      successors.push_back(Reading(bench, from, groups[base->pass->place]).successor(*base, most_bytes));
  return successors;
}

} // namespace clew
