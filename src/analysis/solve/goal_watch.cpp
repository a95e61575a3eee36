#include "analysis/solve/goal_watch.h"

#include "analysis/conditions/expression.h"
#include "analysis/conditions/target.h"
#include "analysis/solve/matcher.h"
#include "base/error.h"
#include "base/text.h"
#include "cpu/calling.h"
#include "cpu/halt.h"
#include "os/input/stream.h"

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

GoalWatch::GoalWatch(const Goals& goals, const Launch& launch, Rig& rig)
    : goals_(goals), staging_(rig.staging), places_(rig.engine.places) {
  if (goals.count() == 0)
    throw UserError("there is no goal; give --find-output, --find, --find-exit, --find-crash, --find-return, "
                    "--check-condition-at or --target-string");
  if (goals.target && goals.target->bytes.empty()) throw UserError("the target string is empty");
  if (goals.find_return && launch.call.empty()) throw UserError("--find-return needs --call");
  if (launch.board && goals.find_exit)
    throw UserError("firmware does not exit; give --find, or --find-output with --console");
  if (launch.board && !launch.board->console && goals.find_output.size() + goals.avoid_output.size() != 0)
    throw UserError("firmware has no output but the --console, so give its address");
  if (std::ranges::count(goals.find_output, "") + std::ranges::count(goals.avoid_output, "") != 0)
    throw UserError("the text to find or to avoid is empty");
  if (goals.find_exit && (*goals.find_exit < 0 || *goals.find_exit > 255))
    throw UserError("an exit status is from 0 to 255, so it cannot be {}", *goals.find_exit);

  const auto watch = [&](const std::vector<std::string>& places, Ending::Kind kind,
                         uint64_t least_instructions) {
    for (const std::string& place : places)
      rig.places.add(place, kind == Ending::Kind::Goal ? PlaceWatch::Role::Goal : PlaceWatch::Role::Avoid,
                     [this, least_instructions,
                      ending = Ending{kind, {}, "it reaches " + escaped(place)}](Machine& machine) {
                       if (counts(machine) && staging_.since_start(machine.state()) >= least_instructions)
                         machine.end(ending);
                     });
  };
  watch(goals.find_places, Ending::Kind::Goal, 0);
  watch(goals.avoid_places, Ending::Kind::Avoided, 0);
  // One place can be both the start and the end of a loop's round.
  watch(goals.end_places, Ending::Kind::Avoided, 1);
  if (goals.find_return) rig.staging.on_return = [this](Machine& machine) { judge_return(machine); };
  for (const ConditionGoal& goal : goals.conditions)
    rig.places.add(goal.place, PlaceWatch::Role::Goal,
                   [this, &goal, expression = parse_condition(goal.expression, rig.engine.platform->arch())](
                       Machine& machine) {
                     if (counts(machine)) judge_condition(machine, expression, goal.place);
                   });
  if (!goals.target) return;
  rig.staging.watch(goals.target->place, goals.target->bytes.size());
  rig.hooks.on_watched_change = [this](Machine& machine) { judge_target(machine); };
}

void GoalWatch::meet_if(Machine& machine, Value holds, std::string what) const {
  Ending ending{Ending::Kind::Goal, {}, std::move(what)};
  if (machine.setup().follower && machine.state().path.model().evaluate(holds) == 0) return;
  if (on_met) on_met(machine, holds);
  holds = machine.setup().follower ? Value::truth(true) : machine.simplify(holds);
  if (holds.is(1)) return machine.end(std::move(ending));
  if (!holds.is(0)) machine.fork_ended(holds, std::move(ending));
}

void GoalWatch::judge_condition(Machine& machine, const Expression& expression,
                                const std::string& place) const {
  try {
    meet_if(machine, expression.evaluate(machine, places_), "the condition holds at " + escaped(place));
  } catch (const MemoryFault&) {
    machine.report(
        {Caveat::Kind::Gap, "the condition reads memory that is not mapped", "check its addresses"});
  }
}

void GoalWatch::judge_target(Machine& machine) const {
  const MemoryWatch watch = machine.memory().watch();
  machine.memory().set_watch({watch.start, watch.end});
  if (!is_armed_) return;
  const auto& [place, bytes] = *goals_.target;
  if (const Value holds = holds_target(machine, bytes); !holds.is(0))
    meet_if(machine, holds, fmt::format("the memory at {} holds the target string", escaped(place)));
  if (goals_.prunes() && !machine.state().ending && !machine.setup().follower)
    prune_for_target(machine, watch, bytes);
}

void GoalWatch::judge_return(Machine& machine) const {
  if (!is_armed_) return;
  const auto [value, given_width, differs] = *goals_.find_return;
  const bool fits_int =
      value == static_cast<uint32_t>(value) || static_cast<int64_t>(value) == to_signed(value, 32);
  const unsigned width = given_width != 0 ? given_width : fits_int ? 32 : 64;
  const Value result = call_result(machine, width), matches = eq(result, value) ^ differs;
  machine.report({Caveat::Kind::Assumption, fmt::format("the function's result has {} bits", width), ""});
  if (!machine.branch(matches)) {
    // An x86 function that returns a bool may leave anything in the other bytes.
    const bool is_x86 = machine.arch().id == ArchId::Amd64 || machine.arch().id == ArchId::X86;
    const Value low = resize(result, 8);
    if (is_x86 && given_width == 0 && !differs && value <= 1 &&
        machine.solver().bounds(machine.state().path, low).last <= 1 && is_possible(machine, eq(low, value)))
      machine.report({Caveat::Kind::Gap,
                      fmt::format("the result's lowest byte can be {} where the others are not 0", value),
                      fmt::format("give --find-return u8:{0} for a bool, or i32:{0} for an int", value)});
    if (const Value whole = call_result(machine, machine.arch().word_bits);
        given_width == 0 && differs && whole.width() > width &&
        is_possible(machine, ~eq(whole, resize(result, 64)) & ~eq(whole, resize_signed(result, 64))))
      machine.report({Caveat::Kind::Gap, "the result can differ in its high 32 bits alone",
                      "give --find-return a type: i64 for a long or a pointer, or i32 for an int"});
    return;
  }
  // If the result is a long after all, an answer had better suit that too.
  if (const Value whole = call_result(machine, machine.arch().word_bits); given_width == 0 && !differs)
    machine.prefer(eq(whole, value));
  machine.end({Ending::Kind::Goal,
               {},
               fmt::format("it returns {}{}", differs ? "other than " : "", static_cast<int64_t>(value))});
}

void GoalWatch::on_output(Machine& machine, int stream, std::span<const Value> bytes, Value count) {
  const size_t finds = goals_.find_output.size(), texts = finds + goals_.avoid_output.size();
  if (texts == 0 || !counts(machine) || machine.state().ending) return;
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
  // A byte that the path has pinned is no echo, and a merge may have undone that.
  if (has_echo && machine.state().components.find<Halt>())
    machine.state().components.edit<Halt>().needs_own_path = true;
  if (has_echo)
    machine.report({Caveat::Kind::Assumption, "a mere echo of the input does not count as output", ""});
  for (size_t i = 0; i < finds; ++i) {
    if (found[i].is(1)) return machine.end(output_ending(Ending::Kind::Goal, text(i)));
    if (!found[i].is(0)) machine.fork_ended(found[i], output_ending(Ending::Kind::Goal, text(i)));
  }
  const Ending avoided{Ending::Kind::Avoided, {}, "the output contains text to avoid"};
  if (is_clean.is(0)) return machine.end(avoided);
  if (seeks_miss && !is_clean.is(1)) machine.fork_ended(~is_clean, avoided);
  machine.require(is_clean);
}

void GoalWatch::judge_ending(Machine& machine) const {
  if (!counts(machine)) return;
  const Ending ending = *machine.state().ending;
  if (ending.kind == Ending::Kind::Crashed && goals_.find_crash)
    machine.end({Ending::Kind::Goal, {}, "it crashes with " + ending.detail});
  if (ending.kind != Ending::Kind::Exited || !goals_.find_exit) return;
  const Value matches = eq(ending.code, *goals_.find_exit);
  if (matches.is(0)) return;
  if (seeks_miss && matches.is_symbolic()) {
    if (machine.solver().decide(machine.state().path, matches) != false) machine.require(~matches);
    return;
  }
  machine.end({Ending::Kind::Goal, {}, fmt::format("it exits with status {}", *goals_.find_exit)});
  machine.require(matches);
}

} // namespace clew
