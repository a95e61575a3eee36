// Starting threads and processes.
#include "os/linux/descriptors.h"
#include "os/linux/settings.h"
#include "os/linux/shared_memory.h"
#include "os/linux/tasks/signals.h"

#include <csignal>
#include <fmt/core.h>
#include <sched.h>

namespace clew {
namespace {

struct Request {
  uint32_t flags;
  uint64_t stack = 0, parent_word = 0, child_word = 0, thread_pointer = 0;
  bool has(uint32_t flag) const { return (flags & flag) == flag; }
};

constexpr size_t most_threads = 1000;
/// What a thread shares with its creator. A process here shares none of it.
constexpr uint32_t thread_flags = CLONE_THREAD | CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND;
constexpr uint32_t other_flags = CSIGNAL | CLONE_VFORK | CLONE_SYSVSEM | CLONE_SETTLS | CLONE_PARENT_SETTID |
                                 CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID | CLONE_DETACHED | CLONE_UNTRACED;

Thread new_thread(const Call& call, const Request& request, uint32_t id) {
  const Thread& creator = call.state().thread();
  const bool is_thread = request.has(CLONE_THREAD);
  Thread thread{creator.registers, creator.pc, is_thread ? Components() : creator.components};
  edit_info(thread) = {.id = id, .exit_word = request.has(CLONE_CHILD_CLEARTID) ? request.child_word : 0};
  ThreadSignals& signals = thread.components.edit<ThreadSignals>();
  signals.blocked = creator.components.find<ThreadSignals>()->blocked;
  signals.pending.clear();
  if (request.stack != 0) thread.registers.set(call.system.arch.stack_pointer, request.stack);
  if (request.has(CLONE_SETTLS))
    thread.registers.set(call.system.arch.thread_pointer, request.thread_pointer);
  set_result(thread.registers, call.system, Value(0, 64));
  return thread;
}

Process new_process(const Call& call, const Request& request, uint32_t id) {
  State& state = call.state();
  const Process& parent = state.process();
  Process child{parent.memory, {new_thread(call, request, id)}, parent.components, parent.is_foreign};
  ProcessInfo& info = edit_info(child);
  info.parent = std::exchange(info.id, id);
  info.exit_signal = call.abi.signals.to_host(request.flags & CSIGNAL);
  info.is_traced = false;
  info.borrows_memory = request.has(CLONE_VM);
  info.holds_parent = request.has(CLONE_VFORK);
  Signals& signals = child.components.edit<Signals>();
  signals.pending.clear();
  signals.timers.clear();
  share_descriptors(state);
  return child;
}

void store_id(const Call& call, AddressSpace& memory, uint64_t address, uint32_t id) {
  if (memory.accessible(address, 4, Write) == 4)
    memory.write(address, call.machine.in_byte_order(Value(id, 32)));
}

Result clone(Call& call, const Request& request) {
  State& state = call.state();
  const bool is_thread = request.has(thread_flags) && !request.has(CLONE_VFORK);
  // The parent of a vfork waits, so its memory can go to the child and come back.
  const uint32_t allowed = other_flags | (is_thread ? thread_flags : request.has(CLONE_VFORK) ? CLONE_VM : 0);
  if ((request.flags & ~allowed) != 0)
    return call.give_up(fmt::format("clone with the flags {:#x}", request.flags));
  if (std::max(live_threads(state), state.processes.size()) >= most_threads)
    return call.unsupported(fmt::format("more than {} threads and processes", most_threads), EAGAIN);

  Schedule& schedule = state.components.edit<Schedule>();
  const uint32_t id = ++schedule.last_id;
  schedule.has_forked = schedule.has_forked || !is_thread;
  if (live_threads(state) == 1) start_slice(state);
  if (request.has(CLONE_PARENT_SETTID)) store_id(call, state.memory(), request.parent_word, id);
  if (is_thread) {
    call.machine.report({Caveat::Kind::Gap, "the program starts a thread, and only one schedule was tried",
                         "", Caveat::Cause::Chance});
    state.process().threads.push_back(new_thread(call, request, id));
  } else {
    if (has_shared_memory(state.memory())) report_race(call.machine);
    if (settings_of(state).has_fork_advice && !request.has(CLONE_VM))
      ignore(call, "MADV_DONTFORK or MADV_WIPEONFORK");
    state.processes.push_back(new_process(call, request, id));
    if (request.has(CLONE_VFORK)) call.edit_process().is_held = true;
  }
  if (request.has(CLONE_CHILD_SETTID))
    store_id(call, is_thread ? state.memory() : state.processes.back().memory, request.child_word, id);
  reschedule(state);
  return id;
}

Result clone_call(Call& call) {
  const auto& places = call.abi.clone;
  Request request{static_cast<uint32_t>(call.integer(places.flags)), call.number(places.stack)};
  if (request.has(CLONE_PARENT_SETTID)) request.parent_word = call.number(2);
  if (request.has(CLONE_CHILD_SETTID) || request.has(CLONE_CHILD_CLEARTID))
    request.child_word = call.number(places.child_id);
  if (request.has(CLONE_SETTLS)) request.thread_pointer = call.number(places.thread_pointer);
  // There it is the address of a segment's descriptor.
  if (request.has(CLONE_SETTLS) && call.system.arch.id == ArchId::X86)
    request.thread_pointer = call.load(request.thread_pointer + 4, 4);
  return clone(call, request);
}

Result fork_call(Call& call) {
  const uint32_t signal = call.abi.signals.to_guest(SIGCHLD);
  return clone(call, {call.name == "vfork" ? signal | CLONE_VM | CLONE_VFORK : signal});
}

} // namespace

void release_parent(State& state) {
  if (!info_of(state.process()).holds_parent) return;
  ProcessInfo& child = edit_info(state.process());
  if (Process* parent = find_process(state, child.parent)) {
    edit_info(*parent).is_held = false;
    if (child.borrows_memory) {
      parent->memory = state.memory();
      edit_info(*parent).heap_end = child.heap_end;
    }
  }
  child.holds_parent = child.borrows_memory = false;
  reschedule(state);
}

std::vector<SystemCall> clone_calls() {
  return {
      {"clone", clone_call},
      {"fork", fork_call},
      {"vfork", fork_call},
      // Callers fall back on clone.
      {"clone3", always<-ENOSYS>},
      {"set_tid_address",
       [](Call& call) -> Result {
         const uint64_t address = call.number(0);
         edit_info(call.state().thread()).exit_word = address;
         return info_of(call.state().thread()).id;
       }},
      {"set_robust_list",
       [](Call& call) -> Result {
         const uint64_t address = call.number(0);
         edit_info(call.state().thread()).robust_list = address;
         call.edit_process().has_robust_list = true;
         return 0;
       }},
      {"sched_yield", [](Call& call) -> Result { return end_slice(call.state()), 0; }},
  };
}

} // namespace clew
