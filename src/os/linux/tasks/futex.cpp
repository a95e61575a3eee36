#include "os/linux/tasks/tasks.h"

#include <ctime>
#include <fmt/core.h>
#include <linux/futex.h>

namespace clew {
namespace {

FutexKey key_of(const State& state, uint64_t address) {
  const Mapping* mapping = state.memory().mappings().find(address);
  if (mapping && mapping->shared_object != 0)
    return {0, mapping->shared_object, address - mapping->start + mapping->file_offset};
  return {info_of(state.process()).id, 0, address};
}

/// Up to `most` of them, those that have waited longest first.
std::vector<Thread*> waiters(State& state, FutexKey key, int most, uint32_t bits = FUTEX_BITSET_MATCH_ANY) {
  std::vector<Thread*> found;
  for (Process& process : state.processes)
    for (Thread& thread : process.threads)
      if (const Wait& wait = info_of(thread).wait;
          wait.what == Wait::For::Futex && wait.futex == key && (wait.futex_bits & bits) != 0)
        found.push_back(&thread);
  std::ranges::sort(found, {}, [](const Thread* thread) { return info_of(*thread).wait.since; });
  found.resize(std::min<size_t>(found.size(), std::max(most, 0)));
  return found;
}

int wake_waiters(State& state, uint64_t address, int most, uint32_t bits = FUTEX_BITSET_MATCH_ANY) {
  const std::vector<Thread*> found = waiters(state, key_of(state, address), most, bits);
  for (Thread* thread : found) {
    edit_info(*thread).wait.was_woken = true;
    wake(state, *thread);
  }
  return static_cast<int>(found.size());
}

bool holds(const Call& call, uint64_t address, unsigned argument) {
  return call.machine.branch(
      eq(call.machine.load(call.machine.word(address), 4), resize(call.value(argument), 32)));
}

Result wait_on(Call& call, uint64_t address, int operation) {
  if (info_of(call.state().thread()).wait.was_woken) return 0;
  const bool has_bits = (operation & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET;
  const uint32_t bits = has_bits ? call.integer(5) : FUTEX_BITSET_MATCH_ANY;
  std::optional<uint64_t> timeout;
  if (const uint64_t given = call.number(3); given != 0 && !(timeout = load_time(call, given)))
    return -EINVAL;
  if (bits == 0) return -EINVAL;
  if (timeout && has_bits)
    timeout = time_until(call, (operation & FUTEX_CLOCK_REALTIME) != 0 ? CLOCK_REALTIME : CLOCK_MONOTONIC,
                         *timeout);
  if (!holds(call, address, 2)) return -EAGAIN;
  Wait& wait = edit_info(call.state().thread()).wait;
  wait.futex = key_of(call.state(), address);
  wait.futex_bits = bits;
  return block(call, {Wait::For::Futex, timeout, -ETIMEDOUT, !timeout});
}

Result requeue(Call& call, uint64_t address, bool compares) {
  const int most_woken = call.integer(2), most_moved = call.integer(3);
  const FutexKey target = key_of(call.state(), call.number(4));
  if (compares && !holds(call, address, 5)) return -EAGAIN;
  const int woken = wake_waiters(call.state(), address, most_woken);
  const std::vector<Thread*> moved = waiters(call.state(), key_of(call.state(), address), most_moved);
  for (Thread* thread : moved) edit_info(*thread).wait.futex = target;
  return woken + moved.size();
}

/// Changes a second word, and wakes its waiters too if its old value passes a test.
Result change_and_wake(Call& call, uint64_t address) {
  const int most = call.integer(2), most_others = call.integer(3);
  const uint64_t other = call.number(4);
  const uint32_t code = call.integer(5), change = code >> 28 & 7, test = code >> 24 & 15;
  const auto old = static_cast<int32_t>(call.load(other, 4)), limit = static_cast<int32_t>(code << 20) >> 20;
  uint32_t operand = static_cast<int32_t>(code << 8) >> 20;
  if ((code >> 28 & FUTEX_OP_OPARG_SHIFT) != 0) operand = 1U << operand % 32;
  const uint32_t changed[] = {operand, old + operand, old | operand, old & ~operand, old ^ operand};
  const bool passes[] = {old == limit, old != limit,  (old < limit),
                         old <= limit, (old > limit), old >= limit};
  if (change >= std::size(changed) || test >= std::size(passes)) return -ENOSYS;
  Record().field(4, changed[change]).store(call, other);
  return wake_waiters(call.state(), address, most) +
         (passes[test] ? wake_waiters(call.state(), other, most_others) : 0);
}

Result futex(Call& call) {
  const uint64_t address = call.number(0);
  const int operation = call.integer(1), command = operation & FUTEX_CMD_MASK;
  if (address % 4 != 0) return -EINVAL;
  switch (command) {
  case FUTEX_WAIT:
  case FUTEX_WAIT_BITSET: return wait_on(call, address, operation);
  case FUTEX_WAKE:
  case FUTEX_WAKE_BITSET: {
    const uint32_t bits = command == FUTEX_WAKE ? FUTEX_BITSET_MATCH_ANY : call.integer(5);
    return wake_waiters(call.state(), address, std::max(call.integer(2), 1), bits);
  }
  case FUTEX_REQUEUE:
  case FUTEX_CMP_REQUEUE: return requeue(call, address, command == FUTEX_CMP_REQUEUE);
  case FUTEX_WAKE_OP: return change_and_wake(call, address);
  default: return call.unsupported(fmt::format("the futex operation {}", command));
  }
}

} // namespace

int wake_futex(State& state, uint64_t address, int most) { return wake_waiters(state, address, most); }

std::vector<SystemCall> futex_calls() { return {{"futex", futex}, {"futex_time64", futex}}; }

} // namespace clew
