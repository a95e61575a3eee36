#include "base/random.h"
#include "os/input/stream.h"
#include "os/linux/linux.h"
#include "search/store/restorer.h"

#include <doctest/doctest.h>

using namespace clew;

namespace {

/// A path that writes an odd byte also ends there, as a goal.
struct Routes : Observer, Analysis {
  void on_output(Machine& running, int /*stream*/, std::span<const Value> bytes, Value /*count*/) override {
    if (!bytes.empty()) running.fork_ended(eq(bytes[0] & 1, 1), {Ending::Kind::Goal});
  }

  /// Each has another model, so it forks in other ways.
  std::unique_ptr<State> start(Machine& running) override {
    std::unique_ptr<State> state = kernel.start(running, launch);
    for (size_t index = 0; index < 3; ++index)
      state->path.edit_model().set(input_byte(running, {}, index).term()->variable, random.next() & 0xff);
    state->lineage = Lineage::origin(0);
    return state;
  }
  void on_end(Machine& /*running*/) override {}
  void on_unfinished(Machine& /*running*/, size_t /*count*/) override {}

  States run_to_ends(States waiting) {
    States ended;
    while (!waiting.empty()) {
      std::unique_ptr<State> state = std::move(waiting.back());
      waiting.pop_back();
      const Pause pause = machine.run(*state, 1 << 20);
      for (auto& fork : std::exchange(machine.forks(), {})) waiting.push_back(std::move(fork));
      if (pause != Pause::Infeasible) (pause == Pause::Ended ? ended : waiting).push_back(std::move(state));
    }
    return ended;
  }

  States restored(const RouteTree& tree) {
    const std::vector<RouteTree::Index> ends = tree.ends();
    StateTemplates templates;
    Restorer restorer(machine, *this, templates, ~uint64_t{0});
    restorer.begin(std::vector{Bundle{1, std::vector(ends.size(), true), tree.pack(ends)}});
    while (restorer.step()) {
    }
    return run_to_ends(restorer.finish());
  }

  /// Whether one of the states has ended like `wanted` on the input of its model.
  bool has_match(const States& states, const State& wanted) {
    Value same = Value::truth(true);
    for (size_t index = 0; index < 3; ++index) {
      const Value byte = input_byte(machine, {}, index);
      same = same & eq(byte, wanted.path.model().evaluate(byte));
    }
    return std::ranges::any_of(states, [&](const auto& state) {
      PathCondition path = state->path;
      return state->ending->kind == wanted.ending->kind &&
             machine.solver().assume(path, same) == Verdict::Sat;
    });
  }

  Random random{1};
  Launch launch{.program = CLEW_GUESTS "/dispatch", .standard_input = {.bound = 3}};
  Linux kernel{launch};
  Translator translator{kernel.arch()};
  StopFlag stop;
  Machine machine{{.translator = translator, .kernel = kernel, .stop = stop, .observers = {this}}};
};

} // namespace

TEST_CASE_FIXTURE(Routes, "routes give their paths back where the model makes a run fork in other ways") {
  States first;
  first.push_back(start(machine));
  const States ended = run_to_ends(std::move(first));
  REQUIRE(std::ranges::count(ended, Ending::Kind::Goal,
                             [](const auto& state) { return state->ending->kind; }) == 9);
  for (unsigned round = 0; round < 40; ++round) {
    RouteTree tree;
    std::vector<const State*> stored = {ended[random.next() % ended.size()].get()};
    for (const auto& state : ended)
      if (random.one_in(8)) stored.push_back(state.get());
    for (const State* state : stored) tree.add(state->lineage, 0);
    const States again = restored(tree);
    for (const State* state : stored) CHECK(has_match(again, *state));
  }
}
