// Threads and what they wait for. A stand-in's turn is atomic, so a plain word and a futex serve for each
// lock.
#include "os/stand_ins/heap.h"
#include "os/stand_ins/variables.h"

#include <linux/futex.h>
#include <pthread.h>

namespace clew::stand_in {
namespace {

using Own = ThreadStorage::Word;

/// The process's component.
struct ThreadInfo {
  std::vector<uint64_t> destructors; ///< by key
  uint32_t running = 1;
  auto fields() { return std::tie(destructors, running); }
};

/// Waits until the `int` at `place` may have changed, and starts afresh.
[[noreturn]] void wait_at(Call& call, uint64_t place) { call.detour(".wait", {place, call.load(place, 4)}); }

Value wake(Call& call, uint64_t place) {
  if (call.once([&] { return call.machine.state().process().threads.size() > 1; }).is(1))
    call.system_call("futex", {place, FUTEX_WAKE, INT32_MAX});
  return int_of(0);
}

/// Gives the top of its stack, where its thread pointer lies.
uint64_t make_thread(Call& call) {
  constexpr uint64_t stack_size = 8 << 20, frame_room = 512;
  const ThreadStorage& storage = call.runtime.storage;
  const uint64_t handle_place = call.pointer(0), routine = call.pointer(2);
  AddressSpace& memory = call.machine.memory();
  const auto start = memory.mappings().highest_gap(stack_size + page_size, MemoryLayout::lowest,
                                                   call.runtime.system.layout.mapping_end);
  if (!start) return 0;
  const uint64_t end = *start + page_size + stack_size,
                 block = Heap(call).allocate_fresh(storage.size(), storage.alignment());
  memory.map({*start, *start + page_size, 0});
  memory.map({*start + page_size, end, Read | Write});
  call.store_word(end - frame_room, storage.fill(call.machine, block, call.runtime.bias, stack_guard(call)));
  call.store_int(block + 8 * Own::thread_id, 1);
  call.store_word(block + 8 * Own::start_routine, routine),
      call.store_word(block + 8 * Own::argument, call.argument(3));
  call.store_word(handle_place, block);
  ++call.statics<ThreadInfo>().running;
  call.frame().notes = {call.word(block)};
  return end - frame_room;
}

Value create_thread(Call& call) {
  const Value top = call.once([&] { return make_thread(call); });
  if (top.is(0)) return int_of(EAGAIN);
  const auto& places = call.runtime.abi.clone;
  Call::Words words(5, 0);
  words[places.flags] =
      CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM | CLONE_CHILD_CLEARTID;
  words[places.stack] = top;
  words[places.child_id] = call.note(0) + 8 * Own::thread_id;
  const Value result = call.system_call("clone", words);
  return call.is_failure(result) ? resize(-result, 32) : int_of(0);
}

Value end_thread(Call& call, Value result) {
  call.store_word(call.own(Own::result), result);
  for (unsigned key = 0; key < call.statics<ThreadInfo>().destructors.size(); ++key) {
    const uint64_t destructor = call.statics<ThreadInfo>().destructors[key],
                   place = call.own(Own::first_key + key);
    const Value held = call.once([&] { return call.load_word(place); });
    if (destructor != 0 && call.machine.branch(ne(held, 0))) call.call_program(destructor, {held});
  }
  if (call.once([&] { return --call.statics<ThreadInfo>().running; }).is(0)) call.perform(".exit", {0});
  return call.system_call("exit", {0});
}

Value run_thread(Call& call) {
  const Value argument = call.machine.load(call.word(call.own(Own::argument)), call.word_bytes());
  return end_thread(call, call.call_program(call.load_word(call.own(Own::start_routine)), {argument}));
}

Value join_thread(Call& call) {
  const uint64_t thread = call.pointer(0), place = call.pointer(1);
  if (thread == call.own(0)) return int_of(call.runtime.abi.errors.to_guest(EDEADLK));
  if (call.load(thread + 8 * Own::thread_id, 4) != 0) wait_at(call, thread + 8 * Own::thread_id);
  if (place != 0) call.copy(place, thread + 8 * Own::result, call.word_bytes());
  return int_of(0);
}

/// A mutex has how often it is held, and the low bits of its holder. Its kind is where glibc's initialisers
/// put it.
uint64_t kind_place(const Call& call, uint64_t mutex) { return mutex + (call.word_bits() == 64 ? 16 : 12); }
bool holds(const Call& call, uint64_t mutex) {
  return call.load(mutex, 4) != 0 && call.load(mutex + 4, 4) == (call.own(0) & UINT32_MAX);
}

Value lock(Call& call, uint64_t mutex, bool waits) {
  const uint64_t depth = call.load(mutex, 4),
                 kind = holds(call, mutex) ? call.load(kind_place(call, mutex), 4) : 0;
  if (depth != 0 && kind != PTHREAD_MUTEX_RECURSIVE) {
    if (!waits) return int_of(EBUSY);
    if (kind == PTHREAD_MUTEX_ERRORCHECK) return int_of(call.runtime.abi.errors.to_guest(EDEADLK));
    wait_at(call, mutex);
  }
  return call.store_int(mutex, depth + 1), call.store_int(mutex + 4, call.own(0)), int_of(0);
}

Value unlock(Call& call, uint64_t mutex) {
  const Value result = call.once([&] {
    if (call.load(kind_place(call, mutex), 4) != PTHREAD_MUTEX_NORMAL && !holds(call, mutex)) return EPERM;
    return call.store_int(mutex, std::max<uint64_t>(call.load(mutex, 4), 1) - 1), 0;
  });
  return wake(call, mutex), resize(result, 32);
}

Value start_mutex(Call& call) {
  const uint64_t mutex = call.pointer(0), kind = call.pointer(1) == 0 ? 0 : call.load(call.pointer(1), 4);
  return call.store_int(mutex, 0), call.store_int(kind_place(call, mutex), kind), int_of(0);
}

/// A condition counts its signals.
Value wait_for_condition(Call& call) {
  const uint64_t condition = call.pointer(0), mutex = call.pointer(1),
                 limit = call.name == "pthread_cond_wait" ? 0 : call.pointer(2);
  const Value seen = call.once([&] { return call.load(condition, 4); });
  unlock(call, mutex);
  const Value result =
      call.system_call("futex", {condition, FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME, seen, limit, 0, -1});
  lock(call, mutex, true);
  const int timed_out = call.runtime.abi.errors.to_guest(ETIMEDOUT);
  return int_of(result == call.word(-timed_out) ? timed_out : 0);
}

Value count_up(Call& call) {
  const uint64_t place = call.pointer(0);
  return call.once([&] { call.store_int(place, call.load(place, 4) + 1); }), wake(call, place);
}

template <bool Waits>
Value count_down(Call& call) {
  const uint64_t place = call.pointer(0), count = call.load(place, 4);
  if (count == 0 && Waits) wait_at(call, place);
  return count == 0 ? call.fail(EAGAIN) : (call.store_int(place, count - 1), int_of(0));
}

template <int Argument>
Value set_int(Call& call) {
  return call.store_int(call.pointer(0), Argument < 0 ? int_of(0) : call.int_argument(Argument)), int_of(0);
}

Value run_once(Call& call) {
  constexpr int running = 1, done = 2;
  const uint64_t place = call.pointer(0);
  const auto claim = [&] {
    if (call.load(place, 4) == running) wait_at(call, place);
    return call.load(place, 4) != done && (call.store_int(place, running), true);
  };
  if (call.once(claim).is(0)) return int_of(0);
  call.call_program(call.pointer(1), {});
  return call.store_int(place, done), wake(call, place);
}

/// The program tests the first byte of a guard, or on ARM the lowest bit of its first word.
Value guard_flag(const Call& call) {
  return call.machine.arch().id == ArchId::Arm ? int_of(1) : call.machine.in_byte_order(int_of(1));
}

Value acquire_guard(Call& call) {
  const uint64_t place = call.pointer(0), held = call.load(place, 4);
  constexpr int pending = 0x100;
  if (held == pending) wait_at(call, place);
  return int_of(held == 0 && (call.store_int(place, pending), true));
}

Value create_key(Call& call) {
  const uint64_t place = call.pointer(0), destructor = call.pointer(1);
  std::vector<uint64_t>& destructors = call.statics<ThreadInfo>().destructors;
  if (destructors.size() == ThreadStorage::key_count) call.give_up("so many keys");
  destructors.push_back(destructor);
  return call.store_int(place, destructors.size() - 1), int_of(0);
}

Value key_place(const Call& call) {
  return call.word(
      call.own(Own::first_key + static_cast<unsigned>(call.integer(0)) % ThreadStorage::key_count));
}

} // namespace

StandInList thread_functions() {
  return {
      {"pthread_create", create_thread},
      {".thread", run_thread},
      {".wait",
       [](Call& call) {
         return call.system_call("futex", {call.note(0), FUTEX_WAIT, call.note(1)}), Value();
       }},
      {"pthread_exit", [](Call& call) { return end_thread(call, call.argument(0)); }},
      {"pthread_join", join_thread},
      {"pthread_self", [](Call& call) { return call.word(call.own(0)); }},
      {"pthread_equal", [](Call& call) { return resize(eq(call.argument(0), call.argument(1)), 32); }},
      {"pthread_detach pthread_attr_init pthread_attr_destroy pthread_attr_setdetachstate "
       "pthread_attr_setstacksize pthread_mutex_destroy "
       "pthread_mutexattr_destroy pthread_cond_destroy pthread_key_delete sem_destroy",
       gives<0>},
      {"pthread_mutex_init", start_mutex},
      {"pthread_mutexattr_init pthread_cond_init", set_int<-1>},
      {"pthread_mutexattr_settype", set_int<1>},
      {"pthread_mutex_lock", [](Call& call) { return lock(call, call.pointer(0), true); }},
      {"pthread_mutex_trylock", [](Call& call) { return lock(call, call.pointer(0), false); }},
      {"pthread_mutex_unlock", [](Call& call) { return unlock(call, call.pointer(0)); }},
      {"pthread_cond_wait pthread_cond_timedwait", wait_for_condition},
      {"pthread_cond_signal pthread_cond_broadcast sem_post", count_up},
      {"sem_init", set_int<2>},
      {"sem_wait", count_down<true>},
      {"sem_trywait", count_down<false>},
      {"pthread_once", run_once},
      {"pthread_key_create __pthread_key_create", create_key},
      {"pthread_getspecific",
       [](Call& call) { return call.machine.load(key_place(call), call.word_bytes()); }},
      {"pthread_setspecific",
       [](Call& call) { return call.machine.store(key_place(call), call.argument(1)), int_of(0); }},
      {"__cxa_guard_acquire", acquire_guard},
      {"__cxa_guard_release",
       [](Call& call) { return call.store(call.pointer(0), guard_flag(call)), wake(call, call.pointer(0)); }},
  };
}

} // namespace clew::stand_in
