#include "os/firmware/polling.h"

#include "cpu/bus.h"
#include "os/input/numbers.h"

#include <map>

namespace clew {
namespace {

/// The state's component.
struct Polling {
  /// The last access to a device, if that was a read.
  struct Read {
    uint64_t context = 0; ///< a hash of the address, the pc and what tells one call from another
    uint64_t address = 0;
    uint64_t instructions = 0;
    Value value;
    bool is_expected = false; ///< whether the model has what let the path go on before
    auto fields() { return std::tie(context, address, instructions, value, is_expected); }
  };
  std::optional<Read> last;
  Shared<std::map<uint64_t, uint64_t>> ready = Shared<std::map<uint64_t, uint64_t>>::make(); ///< by context
  uint64_t reads = 0;
  /// How many reads there had been when each place last forked over more than the newest.
  Shared<std::map<uint64_t, uint64_t>> examined = Shared<std::map<uint64_t, uint64_t>>::make();
  auto fields() { return std::tie(last, ready, reads, examined); }
};

void end_last_read(State& state, std::optional<uint64_t> next_context) {
  Polling& polling = state.components.edit<Polling>();
  const std::optional<Polling::Read> last = std::exchange(polling.last, std::nullopt);
  if (!last || state.last_fork.instructions < last->instructions || is_character(state.path, last->value))
    return;
  if (last->context == next_context)
    state.components.edit<Repeats>().retries += !last->is_expected;
  else if (!polling.ready->contains(last->context))
    polling.ready.edit()[last->context] = state.path.model().evaluate(last->value);
}

} // namespace

void note_device_read(Machine& machine, uint64_t address, Value value) {
  State& state = machine.state();
  const Arch& arch = machine.arch();
  uint64_t context = mix(address, machine.pc());
  for (const Slot slot : {arch.stack_pointer, arch.calls.link.value_or(arch.stack_pointer)})
    context = mix(context, state.path.model().evaluate(machine.registers().get(slot)));
  // The copies of a read in an unrolled wait count as one.
  constexpr uint64_t longest_test = 5;
  if (const auto& last = state.components.edit<Polling>().last;
      last && last->address == address && state.last_fork.instructions >= last->instructions &&
      state.instructions - last->instructions <= longest_test)
    context = last->context;
  end_last_read(state, context);
  Polling& polling = state.components.edit<Polling>();
  polling.last = {context, address, state.instructions, value, polling.ready->contains(context)};
  ++polling.reads;
  const auto ready = polling.ready->find(context);
  if (ready == polling.ready->end()) return;
  for (unsigned low = 0; low < value.width(); low += 8)
    if (const Value byte = extract(value, low, 8); byte.term()->is_variable())
      state.path.edit_model().set(byte.term()->variable, ready->second >> low & 0xff);
}

void note_device_write(Machine& machine) {
  if (machine.state().components.find<Polling>()) end_last_read(machine.state(), std::nullopt);
}

void note_fork(State& state, State& other, Value condition) {
  const Polling* polling = state.components.find<Polling>();
  if (!polling || condition.is_concrete()) return;
  if (const auto& last = polling->last;
      last && (condition.term()->variable_bits & ~last->value.term()->variable_bits) == 0) {
    if (last->is_expected) ++other.components.edit<Repeats>().retries;
    return;
  }
  const uint64_t place = state.last_fork.address, reads = polling->reads;
  const auto before = polling->examined->find(place);
  const bool is_again = before != polling->examined->end();
  if (is_again && before->second == reads) return;
  for (State* side : {&state, &other}) {
    Polling& own = side->components.edit<Polling>();
    if (is_again) own.examined.edit().clear(), ++side->components.edit<Repeats>().rounds;
    own.examined.edit()[place] = reads;
  }
}

} // namespace clew
