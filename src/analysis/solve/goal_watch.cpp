#include "analysis/solve/goal_watch.h"

#include "analysis/places.h"
#include "analysis/solve/matcher.h"
#include "base/error.h"
#include "base/text.h"
#include "os/input/inputs.h"
#include "os/linux/system.h"

#include <algorithm>

namespace clew {
namespace {

/// The state's component: for each stream, a matcher for each text to find and then to avoid.
struct OutputProgress {
  std::array<std::vector<Matcher>, 3> streams;
  auto fields() { return std::tie(streams); }
};

Ending output_ending(Ending::Kind kind, const std::string& text) {
  return {kind, {}, fmt::format("the output contains \"{}\"", escaped(text))};
}

} // namespace

GoalWatch::GoalWatch(const Goals& goals, const System& system, HookTable& hooks)
    : goals_(goals), system_(system), hooks_(hooks), resolvers_(hooks) {
  if (goals.find_output.empty() && goals.find_places.empty() && !goals.find_exit && !goals.find_crash)
    throw UserError("there is no goal; give --find-output, --find, --find-exit or --find-crash");
  if (std::ranges::count(goals.find_output, "") + std::ranges::count(goals.avoid_output, "") != 0)
    throw UserError("the text to find or to avoid is empty");
  if (goals.find_exit && (*goals.find_exit < 0 || *goals.find_exit > 255))
    throw UserError("an exit status is from 0 to 255, so it cannot be {}", *goals.find_exit);
}

void GoalWatch::hook_place(const std::string& place, std::span<const Module> modules, Ending::Kind kind) {
  const auto hook = [this, ending = Ending{kind, {}, "it reaches " + escaped(place)}](uint64_t address) {
    hooks_.add({address,
                [this, ending](Machine& machine) {
                  if (is_armed_) machine.end(ending);
                },
                ending.kind == Ending::Kind::Goal});
  };
  for (const auto [address, is_resolver] : find_place(place, modules)) {
    if (is_resolver)
      resolvers_.watch(address, [hook](Machine&, uint64_t function) { hook(function); });
    else
      hook(address);
  }
}

void GoalWatch::on_new_code(Machine& machine, Arrival /*arrival*/) {
  // The dynamic loader maps every library before it runs code of any other module.
  if (has_places_ || system_.is_in_interpreter(machine.pc())) return;
  has_places_ = true;
  if (goals_.find_places.empty() && goals_.avoid_places.empty()) return;
  const std::vector<Module> modules = loaded_modules(system_, machine.state());
  for (const std::string& place : goals_.find_places) hook_place(place, modules, Ending::Kind::Goal);
  for (const std::string& place : goals_.avoid_places) hook_place(place, modules, Ending::Kind::Avoided);
}

void GoalWatch::on_output(Machine& machine, int stream, std::span<const Value> bytes, Value count) {
  const size_t finds = goals_.find_output.size(), texts = finds + goals_.avoid_output.size();
  if (!is_armed_ || texts == 0) return;
  std::vector<Matcher>& matchers = machine.state().components.edit<OutputProgress>().streams[stream - 1];
  matchers.resize(texts);
  const auto text = [&](size_t i) -> const std::string& {
    return i < finds ? goals_.find_output[i] : goals_.avoid_output[i - finds];
  };

  std::vector<Value> found(finds, Value::truth(false));
  Value is_clean = Value::truth(true);
  bool has_echo = false;
  const std::function<Value(Value)> simplify = [&](Value value) { return machine.simplify(value); };
  for (size_t at = 0; at < bytes.size() && !is_clean.is(0); ++at) {
    const Value is_written = machine.simplify(ult(Value(at, 32), count)), byte = machine.simplify(bytes[at]);
    if (is_written.is(0)) break;
    const Value echoes = byte.is_concrete() ? Value::truth(false) : is_echo(byte);
    has_echo = has_echo || !echoes.is(0);
    for (size_t i = texts; i-- > 0;) {
      const Value completes = matchers[i].step(text(i), byte, is_written, echoes, simplify);
      if (completes.is(0)) continue;
      if (i < finds)
        found[i] = found[i] | (is_clean & completes);
      else
        is_clean = is_clean & ~completes;
    }
  }
  if (has_echo)
    machine.report({Caveat::Kind::Assumption, "a mere echo of the input does not count as output", ""});
  for (size_t i = 0; i < finds; ++i) {
    if (found[i].is(1)) return machine.end(output_ending(Ending::Kind::Goal, text(i)));
    if (!found[i].is(0)) machine.fork_ended(found[i], output_ending(Ending::Kind::Goal, text(i)));
  }
  if (is_clean.is(0)) return machine.end({Ending::Kind::Avoided, {}, "the output contains text to avoid"});
  machine.require(is_clean);
}

void GoalWatch::judge_ending(Machine& machine) const {
  const Ending ending = *machine.state().ending;
  if (ending.kind == Ending::Kind::Crashed && goals_.find_crash)
    machine.end({Ending::Kind::Goal, {}, "it crashes with " + ending.detail});
  if (ending.kind != Ending::Kind::Exited || !goals_.find_exit) return;
  const Value matches = eq(ending.code, *goals_.find_exit);
  if (matches.is(0)) return;
  machine.end({Ending::Kind::Goal, {}, fmt::format("it exits with status {}", *goals_.find_exit)});
  machine.require(matches);
}

} // namespace clew
