#include "analysis/script/stepper.h"

#include "analysis/rig.h"
#include "analysis/script/files.h"
#include "cpu/calling.h"

namespace clew::script {
namespace {

constexpr uint64_t instructions_a_sprint = 1 << 24;
/// Where the last instruction may branch off to. VEX lists that before the block's own end.
std::optional<uint64_t> side_exit(const ir::Block& block) {
  for (size_t place = block.code.size(); place-- > 0 && block.code[place].code != ir::Code::Mark;)
    if (const ir::Instruction& at = block.code[place];
        at.code == ir::Code::ExitIf && at.jump() <= ir::Jump::Return)
      return block.code[at.b].number();
  return std::nullopt;
}

} // namespace

Stepper::Stepper(Program& program, const StopFlag& stop, TermStore* terms)
    : program_(program), machine_({.translator = program.translator,
                                   .kernel = program.kernel,
                                   .stop = stop,
                                   .hooks = &program.hooks,
                                   .observers = {this},
                                   .steward = this,
                                   .terms = terms,
                                   .disassemble = instruction_at_pc}),
      undefined_(machine_) {}

void Stepper::provide(uint64_t address, uint64_t size, Access access) {
  if (machine_.state().components.find<Trail>()) undefined_.provide(address, size, access);
}

bool Stepper::provide_file(const std::string& path) {
  const Trail* trail = machine_.state().components.find<Trail>();
  return trail && trail->makes_files && make_up_file(machine_, program_.system(), path);
}

Value Stepper::settle(Value address, unsigned size, Access access) {
  const uint64_t version = machine_.state().path.version();
  const Value settled = undefined_.settle(address, size, access);
  has_chosen_ = has_chosen_ || machine_.state().path.version() != version;
  return settled;
}

void Stepper::on_new_code(Machine& machine, Arrival arrival) {
  program_.summaries.on_new_code(machine, arrival.from != 0 ? arrival : trail_of(machine.state()).arrival);
}

void Stepper::on_output(Machine& machine, int stream, std::span<const Value> bytes, Value count) {
  if (stream > 2) return;
  machine.state().components.edit<Output>().append(stream, bytes, count);
  edit_trail(machine.state()).is_judged = false;
  pauses = mode_ == Mode::Sprinting && stops.at_output;
}

const Procedure* Stepper::procedure_at(uint64_t pc) const {
  const auto found = stops.procedures->find(program_.arch().code_address(pc));
  return found == stops.procedures->end() ? nullptr : &found->second;
}

const Procedure* Stepper::hook_for(const State& state) const {
  const Procedure* procedure = procedure_at(state.thread().pc);
  const bool is_due = procedure && procedure->kind == Procedure::Kind::Script &&
                      !state.thread().pending_jump && !state.ending;
  // A hook that has moved the pc has not run for the place that it has led to.
  const Step* last = is_due ? trail_of(state).last.get() : nullptr;
  return is_due && !(last && last->kind == JumpKind::NoHook && last->address == state.thread().pc) ? procedure
                                                                                                   : nullptr;
}

bool Stepper::is_stop(uint64_t pc) const {
  return procedure_at(pc) || std::ranges::binary_search(stops.extra, program_.arch().code_address(pc));
}

uint64_t Stepper::next_stop(uint64_t pc) const {
  const auto hooked = stops.procedures->upper_bound(pc);
  const auto extra = std::ranges::upper_bound(stops.extra, pc);
  return std::min(hooked == stops.procedures->end() ? ~uint64_t{0} : hooked->first,
                  extra == stops.extra.end() ? ~uint64_t{0} : *extra);
}

bool Stepper::is_in_stand_in(uint64_t pc) const {
  return program_.stand_ins() && program_.stand_ins()->holds(pc);
}

void Stepper::watch_stops() {
  for (const auto& [address, procedure] : *stops.procedures) program_.watch(address);
  for (const uint64_t address : stops.extra) program_.watch(address);
}

void Stepper::at_watched() {
  if (mode_ == Mode::Stepping || !is_stop(machine_.pc())) return;
  // Otherwise it is a trial run for a loop's summary, which must not skip the stop.
  if (mode_ == Mode::Sprinting)
    pauses = true;
  else
    machine_.end({Ending::Kind::Avoided});
}

size_t Stepper::admit(const ir::Block& block) {
  if (mode_ != Mode::Stepping) return 0;
  block_ = &block;
  const uint64_t start = program_.arch().code_address(block.address), done = machine_.state().instructions;
  const size_t size = block.bytes.size(), to_stop = next_stop(start) - start;
  const size_t room = is_routine_ ? size : end_ - std::min(end_, start);
  const uint64_t allowed = is_routine_ ? size : last_instruction_ - std::min(last_instruction_, done);
  is_cut_ = true;
  if (size > std::min(room, to_stop) || block.guest_instructions > allowed) {
    size_t count = 0, last = 0;
    for (const ir::Instruction& at : block.code) {
      if (at.code != ir::Code::Mark) continue;
      if (last > 0 && at.detail > room) return last;
      if (at.detail > 0 && (at.detail >= std::min(room, to_stop) || count >= allowed)) return at.detail;
      ++count, last = at.detail;
    }
    if (last > 0 && size > room) return last;
  }
  is_cut_ = false;
  return size;
}

void Stepper::run_piece(Run& run) {
  State& state = *run.state;
  const uint64_t start = state.thread().pc, before = state.instructions;
  if (state.memory().accessible(start, 1, Execute) == 0) {
    machine_.enter(state);
    if (state.memory().accessible(start, 1, Read) != 0 && !is_undefined(state.memory().read(start, 1)))
      provide(start, 1, Execute);
  }
  block_ = nullptr;
  machine_.run(state, 1);
  if (state.instructions == before) return;
  const Arrival arrival = machine_.arrival();
  edit_trail(state).arrival = arrival;
  run.kind = kind_of(arrival.jump);
  run.return_address = block_ ? block_->address + block_->bytes.size() : 0;
  // The engine also ends blocks at its own hooks, and where they grow long.
  const uint64_t pc = state.thread().pc;
  run.is_over = !block_ || is_cut_ || arrival.jump != ir::Jump::Plain || pc != run.return_address ||
                side_exit(*block_) || pc >= end_ || state.instructions >= last_instruction_ || is_stop(pc);
}

void Stepper::serve(Run& run, const Procedure& procedure) {
  machine_.enter(*run.state);
  try {
    if (procedure.kind == Procedure::Kind::StandIn)
      program_.call_stand_in(machine_, procedure.name);
    else if (procedure.kind == Procedure::Kind::Unknown)
      CallFrame(machine_).finish(unknown_result(machine_, program_.arch().word_bits));
    else
      machine_.end({Ending::Kind::Exited, Value(0, 8)});
  } catch (const MemoryFault& fault) {
    program_.kernel.fault(machine_, fault);
  }
  ++run.state->instructions;
  run.is_over = true;
  run.kind = JumpKind::Return;
}

void Stepper::take_forks(Run& run, Successors& out) {
  const bool is_of_number = std::exchange(has_fixed_number, false);
  for (std::unique_ptr<State>& fork : std::exchange(machine_.forks(), {})) {
    // Only the other side of a jump does not start its instruction afresh.
    const bool has_jumped = fork->instructions > fork->last_fork.instructions;
    const Value guard = fork->unchecked;
    Run other{std::move(fork), has_jumped || sprint_start_, JumpKind::Boring, 0, guard};
    if (has_jumped) run.guard = ~guard;
    if (!other.state->last_fork.deferred) {
      waiting_.push_back(std::move(other));
      continue;
    }
    if (sprint_start_) record(other);
    Trail& trail = edit_trail(*other.state);
    trail.has_other_number = is_of_number;
    trail.unusual_turns += !is_of_number;
    out.unusual.push_back(std::move(other.state));
  }
}

/// False if the state is impossible.
bool Stepper::run_to_end(Run& run, Successors& out) {
  State& state = *run.state;
  for (bool has_run = false; is_feasible(run); has_run = true) {
    if (state.ending || machine_.setup().stop.raised() || ((has_run || run.is_over) && is_halted(state)))
      return true;
    if (state.thread().pending_jump) {
      if (!resolve_jump(run)) return true;
      continue;
    }
    const uint64_t pc = state.thread().pc;
    if (run.is_over && (!is_routine_ || !is_in_stand_in(pc) || is_stop(pc))) return true;
    run.is_over = false;
    if (const Procedure* procedure = procedure_at(pc);
        procedure && procedure->kind != Procedure::Kind::Script)
      serve(run, *procedure);
    else
      run_piece(run);
    take_forks(run, out);
  }
  return false;
}

void Stepper::record(Run& run) {
  State& state = *run.state;
  // As in angr, a state that has exited stands where it called `exit`.
  if (state.ending && !sprint_start_ && (is_routine_ || run.kind == JumpKind::Exit))
    return void(state.thread().pc = address_);
  Trail& trail = edit_trail(state);
  auto step = std::make_shared<Step>();
  step->is_foreign = machine_.setup().terms == nullptr;
  step->previous = sprint_start_ && trail.is_sprinting ? trail.last->previous : std::move(trail.last);
  trail.is_sprinting = sprint_start_ && run.guard.is(1);
  step->guard = run.guard;
  trail.last = step;
  if (sprint_start_) {
    step->sprint = std::make_unique<Sprint>(Sprint{sprint_start_, state.path, state.instructions});
    if (step->is_foreign) sprints_.push_back(step);
    return;
  }
  const Arch& arch = program_.arch();
  const Value top = state.thread().registers.get(arch.stack_pointer);
  if (is_routine_ && run.kind == JumpKind::Return && top.is_concrete()) {
    // A stand-in that calls the program is returned to.
    const bool is_readable =
        state.memory().accessible(top.number(), arch.word_bytes(), Read) == arch.word_bytes();
    const Value back = arch.calls.link ? state.thread().registers.get(*arch.calls.link)
                       : is_readable   ? state.memory().read(top.number(), arch.word_bytes())
                                       : Value();
    if (back.is_concrete() && is_in_stand_in(back.number()))
      run.kind = JumpKind::Call, run.return_address = back.number();
  }
  if (state.ending && state.ending->kind == Ending::Kind::Exited) run.kind = JumpKind::Exit;
  step->address = address_;
  step->instructions = is_routine_ ? 0 : state.instructions - first_instruction_;
  step->target = state.thread().pending_jump.value_or(machine_.word(state.thread().pc));
  step->kind = run.kind;
  step->return_address = run.return_address;
  step->stack_pointer = top.is_concrete() ? top.number() : 0;
}

void Stepper::complete(Run run, Successors& out) {
  const size_t first = out.states.size();
  for (size_t next = 0;; run = std::move(waiting_[next++])) {
    mode_ = Mode::Stepping;
    const bool is_possible = run_to_end(run, out);
    mode_ = Mode::Idle;
    if (is_possible || out.keeps_impossible) {
      record(run);
      (is_possible ? out.states : out.impossible).push_back(std::move(run.state));
    }
    if (next == waiting_.size()) break;
  }
  waiting_.clear();
  sprint_start_.reset();
  if (!is_routine_ && block_ && out.states.size() == first + 2 &&
      side_exit(*block_) == out.states.back()->thread().pc)
    std::swap(out.states[first], out.states.back());
  // Another model may make other text of the same output.
  if (out.states.size() > first + 1)
    for (const std::unique_ptr<State>& state : std::span(out.states).subspan(first))
      if (!state->components.find<Output>()->is_concrete()) edit_trail(*state).is_judged = false;
}

void Stepper::begin(const State& state, BlockLimit limit) {
  address_ = state.thread().pc;
  end_ = program_.arch().code_address(address_) + limit.bytes;
  first_instruction_ = state.instructions;
  last_instruction_ = state.instructions + limit.instructions;
  const Procedure* procedure = procedure_at(address_);
  is_routine_ = is_in_stand_in(address_) || (procedure && procedure->kind != Procedure::Kind::Script);
  // An exception may have left these behind.
  waiting_.clear();
  machine_.forks().clear();
  sprint_start_.reset();
  pauses = has_fixed_number = false;
  block_ = nullptr;
}

/// A step that has chosen a number, or a target, is made again with all conditions known.
template <class Attempt>
void Stepper::on_trust(std::unique_ptr<State> state, Successors& out, Attempt&& attempt) {
  if (may_postpone && !state->ending) {
    const size_t states = out.states.size(), unusual = out.unusual.size();
    auto before = trail_of(*state).postponed.is(1) ? nullptr : std::make_unique<State>(*state);
    has_chosen_ = false;
    attempt(std::move(state));
    if (!before || (!has_chosen_ && out.unusual.size() == unusual)) return;
    out.states.resize(states), out.unusual.resize(unusual);
    state = std::move(before);
  }
  if (verify(*state))
    attempt(std::move(state));
  else if (out.keeps_impossible)
    out.impossible.push_back(std::move(state));
}

void Stepper::step(std::unique_ptr<State> state, BlockLimit limit, Successors& out) {
  on_trust(std::move(state), out, [&](std::unique_ptr<State> checked) {
    if (checked->ending) return out.states.push_back(std::move(checked));
    begin(*checked, limit);
    complete({std::move(checked)}, out);
  });
}

void Stepper::finish(std::unique_ptr<State> state, uint64_t address, JumpKind kind, Successors& out) {
  begin(*state, {});
  address_ = address;
  is_routine_ = false;
  uint64_t return_address = 0;
  if (kind == JumpKind::Call) {
    machine_.enter(*state);
    return_address = state->path.model().evaluate(CallFrame(machine_).return_address());
  }
  complete({std::move(state), true, kind, return_address}, out);
}

void Stepper::sprint(std::unique_ptr<State> state, Successors& out) {
  // An impossible path may loop for ever.
  if (!verify(*state)) return;
  if (!state->unchecked.is(1) || state->ending) return out.states.push_back(std::move(state));
  begin(*state, {});
  is_routine_ = true;
  if (const Trail& trail = trail_of(*state); trail.is_sprinting) {
    sprint_start_ = trail.last->sprint->start;
  } else {
    sprint_start_ = std::make_shared<State>(*state);
    edit_trail(*sprint_start_).last.reset();
    edit_trail(*sprint_start_).notes.reset();
  }
  edit_trail(*state).arrival = {};
  mode_ = Mode::Sprinting;
  machine_.run(*state, instructions_a_sprint);
  pauses = false;
  Run run{std::move(state), true};
  take_forks(run, out);
  complete(std::move(run), out);
}

} // namespace clew::script
