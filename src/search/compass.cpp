#include "search/compass.h"

#include "arch/byte_order.h"

#include <algorithm>
#include <queue>

namespace clew {
namespace {

/// Stands for every function that a pointer may hold.
constexpr uint64_t any_function = 0;
constexpr uint32_t pointer_cost = 4, unknown_distance = 1000;

/// Where the longest start or end of `text` lies in the module, since a program often formats the rest.
std::vector<uint64_t> places_of(const FlowGraph& graph, std::string_view text) {
  constexpr size_t shortest = 5, longest = 64;
  std::vector<uint64_t> places;
  size_t best = std::min(shortest, text.size());
  graph.for_each_stretch([&](uint64_t address, std::string_view bytes) {
    for (size_t size = std::min(text.size(), longest); size >= best; --size)
      for (const std::string_view piece : {text.substr(0, size), text.substr(text.size() - size)})
        for (size_t at = 0; (at = bytes.find(piece, at)) != bytes.npos; ++at) {
          if (std::exchange(best, size) < size) places.clear();
          places.push_back(address + at);
        }
  });
  return places;
}

} // namespace

void Compass::aim(Bearing bearing, const AddressSpace& memory) {
  bearing_ = std::move(bearing);
  graph_.emplace(translator_, memory, bearing_.start, bearing_.end);
  graph_->name_functions(bearing_.functions);
  for (const uint64_t root : bearing_.roots) graph_->add_root(root);
}

/// The blocks that refer to the string in which the text lies, or to a table that points to that.
std::vector<uint64_t> Compass::users_of(const std::string& text) const {
  constexpr uint64_t furthest = 256;
  std::multimap<uint64_t, uint64_t> blocks, pointers; // by what they refer to
  for (const auto& [address, block] : graph_->blocks())
    for (const uint64_t reference : block.references) blocks.emplace(reference, address);
  graph_->for_each_pointer([&](uint64_t address, uint64_t pointer) { pointers.emplace(pointer, address); });
  const auto nearest = [](const std::multimap<uint64_t, uint64_t>& holders, uint64_t place) {
    const auto after = holders.upper_bound(place);
    return after == holders.begin() || place - std::prev(after)->first > furthest ? 0
                                                                                  : std::prev(after)->first;
  };

  std::vector<uint64_t> users;
  const auto add_users = [&](uint64_t start) {
    for (auto [user, end] = blocks.equal_range(start); user != end; ++user) users.push_back(user->second);
  };
  for (const uint64_t place : places_of(*graph_, text)) {
    const uint64_t start = std::max(nearest(blocks, place), nearest(pointers, place));
    add_users(start);
    if (blocks.contains(start)) continue;
    for (auto [slot, end] = pointers.equal_range(start); slot != end; ++slot)
      add_users(nearest(blocks, slot->second));
  }
  return users;
}

Compass::Distances Compass::distances_to(std::span<const uint64_t> targets, bool enters_calls) const {
  using Step = std::pair<uint32_t, uint64_t>; // a cost, and a block
  std::unordered_multimap<uint64_t, Step> sources;
  for (const auto& [address, block] : graph_->blocks()) {
    for (const uint64_t next : block.successors)
      sources.emplace(next, Step{block.successors.size() > 1, address});
    if (enters_calls && block.calls) sources.emplace(block.callee.value_or(any_function), Step{0, address});
    // Whoever takes a function's address may hand it to a library to call.
    if (enters_calls)
      for (const uint64_t reference : block.references)
        if (graph_->pointed_to().contains(reference)) sources.emplace(reference, Step{pointer_cost, address});
  }
  for (const uint64_t function : graph_->pointed_to())
    sources.emplace(function, Step{pointer_cost, any_function});

  Distances distances;
  std::priority_queue<Step, std::vector<Step>, std::greater<>> open;
  for (const uint64_t target : targets) open.emplace(0, target);
  while (!open.empty()) {
    const auto [distance, block] = open.top();
    open.pop();
    if (!distances.emplace(block, distance).second) continue;
    for (auto [source, end] = sources.equal_range(block); source != end; ++source)
      open.emplace(distance + source->second.first, source->second.second);
  }
  return distances;
}

bool Compass::survey(size_t blocks) {
  if (!graph_ || is_whole_) return false;
  is_whole_ = graph_->grow(blocks);
  std::vector<uint64_t> goals, exits;
  to_goal_.clear();
  for (const uint64_t place : bearing_.places) {
    const size_t before = goals.size();
    const uint64_t last = place | arch_.mode_bit();
    for (auto block = graph_->blocks().lower_bound(place - Translator::window);
         block != graph_->blocks().end() && block->first <= last; ++block)
      if (last < block->second.end()) goals.push_back(block->first);
    if (goals.size() == before) return false;
  }
  for (const std::string& text : bearing_.texts) {
    const std::vector<uint64_t> users = users_of(text);
    if (users.empty()) return false;
    goals.insert(goals.end(), users.begin(), users.end());
  }
  for (const auto& [address, block] : graph_->blocks()) {
    if (block.calls) calls_[block.end()] = &block;
    if (block.returns || block.escapes) exits.push_back(address);
    if (block.escapes) tail_calls_.emplace(block.function, any_function);
    for (const uint64_t next : block.successors)
      if (const FlowBlock* other = graph_->block_holding(next); other && other->function != block.function)
        tail_calls_.emplace(block.function, other->function);
  }
  to_goal_ = distances_to(goals, true);
  to_return_ = distances_to(exits, false);
  return true;
}

/// A stack also holds the return addresses of calls that are over. `from` is null in a library.
bool Compass::may_return_to(const FlowBlock& call, const FlowBlock* from) const {
  const FlowBlock* entry = call.callee ? graph_->block_holding(*call.callee) : nullptr;
  if (!entry) return !from || graph_->pointed_to().contains(from->function);
  std::set<uint64_t> functions = {entry->function};
  for (std::vector open{entry->function}; !open.empty();) {
    const uint64_t function = open.back();
    open.pop_back();
    for (auto tail = tail_calls_.lower_bound({function, 0});
         tail != tail_calls_.end() && tail->first == function; ++tail)
      if (functions.insert(tail->second).second) open.push_back(tail->second);
  }
  return functions.contains(from ? from->function : any_function);
}

template <class Visit>
bool Compass::unwind(const State& state, const FlowBlock* block, Visit&& visit) const {
  const auto goes_on = [&](Value word) {
    const auto call =
        word.is_concrete() && graph_->holds(word.number()) ? calls_.find(word.number()) : calls_.end();
    if (call == calls_.end() || !may_return_to(*call->second, block)) return true;
    return visit(*call->second, std::exchange(block, call->second) == nullptr);
  };
  const Registers& registers = state.thread().registers;
  if (arch_.calls.link && !goes_on(registers.get(*arch_.calls.link))) return true;

  constexpr uint64_t deepest = 1 << 15;
  const AddressSpace& memory = state.memory();
  const unsigned size = arch_.word_bytes();
  const uint64_t top = registers.get(arch_.stack_pointer).number(),
                 depth = memory.accessible(top, deepest, Read);
  for (uint64_t at = top; at + size <= top + depth; at += size)
    if (memory.concrete_prefix(at, size) == size && !goes_on(in_byte_order(arch_, memory.read(at, size))))
      return true;
  return depth < deepest;
}

bool Compass::can_unwind(const State& state) const {
  return state.thread().registers.get(arch_.stack_pointer).is_concrete() && state.processes.size() == 1 &&
         state.process().threads.size() == 1;
}

uint32_t Compass::distance(const State& state) const {
  if (to_goal_.empty() || state.ending) return 0;
  const FlowBlock* block = graph_->block_holding(state.thread().pc);
  if (!can_unwind(state) || (!block && graph_->holds(state.thread().pc))) return unknown_distance;

  uint32_t best = is_whole_ ? astray : unknown_distance, spent = 0;
  // Returns whether the callers may lead to a nearer goal.
  const auto weigh = [&](uint64_t address) {
    if (const auto ahead = to_goal_.find(address); ahead != to_goal_.end())
      best = std::min(best, spent + ahead->second);
    const auto out = to_return_.find(address);
    return out != to_return_.end() && (spent += out->second) < best;
  };
  if (block && !weigh(block->code->address)) return best;
  const bool has_seen_enough = unwind(state, block, [&](const FlowBlock& call, bool is_to_library) {
    // A text is passed to the call that prints it.
    const auto own = to_goal_.find(call.code->address);
    if (is_to_library && own != to_goal_.end() && own->second == 0) best = 0;
    return weigh(call.end());
  });
  return has_seen_enough ? best : std::min(best, unknown_distance);
}

uint64_t Compass::callers(const State& state) const {
  constexpr unsigned most_callers = 6;
  uint64_t hash = 0;
  unsigned count = 0;
  if (!to_goal_.empty() && !state.ending && can_unwind(state))
    unwind(state, graph_->block_holding(state.thread().pc), [&](const FlowBlock& call, bool) {
      hash = mix(hash, call.end());
      return ++count < most_callers;
    });
  return hash;
}

} // namespace clew
