#include "analysis/conditions/target.h"

#include "base/random.h"

#include <map>

namespace clew {
namespace {

/// The state's component.
struct Filling {
  uint64_t end = 0;     ///< of the last store
  uint64_t fork = 0;    ///< when the path had last forked before that, in instructions
  uint64_t matched = 0; ///< bytes, at most the target's size
  auto fields() { return std::tie(end, fork, matched); }
};

/// Among equals it goes breadth first, so that the path which gets further is the one that wastes least
/// input.
class FullestFirst final : public Strategy {
public:
  explicit FullestFirst(uint64_t seed) : random_(seed) {}

  void add(std::unique_ptr<State> state, bool /*has_run*/) override {
    const Filling* filling = state->components.find<Filling>();
    levels_[filling ? filling->matched : 0].push_back(std::move(state));
  }

  std::unique_ptr<State> take() override {
    // The fullest may all be in a dead end.
    const uint64_t most = levels_.rbegin()->first;
    const auto level = levels_.lower_bound(random_.one_in(8) ? random_.below(most + 1) : most);
    std::unique_ptr<State> state = take_from(level->second, false);
    if (level->second.empty()) levels_.erase(level);
    return state;
  }

  bool keeps_turn(const State& /*state*/) const override { return false; }

  std::vector<State*> states() const override {
    std::vector<State*> all;
    for (const auto& [matched, level] : levels_)
      for (const auto& state : level) all.push_back(state.get());
    return all;
  }

private:
  Random random_;
  std::map<uint64_t, StateQueue> levels_;
};

} // namespace

std::unique_ptr<Strategy> make_target_strategy(uint64_t seed) { return std::make_unique<FullestFirst>(seed); }

Value holds_target(Machine& machine, std::string_view wanted) {
  const uint64_t start = machine.memory().watch().start;
  if (machine.memory().accessible(start, wanted.size(), Read) < wanted.size()) return Value::truth(false);
  Value holds = Value::truth(true);
  // Most buffers are filled from the front, so the end differs longest.
  for (size_t i = wanted.size(); i-- > 0 && !holds.is(0);)
    holds =
        holds & machine.simplify(eq(machine.memory().read(start + i, 1), static_cast<uint8_t>(wanted[i])));
  return holds;
}

void prune_for_target(Machine& machine, const MemoryWatch& watch, std::string_view wanted) {
  const uint64_t size =
      machine.memory().accessible(watch.changed_start, watch.changed_end - watch.changed_start, Read);
  if (size == 0) return;
  Filling& now = machine.state().components.edit<Filling>();
  const Filling last =
      std::exchange(now, {watch.changed_end, machine.state().last_fork.instructions, now.matched});
  // Programs fill a buffer before they use it, and end it with a NUL as it grows. So constants count only
  // once the buffer has grown after a fork, and then the one before does too.
  const bool is_decoding = last.end == watch.changed_start && last.fork != now.fork &&
                           machine.memory().accessible(last.end - 1, 1, Read) != 0;
  Value matches = Value::truth(true);
  for (uint64_t address = watch.changed_start - is_decoding; address < watch.changed_start + size;
       ++address) {
    const Value byte = machine.memory().read(address, 1);
    if (byte.is_concrete() && (!is_decoding || (byte.is(0) && address >= watch.changed_start))) continue;
    // A store with a symbolic address or size leaves a choice in each byte that it may have reached.
    if (byte.is_symbolic() && byte.term()->is(Op::Ite) && size > 1) continue;
    now.matched += address >= watch.changed_start && now.matched < wanted.size();
    matches = matches & machine.simplify(eq(byte, static_cast<uint8_t>(wanted[address - watch.start])));
  }
  if (matches.is(1)) return;
  machine.report({Caveat::Kind::Gap, "paths that store other bytes in the target were left for later",
                  "if the program rewrites its output, give --target-no-prune"});
  if (matches.is(0)) return machine.end({Ending::Kind::Avoided, {}, "it stores other bytes in the target"});
  machine.require(matches);
}

} // namespace clew
