// Steps, searches and histories.
#include "analysis/script/blocks.h"
#include "analysis/script/explorer.h"
#include "analysis/script/history.h"
#include "bindings/script/handles.h"
#include "search/watchdog.h"

namespace clew::python {
namespace {

using namespace script;

JumpKind jump_named(const std::string& name) {
  const auto* found = std::ranges::find(jump_names, name);
  if (found == std::end(jump_names)) fail(PyExc_ValueError, "Clew does not provide the jumpkind {}", name);
  return static_cast<JumpKind>(found - std::begin(jump_names));
}

std::vector<uint64_t> code_addresses(const Arch& arch, std::vector<uint64_t> addresses) {
  for (uint64_t& address : addresses) address = arch.code_address(address);
  std::ranges::sort(addresses);
  return addresses;
}

/// The possible successors, the impossible ones and the unusual ones.
nb::object step(const Path& path, uint32_t bytes, uint32_t instructions, std::vector<uint64_t> stops) {
  std::unique_ptr<State> state = path.fork();
  Successors next{.keeps_impossible = true};
  {
    const Interruptible interruptible(*path.project);
    Stepper& stepper = path.project->stepper();
    stepper.stops.extra = code_addresses(path.project->arch(), std::move(stops));
    stepper.step(std::move(state), {bytes, instructions}, next);
  }
  check_signals();
  return nb::make_tuple(to_paths(path.project, next.states), to_paths(path.project, next.impossible),
                        to_paths(path.project, next.unusual));
}

nb::list finish(const Path& path, uint64_t address, const std::string& kind) {
  const JumpKind jump = jump_named(kind);
  std::unique_ptr<State> state = path.fork();
  std::optional<Interruptible> interruptible;
  if (!state->unchecked.is(1) || state->thread().pending_jump) interruptible.emplace(*path.project);
  Successors next;
  path.project->stepper().finish(std::move(state), address, jump, next);
  return to_paths(path.project, next.states);
}

nb::list accesses(const Path& path) {
  nb::list all;
  for (const auto& [is_write, address, value, condition] : foresee_accesses(*path.project, *path.state))
    all.append(nb::make_tuple(is_write, bit_vector(address), bit_vector(value), Ast{Sort::Bool, condition}));
  return all;
}

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds turn(10);

/// Paths can multiply so fast that the kernel would soon kill the process.
void check_memory() {
  if (resident_bytes() > default_memory_limit())
    fail(PyExc_MemoryError,
         "the search's states fill half of the machine's memory; avoid, drop or merge some");
}

class PythonScript final : public Script {
public:
  PythonScript(std::shared_ptr<Project> project, Stops stops, nb::handle judge, nb::handle step)
      : project_(std::move(project)), stops_(std::move(stops)), judge_(judge), step_(step) {}

  /// The state of a path of this project. It is copied unless nothing else can reach it.
  std::unique_ptr<State> take(nb::handle object) const {
    Path& path = nb::cast<Path&>(object);
    if (path.project != project_) fail(PyExc_ValueError, "a state belongs to another project");
    return Py_REFCNT(object.ptr()) == 1 ? std::move(path.state) : path.fork();
  }

  /// Python may have used the stepper, and changed the hooks.
  Stepper& restore() const {
    Stepper& stepper = project_->stepper();
    stepper.stops.extra = stops_.extra;
    stepper.stops.at_output = stops_.at_output;
    return stepper;
  }

  Judgement judge(std::unique_ptr<State>& state) override {
    const nb::object path = nb::cast(Path(project_, std::move(state)));
    try {
      const int verdict = nb::cast<int>(judge_(path));
      state = take(path);
      restore();
      return verdict > 0 ? Judgement::Found : verdict < 0 ? Judgement::Avoided : Judgement::Open;
    } catch (...) {
      state = std::make_unique<State>(*nb::cast<Path&>(path).state);
      throw;
    }
  }

  States step(std::unique_ptr<State> state) override {
    const auto paths = nb::cast<nb::list>(step_(Path(project_, std::move(state))));
    States states;
    for (size_t index = 0; index < paths.size(); ++index) {
      const nb::object path = paths[index];
      paths[index] = nb::none();
      states.push_back(take(path));
    }
    restore();
    return states;
  }

  void poll() override {
    leave_if_exiting();
    const bool was_stopped = project_->stop.raised();
    check_signals();
    if (was_stopped) lower(project_->stop);
    if (Clock::now() < next_yield_) return;
    check_memory();
    // Python's other threads get their turn.
    without_gil(project_->stop, [] {});
    restore();
    next_yield_ = Clock::now() + turn;
  }

  void run_unlocked(StopFlag& stop, const std::function<void()>& work) override { without_gil(stop, work); }

private:
  std::shared_ptr<Project> project_;
  Stops stops_;
  nb::handle judge_, step_;
  Clock::time_point next_yield_ = Clock::now() + turn;
};

/// Fills `out` with the active, found, avoided, stopped and unusual paths, even if it raises. With
/// `work_before` the paths are unusual ones. Returns the work done.
uint64_t explore(const ProjectHandle& handle, const nb::list& paths, std::vector<uint64_t> find,
                 std::vector<uint64_t> avoid, bool avoids_first, std::optional<size_t> wanted, uint8_t asking,
                 nb::handle judge, std::optional<uint64_t> rounds, bool merges, nb::handle step,
                 std::optional<uint64_t> work_before, nb::list out) {
  const Arch& arch = handle.project->arch();
  const Goal goal{code_addresses(arch, std::move(find)),
                  code_addresses(arch, std::move(avoid)),
                  avoids_first,
                  wanted.value_or(~size_t{0}),
                  rounds.value_or(~uint64_t{0}),
                  static_cast<Goal::Asking>(std::min<uint8_t>(asking, 2)),
                  merges};
  Stops stops{.at_output = goal.asking == Goal::Asking::AfterOutput};
  std::ranges::merge(goal.find, goal.avoid, std::back_inserter(stops.extra));
  PythonScript script(handle.project, std::move(stops), judge, step);
  Stashes stashes;
  for (const nb::handle path : paths) {
    stashes.active.push_back(script.take(nb::borrow(path)));
    edit_trail(*stashes.active.back()).is_judged = false;
  }
  const auto deliver = [&] {
    for (States* stash :
         {&stashes.active, &stashes.found, &stashes.avoided, &stashes.stopped, &stashes.unusual})
      out.append(to_paths(handle.project, *stash));
  };
  const Machine& machine = script.restore().machine();
  const uint64_t start = machine.work();
  try {
    const Job job(handle.project->stop, Job::Kind::CallsPython);
    const Interruptible interruptible(*handle.project);
    Explorer explorer(script.restore(), goal, &script, stashes);
    work_before ? explorer.try_unusual(*work_before) : explorer.explore();
  } catch (...) {
    deliver();
    throw;
  }
  deliver();
  return machine.work() - start;
}

/// A step of a history, or what comes before the first.
struct StepHandle {
  std::shared_ptr<Project> project;
  std::shared_ptr<Step> step;

  /// Runs `work(stepper, step)`, which may run sprints again.
  template <class Work>
  auto read(Work&& work) const {
    std::optional<Interruptible> interruptible;
    if (step && step->depth == 0) interruptible.emplace(*project);
    return work(project->stepper(), step.get());
  }
  const Step& spelt() const {
    if (step->sprint) read([](Stepper& stepper, Step* last) { spell_out(stepper, *last); });
    return *step;
  }
};

nb::object describe(const Step& step) {
  return nb::make_tuple(step.address, name_of(step.kind), bit_vector(step.target),
                        Ast{Sort::Bool, step.guard}, step.return_address, step.stack_pointer,
                        step.instructions);
}

nb::list describe_all(const std::vector<const Step*>& steps) {
  nb::list all;
  for (const Step* step : steps) all.append(describe(*step));
  return all;
}

void bind_history(nb::module_& module) {
  nb::class_<StepHandle>(module, "Step", nb::is_final())
      .def("last", [](const StepHandle& self) { return self.step ? describe(self.spelt()) : nb::none(); })
      .def("previous",
           [](const StepHandle& self) {
             return self.step ? std::optional(StepHandle{self.project, self.spelt().previous}) : std::nullopt;
           })
      .def("depth", [](const StepHandle& self) { return self.read(depth_of); })
      .def("all", [](const StepHandle& self) { return describe_all(self.read(steps_until)); })
      .def("calls", [](const StepHandle& self) { return describe_all(self.read(open_calls)); })
      .def("addresses", [](const StepHandle& self) {
        nb::list addresses;
        for (const Step* step : self.read(steps_until)) addresses.append(step->address);
        return addresses;
      });
}

} // namespace

void bind_stepping(nb::module_& module, nb::class_<Path>& path, nb::class_<ProjectHandle>& project) {
  bind_history(module);
  path.def("step", step)
      .def("finish", finish)
      .def("history",
           [](const Path& self) {
             return StepHandle{self.project, trail_of(*self.state).last};
           })
      .def("join_last_steps", [](const Path& self) { join_last_steps(*self.state); })
      .def("accesses", accesses)
      .def_prop_ro("hook", [](const Path& self) {
        const Procedure* hook = self.project->stepper().hook_for(*self.state);
        return hook ? std::optional(hook->address) : std::nullopt;
      });
  project.def("explore", explore, "paths"_a, "find"_a, "avoid"_a, "avoids_first"_a, "wanted"_a.none(),
              "asking"_a, "judge"_a.none(), "rounds"_a.none(), "merges"_a, "step"_a, "work_before"_a.none(),
              "out"_a);
}

} // namespace clew::python
