// Buffers show in the pattern of accesses. Taint would miss every decoder that gets its values by branching.
#include "analysis/invert/trace.h"

#include <map>
#include <set>

namespace clew {
namespace {

constexpr size_t least_output = 4;
/// A byte that is stored more often while the input is read is a variable.
constexpr unsigned most_rewrites = 3;
/// A copy may store in any order, over this many blocks.
constexpr uint32_t jitter = 4;
/// How many blocks may pass before the first load of input, and after the last.
constexpr uint32_t longest_prelude = 60'000, longest_pause = 1500;

struct Event {
  uint64_t address;
  uint64_t pc;
  uint32_t step;
  uint32_t feeds; ///< loads of input before it
  Value stored;
};

/// A byte that was stored, as of the first time.
struct Cell {
  const Event* first = nullptr;
  unsigned stores = 0;
};
using Cells = std::map<uint64_t, Cell>;

/// Adjacent cells that were filled in ascending order.
struct Run {
  AddressRange range;
  size_t feeds = 0; ///< how many of them came right after new input
  uint32_t last_step = 0;
  uint64_t loop = 0; ///< an instruction that came round to store again
  size_t rewritten = 0;
};

std::vector<Run> runs_of(const Cells& cells) {
  std::vector<Run> runs;
  std::map<uint64_t, uint32_t> steps; // at which each instruction first stored in the last run
  const Event* previous = nullptr;
  for (const auto& [address, cell] : cells) {
    if (cell.stores > most_rewrites) continue;
    const Event& event = *cell.first;
    if (!previous || runs.back().range.end() != address || event.step + jitter < previous->step) {
      runs.push_back({{address, 0}});
      steps.clear();
    }
    Run& run = runs.back();
    run.feeds += run.range.size++ == 0 || event.feeds != previous->feeds;
    run.rewritten += cell.stores > 1;
    run.last_step = std::max(run.last_step, event.step);
    if (steps.try_emplace(event.pc, event.step).first->second != event.step) run.loop = event.pc;
    previous = &event;
  }
  return runs;
}

class Tracer final : public Tap {
public:
  Tracer(Workbench& bench, const Boundary& from, std::string input)
      : bench_(bench), from_(from), trace_{.input = std::move(input), .room = from.capacity},
        is_overwritten_(trace_.input.size()) {}

  Trace run(std::span<const uint64_t> entries);

private:
  struct Block {
    uint64_t pc;
    uint64_t stack;
  };

  void on_load(uint64_t address, unsigned size) override;
  Value on_store(uint64_t address, Value value) override;
  uint32_t step() const { return blocks_.size() - 1; }
  Cells cells() const;
  std::string contents(const Run& run) const;
  std::optional<Run> find_output() const;
  std::optional<Trace::Pass> find_pass(std::span<const uint64_t> entries) const;

  Workbench& bench_;
  const Boundary& from_;
  Trace trace_;
  std::vector<bool> is_overwritten_;
  bool is_over_ = false; ///< whether the buffer has come to hold something else
  std::vector<Block> blocks_;
  std::vector<Event> loads_, stores_;
  uint32_t feeds_ = 0, first_feed_ = 0, last_feed_ = 0;
};

void Tracer::on_load(uint64_t address, unsigned size) {
  if (feeds_ != 0) loads_.push_back({address, 0, step()});
  const uint64_t offset = address - from_.start, length = trace_.input.size();
  if (is_over_ || offset > length) return;
  trace_.reads_past = trace_.reads_past || offset + size > length;
  if (offset == length) return;
  if (is_overwritten_[offset]) {
    is_over_ = offset == 0 && length >= least_output && is_overwritten_[least_output - 1];
    return;
  }
  trace_.reads_last = trace_.reads_last || offset + size >= length;
  if (feeds_++ == 0) first_feed_ = step();
  last_feed_ = step();
}

Value Tracer::on_store(uint64_t address, Value value) {
  if (is_over_ && address - from_.start < from_.capacity) return value;
  // Lazy binding saves the registers in a large frame.
  if (feeds_ != 0 && !bench_.engine.platform->is_loading(bench_.machine.pc()))
    stores_.push_back({address, bench_.machine.pc(), step(), feeds_, value});
  const uint64_t offset = address - from_.start;
  for (uint64_t at = offset; at - offset < value.width() / 8 && at < is_overwritten_.size(); ++at)
    is_overwritten_[at] = true;
  if (!is_over_ && !value.is(0) && offset > trace_.input.size()) trace_.room = std::min(trace_.room, offset);
  return value;
}

Cells Tracer::cells() const {
  Cells cells;
  for (const Event& store : stores_) {
    const bool is_late = store.step > last_feed_ + jitter;
    // Saved registers would join a buffer that lies next to them.
    if (store.step + 1 < blocks_.size() && store.address < blocks_[store.step].stack &&
        store.address >= blocks_[store.step + 1].stack)
      continue;
    // What is left to write once the input is read only lengthens a buffer.
    if (is_late && !cells.contains(store.address - 1)) continue;
    for (unsigned i = 0; i < store.stored.width() / 8; ++i) {
      Cell& cell = cells.try_emplace(store.address + i, Cell{&store}).first->second;
      cell.stores += cell.stores == 0 || (!is_late && store.step != cell.first->step);
    }
  }
  return cells;
}

std::string Tracer::contents(const Run& run) const {
  std::string bytes(run.range.size, 0);
  for (const Event& store : stores_)
    for (unsigned i = 0; i < store.stored.width() / 8 && store.step <= std::max(run.last_step, last_feed_);
         ++i)
      if (run.range.holds(store.address + i))
        bytes[store.address + i - run.range.start] = static_cast<char>(store.stored.number() >> 8 * i);
  return bytes;
}

std::optional<Run> Tracer::find_output() const {
  constexpr size_t least_feeds = 3;
  std::optional<Run> best;
  const Cells stored = cells();
  for (Run& run : runs_of(stored)) {
    if (run.range.size < least_output) continue;
    if (run.feeds < least_feeds || run.loop == 0) {
      // A short copy needs no loop.
      std::string bytes = contents(run);
      if (bytes.back() == 0) bytes.pop_back();
      if (bytes[0] == 0 || trace_.input.find(bytes) == std::string::npos) continue;
      run.feeds = least_feeds;
      run.loop = stored.at(run.range.start).first->pc;
    }
    if (!best || std::pair(run.feeds, run.range.size) > std::pair(best->feeds, best->range.size)) best = run;
  }
  return best;
}

std::optional<Trace::Pass> Tracer::find_pass(std::span<const uint64_t> entries) const {
  const std::optional<Run> output = find_output();
  if (!output) return std::nullopt;
  // The first new code after the last access is the way out of the loop. Nothing has yet been made of the
  // length there.
  const auto rest = blocks_.begin() + std::max(output->last_step, last_feed_) + 1;
  std::set<uint64_t> seen;
  for (auto block = blocks_.begin() + first_feed_; block != rest; ++block) seen.insert(block->pc);
  auto exit = std::find_if(rest, blocks_.end(), [&](const Block& block) {
    return std::ranges::count(entries, bench_.machine.arch().code_address(block.pc)) != 0;
  });
  // A call of a library is one stage, with whatever checks it makes of its own output.
  const Module program = bench_.engine.platform->modules(from_.state)[0];
  if (exit == blocks_.end())
    exit = std::find_if(rest, blocks_.end(), [&](const Block& block) {
      return !seen.contains(block.pc) && program.holds(block.pc);
    });
  if (exit == blocks_.end())
    exit = std::find_if(rest, blocks_.end(), [&](const Block& block) { return !seen.contains(block.pc); });
  if (exit == blocks_.end()) return std::nullopt;

  Trace::Pass pass{.start = output->range.start,
                   .output = contents(*output),
                   .code = output->loop,
                   .steps = static_cast<uint32_t>(exit - blocks_.begin()),
                   .place = mix(mix(exit->pc, exit->stack), output->range.start),
                   .rewrites = 2 * output->rewritten > output->range.size};
  constexpr ptrdiff_t sequel_blocks = 6;
  for (auto block = exit; block != blocks_.end() && block - exit < sequel_blocks; ++block)
    pass.sequel = mix(pass.sequel, block->pc);
  pass.is_read = std::ranges::any_of(
      loads_, [&](const Event& load) { return load.step >= pass.steps && load.address == pass.start; });
  return pass;
}

Trace Tracer::run(std::span<const uint64_t> entries) {
  const std::unique_ptr<State> state =
      from_.filled(bench_.machine, values_of(trace_.input), {trace_.input.size(), 32});
  const Arch& arch = bench_.machine.arch();
  bench_.watch(this, {{0, ~uint64_t{0}}});
  while (!state->ending && !bench_.is_spent() &&
         blocks_.size() < (feeds_ == 0 ? longest_prelude : last_feed_ + longest_pause)) {
    blocks_.push_back({state->thread().pc, state->thread().registers.get(arch.stack_pointer).number()});
    // A frame that has been left takes its buffer with it.
    if (blocks_[0].stack <= from_.start && blocks_.back().stack > from_.start) is_over_ = true;
    bench_.step(*state);
  }
  bench_.watch(nullptr, {});
  if (feeds_ != 0) trace_.pass = find_pass(entries);
  return std::move(trace_);
}

} // namespace

Trace trace(Workbench& bench, const Boundary& from, std::string input, std::span<const uint64_t> entries) {
  return Tracer(bench, from, std::move(input)).run(entries);
}

State state_after(Workbench& bench, const Boundary& from, const Trace& trace) {
  const std::unique_ptr<State> state =
      from.filled(bench.machine, values_of(trace.input), {trace.input.size(), 32});
  for (uint32_t i = 0; i < trace.pass->steps && !state->ending; ++i) bench.step(*state);
  return *state;
}

} // namespace clew
