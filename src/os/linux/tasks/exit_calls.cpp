// How threads and processes end, and how their parents learn of it.
#include "base/error.h"
#include "base/text.h"
#include "os/linux/descriptors.h"
#include "os/linux/shared_memory.h"
#include "os/linux/tasks/signals.h"

#include <csignal>
#include <sys/wait.h>

namespace clew {
namespace {

void check_loader(const Call& call) {
  const LoaderMessage* message = call.state().components.find<LoaderMessage>();
  const auto says = [&](std::string_view words) { return message->text.find(words) != std::string::npos; };
  const bool cannot_link = message && (says("error while loading shared libraries") || says("(required by") ||
                                       says("symbol lookup error"));
  if (!cannot_link || !call.is_from_loader()) return;
  const std::string cause =
      "the dynamic loader gave up: " + escaped(message->text.substr(0, message->text.find('\n')));
  const std::string advice = "give the program's libraries with --sysroot or --mount";
  if (call.state().process().is_foreign) return call.machine.report({Caveat::Kind::Gap, cause, advice});
  // Input that takes over the program can make the loader exit too, but that is only the end of a path.
  if (call.state().path.variable_bits() == 0) throw UserError("{}; {}", cause, advice);
}

Result exit_process(Call& call) {
  check_loader(call);
  end_process(call.machine, call.system, {Ending::Kind::Exited, resize(call.value(0), 8), ""});
  return std::nullopt;
}

Result exit_thread(Call& call) {
  State& state = call.state();
  if (std::ranges::count_if(state.process().threads, std::not_fn(has_exited)) == 1) return exit_process(call);
  const ThreadInfo info = info_of(state.thread());
  const auto is_mapped = [&](uint64_t address) {
    return state.memory().accessible(address, call.word(), Write) >= 4;
  };
  if (is_mapped(info.robust_list) && call.load(info.robust_list, call.word()) != info.robust_list)
    return call.give_up("the release of a robust mutex whose owner exits");
  if (is_mapped(info.exit_word)) {
    state.memory().write(info.exit_word, Value(0, 32));
    wake_futex(state, info.exit_word, 1);
  }
  edit_info(state.thread()).wait = {Wait::For::Exited};
  reschedule(state);
  return std::nullopt;
}

Signal child_signal(const System& system, const ProcessInfo& child, int number) {
  const auto& [kind, code, detail] = *child.status;
  const bool has_exited = kind == Ending::Kind::Exited;
  return {.number = number,
          .code = has_exited ? CLD_EXITED : CLD_KILLED,
          .sender = child.id,
          .value = has_exited ? resize(code, 64)
                              : Value(system.abi->signals.to_guest(static_cast<int>(code.number())), 64)};
}

void tell_parent(Machine& machine, const System& system) {
  State& state = machine.state();
  const ProcessInfo child = info_of(state.process());
  Process* parent = find_process(state, child.parent);
  const SignalAction action = parent ? action_of(*parent, SIGCHLD) : SignalAction{};
  if (!parent || action.is_ignore() || (action.flags & SA_NOCLDWAIT) != 0)
    edit_info(state.process()).is_reaped = true;
  if (!parent) return;
  if (action.has_handler()) report_race(machine);
  if (child.exit_signal > 0) send_signal(state, *parent, child_signal(system, child, child.exit_signal));
  wake_all(state, Wait::For::Child);
}

/// Which children a call waits for: 0 stands for any.
struct Choice {
  uint32_t id = 0, group = 0;
};

/// Calls `report` with a child that has ended, or with null if there is none yet and the guest will not wait.
template <class Report>
Result wait_for_child(Call& call, Choice choice, int options, Report&& report) {
  std::vector<Process*> children;
  for (Process& process : call.state().processes)
    if (const ProcessInfo& info = info_of(process); info.parent == call.process().id && !info.is_reaped &&
                                                    (choice.id == 0 || info.id == choice.id) &&
                                                    (choice.group == 0 || info.group == choice.group))
      children.push_back(&process);
  if (children.empty()) return -ECHILD;
  if (children.size() > 1 || (options & WNOHANG) != 0) report_race(call.machine);
  for (Process* child : children) {
    if (!info_of(*child).status) continue;
    const Result result = report(&info_of(*child));
    if ((options & WNOWAIT) == 0) edit_info(*child).is_reaped = true;
    return result;
  }
  return (options & WNOHANG) != 0 ? report(nullptr)
                                  : block(call, {.what = Wait::For::Child, .restarts = true});
}

void clear_usage(const Call& call, uint64_t address) {
  Record().pad_to(18 * call.word()).store_unless_null(call, address);
}

Result wait_call(Call& call) {
  const int64_t target = call.integer(0);
  const uint64_t status = call.number(1), usage = call.name == "wait4" ? call.number(3) : 0;
  const Choice choice{static_cast<uint32_t>(target > 0 ? target : 0),
                      target == 0 ? call.process().group : static_cast<uint32_t>(target < -1 ? -target : 0)};
  return wait_for_child(call, choice, call.integer(2), [&](const ProcessInfo* child) -> Result {
    if (!child) return 0;
    const Signal signal = child_signal(call.system, *child, SIGCHLD);
    Record()
        .field(4, signal.code == CLD_EXITED ? signal.value << 8 : signal.value)
        .store_unless_null(call, status);
    clear_usage(call, usage);
    return child->id;
  });
}

Result wait_with_info(Call& call) {
  const int kind = call.integer(0), options = call.integer(3);
  const uint32_t target = call.integer(1);
  const uint64_t info = call.number(2), usage = call.number(4);
  if (kind > P_PGID || (options & WEXITED) == 0) return call.unsupported("that form of waitid", EINVAL);
  const Choice choice{kind == P_PID ? target : 0, kind != P_PGID ? 0
                                                  : target != 0  ? target
                                                                 : call.process().group};
  return wait_for_child(call, choice, options, [&](const ProcessInfo* child) {
    clear_usage(call, usage);
    return (child ? info_record(call.system, child_signal(call.system, *child, SIGCHLD))
                  : Record().pad_to(32))
        .store_unless_null(call, info);
  });
}

/// A signal that another process has sent to stop it is no fault.
bool is_sought_crash(Machine& machine, const Ending& ending) {
  const auto is_signal = [&](int signal) { return ending.code.is(signal); };
  return ending.kind == Ending::Kind::Crashed &&
         std::ranges::any_of(std::array{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}, is_signal) &&
         !machine.state().process().is_foreign &&
         std::ranges::any_of(machine.setup().observers, &Observer::seeks_crashes_of_children);
}

} // namespace

void end_process(Machine& machine, const System& system, Ending ending) {
  constexpr uint64_t daemon_instructions = 2'000'000'000;
  State& state = machine.state();
  Process& process = state.process();
  const uint32_t id = info_of(process).id;
  const auto is_other = [&](const Process& other) { return &other != &process && !info_of(other).status; };
  if (id == guest_pid && std::ranges::none_of(state.processes, is_other))
    return machine.end(std::move(ending));
  if (is_sought_crash(machine, ending)) return machine.end(std::move(ending));

  publish_shared_memory(state);
  release_parent(state);
  close_descriptors(state, false);
  keep_only_current_thread(state);
  edit_info(state.thread()).wait = {Wait::For::Exited};
  process.components.edit<Signals>() = {};
  edit_info(process).status = ending;
  for (Process& child : state.processes) {
    if (info_of(child).parent != id) continue;
    edit_info(child).parent = init_pid;
    if (info_of(child).status) edit_info(child).is_reaped = true;
  }
  tell_parent(machine, system);
  reschedule(state);
  if (id != guest_pid && ending.kind == Ending::Kind::Crashed)
    machine.report({Caveat::Kind::Assumption,
                    "a child process crashes, which does not count as a crash of the program", ""});
  if (id != guest_pid) return;
  limit_lingering(state);
  Schedule& schedule = state.components.edit<Schedule>();
  schedule.first_ending = std::move(ending);
  schedule.last_instruction = state.instructions + daemon_instructions;
}

void keep_only_current_thread(State& state) {
  std::vector<Thread>& threads = state.process().threads;
  std::swap(threads[0], threads[std::exchange(state.current_thread, 0)]);
  threads.resize(1);
}

std::vector<SystemCall> exit_calls() {
  return {{"exit", exit_thread},
          {"exit_group", exit_process},
          {"wait4", wait_call},
          {"waitpid", wait_call},
          {"waitid", wait_with_info}};
}

} // namespace clew
