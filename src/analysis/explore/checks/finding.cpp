#include "analysis/explore/checks/finding.h"

#include "base/plural.h"

#include <fmt/core.h>

namespace clew {
namespace {

constexpr uint64_t check_conflicts = 1000;

Ending ending_for(const Finding& finding) {
  return {Ending::Kind::Goal, {}, std::string(bug_name(finding.kind))};
}

} // namespace

std::string_view bug_name(BugKind kind) {
  constexpr std::string_view names[] = {"out-of-bounds",
                                        "use-after-free",
                                        "double-free",
                                        "invalid-free",
                                        "null-dereference",
                                        "division-by-zero",
                                        "assertion",
                                        "abort",
                                        "illegal-instruction",
                                        "controlled-jump",
                                        "format-string",
                                        "stack-overflow",
                                        "crash",
                                        "leak",
                                        "uninitialized-read",
                                        "signed-overflow",
                                        "reported-error",
                                        "kernel-oops",
                                        "kernel-bug",
                                        "kernel-panic"};
  return names[static_cast<size_t>(kind)];
}

void report_finding(Machine& machine, Finding finding) {
  machine.end(ending_for(finding));
  machine.state().components.edit<Finding>() = std::move(finding);
}

void suspect(Machine& machine, Value is_bad, const std::function<Finding()>& make_finding) {
  State& state = machine.state();
  if (is_bad.is(0) || state.ending) return;
  Solver& solver = machine.solver();
  if (solver.decide(state.path, is_bad) == false) return;
  PathCondition failing = state.path, passing = state.path;
  const Verdict can_fail = solver.assume(failing, is_bad, check_conflicts);
  if (can_fail == Verdict::Unsat) return;
  const Verdict can_pass = solver.assume(passing, ~is_bad, check_conflicts);
  if (can_pass == Verdict::Unsat) return report_finding(machine, make_finding());

  Finding finding = make_finding();
  const uint64_t pc = machine.pc();
  machine.fork_ended(is_bad, ending_for(finding));
  State& failed = *machine.forks().back();
  failed.thread().pc = pc;
  failed.components.edit<Finding>() = std::move(finding);
  if (can_fail == Verdict::Sat) failed.path = std::move(failing);
  if (can_pass == Verdict::Sat)
    state.path = std::move(passing);
  else
    machine.require(~is_bad);
}

void sharpen(Machine& machine, const Finding& finding) {
  PathCondition& path = machine.state().path;
  Solver& solver = machine.solver();
  const auto holds = [&](Value wish) { return solver.assume(path, wish, check_conflicts) == Verdict::Sat; };
  const auto lessen = [&](Value value) { holds(eq(value, solver.minimize(path, value, check_conflicts))); };
  holds(finding.wish);
  if (!finding.overrun) return;
  const Overrun& overrun = *finding.overrun;
  const Value offset = overrun.address - overrun.start;
  if (overrun.extent.is_symbolic()) holds(ne(overrun.extent, 0)), lessen(overrun.extent);
  if (!holds(ule(offset, overrun.extent))) lessen(holds(slt(offset, 0)) ? -offset : offset);
  lessen(overrun.size);
}

std::optional<Claim> claim_of(Machine& machine, const Finding& finding) {
  const std::optional<Overrun>& overrun = finding.overrun;
  if (!overrun || overrun->is_on_heap) return finding.claim;
  const uint64_t origin = overrun->is_on_stack ? stack_pointer(machine) : 0;
  return Claim{machine.pc(), machine.state().path.model().evaluate(overrun->address - origin),
               overrun->start - origin, overrun->is_on_stack};
}

std::string describe(Machine& machine, const Finding& finding) {
  if (!finding.overrun) return finding.what;
  const Overrun& overrun = *finding.overrun;
  const Model& model = machine.state().path.model();
  const uint64_t extent = model.evaluate(overrun.extent), size = model.evaluate(overrun.size);
  const int64_t offset = to_signed(model.evaluate(overrun.address - overrun.start), overrun.address.width());
  return fmt::format("{} of {} at offset {} of {}, which has {}", finding.what, counted(size, "byte"), offset,
                     overrun.object, counted(extent, "byte"));
}

} // namespace clew
