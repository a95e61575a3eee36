#include "analysis/guess/echo_check.h"

#include "analysis/solve/goal_watch.h"
#include "cpu/follower.h"
#include "os/input/inputs.h"

namespace clew::guessing {
namespace {

/// Hands the output to a `GoalWatch` as numbers, and notes which of them are plain copies of input.
class EchoCheck final : public Follower, public Observer {
public:
  EchoCheck(GoalWatch& watch, const Goals& goals) : watch_(watch), goals_(goals) {}

  void on_use(Machine& /*machine*/, Value /*value*/, Use /*use*/) override {}
  Value on_access(Machine& /*machine*/, Value /*address*/, Value value, Access /*access*/) override {
    return value;
  }

  void on_output(Machine& machine, int stream, std::span<const Value> bytes, Value count) override {
    const Model& model = machine.state().path.model();
    auto& [text, echoes] = streams_[stream - 1];
    for (const Value byte : bytes.first(std::min<size_t>(model.evaluate(count), bytes.size()))) {
      if (machine.state().ending) return;
      const Value number(model.evaluate(byte), 8);
      text += static_cast<char>(number.number());
      echoes.push_back(byte.is_symbolic() && model.evaluate(is_echo(byte)) != 0);
      watch_.on_output(machine, stream, {&number, 1}, {1, 32});
      for (const std::string& goal : goals_.find_output)
        if (text.ends_with(goal))
          has_echo |= std::count(echoes.end() - goal.size(), echoes.end() - (goal.size() - 1) / 2, true) != 0;
    }
  }

  bool has_echo = false; ///< in the first half of a goal's text

private:
  GoalWatch& watch_;
  const Goals& goals_;
  std::array<std::pair<std::string, std::vector<bool>>, 3> streams_;
};

} // namespace

bool is_more_than_echo(Engine& engine, const Launch& answer, const Goals& goals, uint64_t instructions) {
  if (goals.find_output.empty()) return true;
  const Launch launch = traced(answer);
  Rig rig(engine, launch);
  GoalWatch watch(goals, answer, rig);
  EchoCheck check(watch, goals);
  MachineSetup setup = rig.machine_setup({&check});
  setup.follower = &check;
  Machine machine(std::move(setup));
  const std::unique_ptr<State> state = rig.staging.start(machine);
  while (!state->ending && state->instructions < instructions && !engine.stop.raised())
    machine.run(*state, instructions - state->instructions);
  // With variables for input, the engine may have given up before the goal.
  if (state->ending) watch.judge_ending(machine);
  return state->ending && state->ending->kind == Ending::Kind::Goal && !check.has_echo &&
         state->path.model().evaluate(state->unchecked) != 0;
}

} // namespace clew::guessing
