#include "base/random.h"
#include "os/input/stream.h"
#include "os/linux/linux.h"

#include <doctest/doctest.h>

using namespace clew;

namespace {

using States = std::vector<std::unique_ptr<State>>;

/// Holds each path at its next write to the terminal.
struct Fixture : Observer {
  void on_output(Machine& running, int /*stream*/, std::span<const Value> /*bytes*/,
                 Value /*count*/) override {
    running.end({Ending::Kind::Goal});
  }

  /// The states that come to the next write, or without `stops` to the guest's end.
  static States advance(Machine& running, States waiting, bool stops) {
    States arrived;
    while (!waiting.empty()) {
      std::unique_ptr<State> state = std::move(waiting.back());
      waiting.pop_back();
      const Pause pause = running.run(*state, 1 << 20);
      for (auto& fork : std::exchange(running.forks(), {})) waiting.push_back(std::move(fork));
      const bool is_held = pause == Pause::Ended && state->ending->kind == Ending::Kind::Goal;
      if (is_held) state->ending.reset();
      if (pause == Pause::Ended && is_held == stops)
        arrived.push_back(std::move(state));
      else if (pause != Pause::Infeasible && !state->ending)
        waiting.push_back(std::move(state));
    }
    return arrived;
  }

  States at_first_write() {
    States first;
    first.push_back(kernel.start(machine, launch));
    return advance(machine, std::move(first), true);
  }

  /// For each input, exactly one path must allow it and exit as the C code says.
  static void check_exits(Machine& running, States states) {
    const States ended = advance(running, std::move(states), false);
    Random random(1);
    for (unsigned round = 0; round < 60; ++round) {
      const uint8_t first = random.next(), second = random.one_in(3) ? 9 : random.next();
      const uint8_t total = first > 100 ? 1 + 3 * second : 8;
      std::vector<uint64_t> codes;
      for (const auto& state : ended) {
        PathCondition path = state->path;
        if (running.solver().assume(path, eq(input_byte(running, {}, 0), first) &
                                              eq(input_byte(running, {}, 1), second)) == Verdict::Sat)
          codes.push_back(path.model().evaluate(state->ending->code));
      }
      CHECK(codes == std::vector<uint64_t>{static_cast<uint8_t>(total + (second == 9 ? 50 : total))});
    }
  }

  MachineSetup setup() {
    return {.translator = translator, .kernel = kernel, .stop = stop, .observers = {this}};
  }

  Launch launch{.program = CLEW_GUESTS "/sum", .standard_input = {.bound = 2}};
  Linux kernel{launch};
  Translator translator{kernel.arch()};
  StopFlag stop;
  Machine machine{setup()};
};

} // namespace

TEST_CASE_FIXTURE(Fixture, "a merged state stands for both paths, and differing files refuse") {
  States paths = at_first_write(), one;
  REQUIRE(paths.size() == 2);
  one.push_back(merged(*paths[0], *paths[1], machine.solver()));
  REQUIRE(one[0] != nullptr);
  States later = advance(machine, std::move(one), true);
  REQUIRE(later.size() == 2);
  CHECK(merged(*later[0], *later[1], machine.solver()) == nullptr);
  check_exits(machine, std::move(later));
}
