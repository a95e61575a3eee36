#include "analysis/conditions/target.h"

namespace clew {
namespace {

/// The state's component.
struct LastStore {
  uint64_t end = 0;
  uint64_t fork = 0; ///< when the path had last forked, in instructions
  auto fields() { return std::tie(end, fork); }
};

} // namespace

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
  const LastStore now{watch.changed_end, machine.state().last_fork.instructions};
  const LastStore last = std::exchange(machine.state().components.edit<LastStore>(), now);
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
    matches = matches & machine.simplify(eq(byte, static_cast<uint8_t>(wanted[address - watch.start])));
  }
  if (matches.is(1)) return;
  machine.report({Caveat::Kind::Gap, "paths that store other bytes in the target were left for later",
                  "if the program rewrites its output, give --target-no-prune"});
  if (matches.is(0)) return machine.end({Ending::Kind::Avoided, {}, "it stores other bytes in the target"});
  machine.require(matches);
}

} // namespace clew
