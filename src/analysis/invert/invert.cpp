#include "analysis/invert/invert.h"

#include "analysis/invert/arrival.h"
#include "analysis/invert/graph.h"
#include "analysis/invert/preimage.h"
#include "analysis/invert/target.h"
#include "analysis/solve/bounds.h"
#include "analysis/solve/replay.h"
#include "base/files.h"
#include "base/text.h"

#include <fmt/core.h>

namespace clew {
namespace {

/// The ordinary search does better on less.
constexpr size_t least_input = 16;
constexpr size_t most_boundaries = 12, most_targets = 2, most_preimages = 5;
/// What finding a stage adds to the budget, and the least that a search may spend without progress.
constexpr uint64_t work_a_stage = 8'000'000, least_patience = 2'000'000;

/// Of one input.
class Inverter {
public:
  Inverter(Engine& engine, const Launch& blank, InputId id, size_t bound, const Goals& goals, uint64_t work)
      : engine_(engine), goals_(goals), id_(id), bound_(bound), most_bytes_(4 * bound + page_size),
        patience_(std::max(work / 4, least_patience)), bench_(engine, blank, goals, work, most_bytes_) {}

  Inversion run();
  std::vector<GraphNode> graph;

private:
  bool explore(Boundary from, size_t depth);
  Preimage invert_from(size_t stages, const std::string& target, bool may_be_frugal);
  bool confirm(std::string input);
  GraphNode describe(const Boundary& boundary) const;
  void draw(const Boundary& last, const std::optional<std::string>& target);

  Engine& engine_;
  const Goals& goals_;
  InputId id_;
  size_t bound_;
  uint64_t most_bytes_; ///< in any buffer
  uint64_t patience_;
  Workbench bench_;
  std::vector<uint64_t> entries_;
  std::vector<Transformation> chain_;
  size_t boundaries_ = 0, targets_ = 0;
  bool has_stages_ = false;
  std::optional<Answers::Answer> answer_;
};

GraphNode Inverter::describe(const Boundary& boundary) const {
  const Location location = engine_.platform->locate(boundary.state, boundary.start);
  const Value stack = boundary.state.thread().registers.get(bench_.machine.arch().stack_pointer);
  const std::string home = location.module ? fmt::format("in {} at {:#x}", escaped(location.module->name),
                                                         engine_.places.shown(location))
                           : boundary.start + page_size >= stack.number() ? "on the stack"
                                                                          : "on the heap";
  return {GraphNode::Kind::Buffer, {"buffer " + home}};
}

/// Keeps the longest chain, or the one that led to a target.
void Inverter::draw(const Boundary& last, const std::optional<std::string>& target) {
  if (goals_.inversion.graph_file.empty() || (!target && (targets_ != 0 || graph.size() > 2 * chain_.size())))
    return;
  graph.clear();
  for (const Transformation& stage : chain_) {
    graph.push_back(describe(stage.input));
    graph.push_back({GraphNode::Kind::Code,
                     {engine_.places.describe(engine_.platform->locate(stage.input.state, stage.code))}});
  }
  graph.push_back(describe(last));
  graph[0].lines.insert(graph[0].lines.begin(), input_name(bench_.launch, id_));
  constexpr size_t shown = 48;
  if (target)
    graph.back().lines.push_back(fmt::format("must hold {} bytes: \"{}\"{}", target->size(),
                                             escaped(target->substr(0, shown)),
                                             target->size() > shown ? "..." : ""));
}

bool Inverter::confirm(std::string input) {
  Launch launch = bench_.launch;
  if (extent_of(launch, id_) == Extent::Whole) input.resize(bound_);
  find_input(launch, id_)->bytes = std::move(input);
  Replay replay =
      replay_on(engine_, launch, goals_, bench_.machine.stats().instructions + 100'000'000, false);
  if (replay.reached) answer_ = {std::move(launch), std::move(replay)};
  return answer_.has_value();
}

/// Makes the first `stages` of the chain write `target`. It says how they failed, unless there is an answer.
/// Looking for a short preimage is slow, so a stage does that only once the later ones have.
Preimage Inverter::invert_from(size_t stages, const std::string& target, bool may_be_frugal) {
  if (stages == 0) {
    const bool is_cramped = target.size() > bound_;
    if (!is_cramped) confirm(target);
    return {std::nullopt, target.size(), is_cramped};
  }
  PreimageWishes wishes;
  Preimage failure;
  std::optional<std::string> previous;
  for (size_t tries = 0; tries < most_preimages && !bench_.is_spent(); ++tries) {
    Preimage found = find_preimage(bench_, chain_[stages - 1], target, wishes, patience_);
    if (!found.bytes && wishes.is_frugal) found.bytes = std::exchange(previous, std::nullopt);
    if (!found.bytes && tries != 0) break;
    const Preimage earlier = found.bytes && !found.bytes->empty()
                                 ? invert_from(stages - 1, *found.bytes, wishes.is_frugal)
                                 : found;
    if (answer_) break;
    failure = {std::nullopt, found.bytes ? target.size() : found.matched, earlier.is_cramped};
    // Another preimage should be shorter, or do without the byte that could not be made.
    if ((earlier.is_cramped || !found.bytes) && may_be_frugal && !wishes.is_frugal) {
      wishes.is_frugal = true;
      previous = found.bytes;
    } else if (!earlier.is_cramped && found.bytes && earlier.matched < found.bytes->size()) {
      wishes.banned.set(static_cast<uint8_t>((*found.bytes)[earlier.matched]));
    } else {
      break;
    }
    bench_.grant(4 * patience_ + work_a_stage);
  }
  return failure;
}

/// Whether the search is over.
bool Inverter::explore(Boundary from, size_t depth) {
  constexpr size_t deepest = 10;
  if (depth < deepest && boundaries_ < most_boundaries) {
    std::vector<Successor> successors = find_successors(bench_, from, entries_, most_bytes_);
    boundaries_ += !successors.empty();
    if (!successors.empty() && (!successors[0].is_copy || depth == 0))
      bench_.grant(successors[0].is_copy ? least_patience : work_a_stage);
    for (Successor& successor : successors) {
      // A copy needs no inverting: its output stands for its input.
      if (!successor.is_copy) chain_.push_back(std::move(successor.stage));
      has_stages_ = has_stages_ || !chain_.empty();
      if (chain_.empty()) successor.next.capacity = std::min(successor.next.capacity, bound_ + 1);
      if (explore(std::move(successor.next), depth + 1)) return true;
      if (!successor.is_copy) chain_.pop_back();
    }
  }
  draw(from, std::nullopt);
  if (chain_.empty()) return bench_.is_spent();
  if (const std::optional<std::string> target = find_target(bench_, from, patience_)) {
    draw(from, target);
    ++targets_;
    bench_.grant(work_a_stage);
    invert_from(chain_.size(), *target, true);
  }
  return answer_ || targets_ == most_targets || bench_.is_spent();
}

Inversion Inverter::run() {
  std::optional<Boundary> first = find_arrival(bench_, id_, bound_);
  if (!first) return {std::nullopt, bench_.is_spent(), false, bench_.work()};
  bench_.machine.enter(first->state);
  const Launch staged = bench_.rig.staging.answer(bench_.machine);
  for (size_t i = 0; const MemoryInput& region : staged.memory)
    bench_.launch.memory[i++].address = region.address;
  const std::vector<Module> modules = engine_.platform->modules(first->state);
  for (const std::string& place : goals_.inversion.stages)
    for (const CodeAddress& code : engine_.places.find_code(place, modules)) {
      entries_.push_back(bench_.machine.arch().code_address(code.address));
      // A hook makes a block start there.
      bench_.rig.hooks.add({code.address, [](Machine&) {}});
    }
  first->sample = goals_.inversion.sample;
  explore(std::move(*first), 0);
  return {std::move(answer_), bench_.is_spent() || targets_ != 0, has_stages_, bench_.work()};
}

} // namespace

Inversion invert(Engine& engine, const Launch& symbolic, const Goals& goals, uint64_t work) {
  Inversion result;
  std::vector<GraphNode> graph;
  bool is_shaped = false;
  for_each_input(symbolic,
                 [&](InputId, const Input& input) { is_shaped = is_shaped || !input.shape.is_free(); });
  for_each_input(symbolic, [&](InputId id, const Input& input) {
    if (result.answer || is_shaped || symbolic.board || symbolic.guest ||
        input.bound.value_or(0) < least_input || is_on_offer(id, input))
      return;
    Inverter inverter(engine, blank(symbolic), id, *input.bound, goals, work);
    Inversion tried = inverter.run();
    result = {std::move(tried.answer), result.wants_more || tried.wants_more,
              result.has_stages || tried.has_stages, result.work + tried.work};
    if (result.answer || inverter.graph.size() > graph.size()) graph = std::move(inverter.graph);
  });
  if (const std::string& path = goals.inversion.graph_file; !path.empty())
    write_file(path, path.ends_with(".svg") ? to_svg(graph) : to_dot(graph));
  return result;
}

} // namespace clew
