// Threads and what they wait for. A stand-in's turn is atomic, so all who wait share one futex, and look
// again when it changes.
#include "os/linux/tasks/tasks.h"
#include "os/windows/files.h"
#include "os/windows/modules.h"

#include <linux/futex.h>
#include <sched.h>

namespace clew::windows {
namespace {

struct Object {
  enum class Kind : uint8_t { Event, Semaphore, Mutex, Thread };
  Kind kind;
  uint32_t count = 0; ///< 0 unless it is signalled; for a mutex, how often it is held
  uint32_t limit = 0; ///< of a semaphore; 0 for an event that stays set; a thread's suspensions
  uint64_t owner = 0;
  Value status = int_of(259);
  auto fields() { return std::tie(kind, count, limit, owner, status); }
};
using Kind = Object::Kind;

/// The process's component.
struct Objects {
  std::vector<Object> list = {{Kind::Thread}};
  std::map<uint32_t, uint64_t> slots;      ///< those of TLS and FLS that are in use, with their callbacks
  std::map<std::string, uint64_t> handles; ///< by name
  auto fields() { return std::tie(list, slots, handles); }
};

constexpr uint32_t for_ever = UINT32_MAX, timed_out = 258;

Value add_object(const Call& call, Object object) {
  std::vector<Object>& list = call.statics<Objects>().list;
  return list.push_back(object), fail(call, Error::None),
         call.word(first_object_handle + 4 * (list.size() - 1));
}

/// Or gives the one that has the name in that argument already.
Value add_named_object(const Call& call, unsigned index, Object object) {
  const std::string name = call.pointer(index) == 0 ? "" : string_argument(call, index);
  if (name.empty()) return add_object(call, object);
  call.machine.report(
      {Caveat::Kind::Assumption, "no other program has made the program's named objects", ""});
  if (const auto found = call.statics<Objects>().handles.find(name);
      found != call.statics<Objects>().handles.end())
    return fail(call, Error::AlreadyExists, static_cast<int64_t>(found->second));
  const Value handle = add_object(call, object);
  return call.statics<Objects>().handles[name] = handle.number(), handle;
}

/// A fork ends the reference's life.
Object& object_at(const Call& call, uint64_t handle) {
  const uint64_t index = handle == call.word(-2).number() ? call.load_word(call.own(ThreadBlock::object))
                                                          : (handle - first_object_handle) / 4;
  if (index >= call.statics<Objects>().list.size()) call.give_up("this handle");
  return call.statics<Objects>().list[index];
}

uint64_t futex_word(const Call& call) { return process_block(call) + 0xff0; }

Value announce(const Call& call) {
  if (call.machine.state().process().threads.size() == 1) return int_of(1);
  call.store_int(futex_word(call), call.load(futex_word(call), 4) + 1);
  return wake_futex(call.machine.state(), futex_word(call), INT32_MAX), int_of(1);
}

/// Returns what `take` gives, or `timed_out`.
Value await(Call& call, uint32_t milliseconds, const std::function<std::optional<uint32_t>()>& take) {
  constexpr uint64_t million = 1'000'000;
  const auto now = [&] { return nanoseconds(call.machine.state()); };
  const uint64_t deadline =
      milliseconds == for_ever ? 0 : call.once([&] { return now() + milliseconds * million; }).number();
  return resize(call.once([&] {
    if (const std::optional<uint32_t> taken = take()) return *taken;
    if (milliseconds != for_ever && now() >= deadline) return timed_out;
    call.detour(".await", {call.load(futex_word(call), 4),
                           milliseconds == for_ever ? for_ever : (deadline - now() + million - 1) / million});
  }),
                32);
}
template <class Holds>
bool await_true(Call& call, uint32_t milliseconds, Holds holds) {
  return await(call, milliseconds, [&] { return holds() ? std::optional(0U) : std::nullopt; }).is(0);
}

Value wait_for_change(Call& call) {
  const uint32_t milliseconds = call.note(1);
  call.store_word(call.scratch(0), milliseconds / 1000),
      call.store_word(call.scratch(0) + call.word_bytes(), milliseconds % 1000 * 1'000'000);
  return call.system_call("futex", {futex_word(call), FUTEX_WAIT, call.note(0),
                                    milliseconds == for_ever ? 0 : call.scratch(0)}),
         Value();
}

Value wait_for(Call& call, const std::vector<uint64_t>& handles, bool needs_all, uint32_t milliseconds) {
  const uint64_t self = thread_block(call);
  const auto is_ready = [&](uint64_t handle) {
    const Object& object = object_at(call, handle);
    return object.kind == Kind::Mutex ? object.count == 0 || object.owner == self : object.count != 0;
  };
  return await(call, milliseconds, [&]() -> std::optional<uint32_t> {
    const auto first = std::ranges::find_if(handles, is_ready);
    if (needs_all ? !std::ranges::all_of(handles, is_ready) : first == handles.end()) return std::nullopt;
    for (const uint64_t handle : needs_all ? handles : std::vector{*first})
      if (Object& object = object_at(call, handle); object.kind == Kind::Mutex)
        ++object.count, object.owner = self;
      else if (object.kind != Kind::Thread && object.limit != 0)
        --object.count;
    return first - handles.begin();
  });
}

Value wait_for_one(Call& call) { return wait_for(call, {call.pointer(0)}, false, dword(call, 1)); }

Value wait_for_many(Call& call) {
  std::vector<uint64_t> handles(std::min(dword(call, 0), 64U));
  for (size_t i = 0; i < handles.size(); ++i)
    handles[i] = call.load_word(call.pointer(1) + i * call.word_bytes());
  return wait_for(call, handles, dword(call, 2) != 0, dword(call, 3));
}

Value release_semaphore(Call& call) {
  const uint32_t added = dword(call, 1), old = object_at(call, call.pointer(0)).count;
  if (added > object_at(call, call.pointer(0)).limit - old) return fail(call, Error::TooManyPosts);
  return store_result(call, 2, int_of(old)), object_at(call, call.pointer(0)).count += added, announce(call);
}

Value release_mutex(Call& call) {
  Object& mutex = object_at(call, call.pointer(0));
  return mutex.count == 0 || mutex.owner != thread_block(call) ? fail(call, Error::NotOwner)
                                                               : (--mutex.count, announce(call));
}

/// A critical section has its depth and its owner after a word and an `int`.
bool enter_section(const Call& call, uint64_t section) {
  const uint64_t depth = section + call.word_bytes() + 4,
                 self = call.load(thread_field(call, &ThreadBlock::thread_id), 4), held = call.load(depth, 4);
  if (held != 0 && call.load_word(depth + 4) != self) return false;
  return call.store_int(depth, held + 1), call.store_word(depth + 4, self), true;
}

Value leave_section(const Call& call, uint64_t section) {
  const uint64_t depth = section + call.word_bytes() + 4, held = call.load(depth, 4);
  if (held <= 1) call.store_word(depth + 4, 0);
  return call.store_int(depth, std::max<uint64_t>(held, 1) - 1), announce(call);
}

/// A slim lock holds 1 for a writer, or twice the number of readers.
bool take_lock(const Call& call, uint64_t lock, bool is_shared) {
  const uint64_t held = call.load_word(lock);
  return (is_shared ? held != 1 : held == 0) && (call.store_word(lock, held + 1 + is_shared), true);
}
Value release_lock(const Call& call, uint64_t lock) {
  return call.store_word(lock, std::max<uint64_t>(call.load_word(lock), 2) - 2), announce(call);
}

/// A condition counts its signals.
Value sleep_on_condition(Call& call) {
  const uint64_t condition = call.pointer(0), lock = call.pointer(1);
  const bool is_slim = call.name.ends_with("SRW"), is_shared = is_slim && dword(call, 3) != 0;
  const Value seen = call.once([&] {
    return is_slim ? release_lock(call, lock) : leave_section(call, lock), call.load_word(condition);
  });
  const bool was_woken =
      await_true(call, dword(call, 2), [&] { return !seen.is(call.load_word(condition)); });
  await_true(call, for_ever,
             [&] { return is_slim ? take_lock(call, lock, is_shared) : enter_section(call, lock); });
  return was_woken ? int_of(1) : fail(call, Error::Timeout);
}

Value run_once(Call& call) {
  constexpr uint64_t running = 1, done = 2;
  const uint64_t place = call.pointer(0);
  const auto claim = [&]() -> std::optional<uint32_t> {
    const uint64_t held = call.load_word(place);
    if (held == 0) call.store_word(place, running);
    return held == running ? std::nullopt : std::optional<uint32_t>(held);
  };
  if (!await(call, for_ever, claim).is(0)) return int_of(1);
  const Value result =
      resize(call.call_program(call.pointer(1), {place, call.argument(2), call.argument(3)}), 32);
  return call.store_word(place, call.machine.branch(eq(result, 0)) ? 0 : done), announce(call), result;
}

uint64_t slot_place(const Call& call, uint64_t block, uint32_t index) {
  if (index >= ThreadBlock::most_slots) call.give_up("this index");
  return block +
         (index < ThreadBlock::first_slots ? ThreadBlock(call.word_bytes()).slots : ThreadBlock::more_slots) +
         uint64_t{index} * call.word_bytes();
}

Value allocate_slot(Call& call) {
  const uint64_t callback = call.name == "FlsAlloc" ? call.pointer(0) : 0;
  uint32_t index = 1;
  while (call.statics<Objects>().slots.contains(index)) ++index;
  for (const Thread& thread : call.machine.state().process().threads)
    call.store_word(
        slot_place(call, thread.registers.get(call.machine.arch().thread_pointer).number(), index), 0);
  return call.statics<Objects>().slots[index] = callback, int_of(index);
}

/// Gives the top of its stack, where its TEB's address lies, and notes its handle.
uint64_t make_thread(Call& call, unsigned routine, Value argument, bool is_suspended) {
  constexpr uint64_t least_stack = 1 << 20, frame_room = 512;
  const uint64_t start = call.pointer(routine),
                 size = align_up(std::max<uint64_t>(dword(call, 1), least_stack), page_size),
                 index = call.statics<Objects>().list.size(), bottom = map_region(call, size, 0),
                 block = bottom == 0 ? 0
                                     : make_thread_block(call, bottom + size, size, process_block(call),
                                                         first_thread_id + 4 * index);
  if (block == 0) call.give_up("so many threads");
  give_variables(call, block);
  const auto own = [&](unsigned word) { return block + ThreadBlock::own_words + 8 * word; };
  call.store_word(own(ThreadBlock::object), index), call.store_word(own(ThreadBlock::routine), start),
      call.store_word(own(ThreadBlock::argument), argument);
  const Value handle = add_object(call, {.kind = Kind::Thread, .limit = is_suspended});
  call.frame().notes = {handle};
  return call.store_word(bottom + size - frame_room, block), bottom + size - frame_room;
}

Value create_thread(Call& call) {
  const bool is_simple = call.name == "_beginthread";
  const Value top = call.once([&] {
    return make_thread(call, is_simple ? 0 : 2, call.argument(is_simple ? 2 : 3),
                       !is_simple && (dword(call, 4) & 4) != 0);
  });
  const Value result =
      call.system_call("clone", {CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD, top});
  if (call.is_failure(result)) return fail(call, Error::NoMemory);
  if (!is_simple) store_result(call, 5, int_of(first_thread_id + call.note(0) - first_object_handle));
  return call.word(call.note(0));
}

Value end_thread(Call& call, Value status) {
  for (uint32_t index = 1; index < ThreadBlock::first_slots; ++index) {
    const auto found = call.statics<Objects>().slots.find(index);
    const uint64_t callback = call.once([&] {
                                    return found == call.statics<Objects>().slots.end() ? 0 : found->second;
                                  })
                                  .number(),
                   held = callback == 0
                              ? 0
                              : call.once([&] {
                                      return call.load_word(slot_place(call, thread_block(call), index));
                                    })
                                    .number();
    if (held != 0) call.call_program(callback, {held});
  }
  call.perform(".notify_all", {thread_detach});
  call.once([&] {
    Object& self = object_at(call, call.word(-2).number());
    self.count = 1, self.status = resize(status, 32), announce(call);
  });
  return call.system_call("exit", {status});
}

Value run_thread(Call& call) {
  await_true(call, for_ever, [&] { return object_at(call, call.word(-2).number()).limit == 0; });
  call.perform(".notify_all", {thread_attach});
  const Value argument = call.machine.load(call.word(call.own(ThreadBlock::argument)), call.word_bytes());
  return end_thread(call, call.call_program(call.load_word(call.own(ThreadBlock::routine)), {argument}));
}

Value sleep_for(Call& call) {
  if (dword(call, 0) == 0) return call.system_call("sched_yield", {}), int_of(0);
  return await_true(call, dword(call, 0), [] { return false; }), int_of(0);
}

Value start_section(Call& call) { // Its first word leads to a record for debuggers, which all share here.
  call.fill(call.pointer(0), 8 + 4 * call.word_bytes());
  return store_result(call, 0, call.word(process_block(call) + 0xf00)), int_of(1);
}
Value exit_thread(Call& call) { return end_thread(call, call.argument(0)); }

} // namespace

ApiList thread_api() {
  return {
      {"CreateThread", 6, create_thread},
      {"ExitThread", 1, exit_thread},
      {"FreeLibraryAndExitThread", 2, [](Call& call) { return end_thread(call, call.argument(1)); }},
      {"OpenThread", 3,
       [](Call& call) { return call.word(first_object_handle + dword(call, 2) - first_thread_id); }},
      {"ResumeThread", 1,
       [](Call& call) {
         return announce(call), int_of(std::exchange(object_at(call, call.pointer(0)).limit, 0));
       }},
      {"GetExitCodeThread", 2,
       [](Call& call) { return store_result(call, 1, object_at(call, call.pointer(0)).status), int_of(1); }},
      {"GetThreadPriority DeleteCriticalSection", 1, gives<0>},
      {"SetThreadPriority SetCriticalSectionSpinCount", 2, gives<1>},
      {"SwitchToThread", 0, [](Call& call) { return call.system_call("sched_yield", {}), int_of(1); }},
      {"Sleep", 1, sleep_for},
      {"SleepEx", 2, sleep_for},
      {"CreateEvent*", 4,
       [](Call& call) {
         return add_named_object(call, 3, {Kind::Event, dword(call, 2) != 0, dword(call, 1) == 0});
       }},
      {"CreateSemaphore*", 4,
       [](Call& call) {
         return add_named_object(call, 3, {Kind::Semaphore, dword(call, 1), dword(call, 2)});
       }},
      {"CreateMutex*", 3,
       [](Call& call) {
         return add_named_object(call, 2, {Kind::Mutex, dword(call, 1) != 0, 0, thread_block(call)});
       }},
      {"SetEvent ResetEvent", 1,
       [](Call& call) {
         return object_at(call, call.pointer(0)).count = call.name == "SetEvent", announce(call);
       }},
      {"ReleaseSemaphore", 3, release_semaphore},
      {"ReleaseMutex", 1, release_mutex},
      {"WaitForSingleObject", 2, wait_for_one},
      {"WaitForSingleObjectEx", 3, wait_for_one},
      {"WaitForMultipleObjects", 4, wait_for_many},
      {"InitializeCriticalSection", 1, start_section},
      {"InitializeCriticalSectionAndSpinCount", 2, start_section},
      {"InitializeCriticalSectionEx", 3, start_section},
      {"EnterCriticalSection", 1,
       [](Call& call) {
         return int_of(await_true(call, for_ever, [&] { return enter_section(call, call.pointer(0)); }));
       }},
      {"TryEnterCriticalSection", 1, [](Call& call) { return int_of(enter_section(call, call.pointer(0))); }},
      {"LeaveCriticalSection", 1, [](Call& call) { return leave_section(call, call.pointer(0)); }},
      {"InitializeSRWLock InitializeConditionVariable InitOnceInitialize", 1,
       [](Call& call) { return store_result(call, 0, call.word(0)), Value(); }},
      {"AcquireSRWLockExclusive AcquireSRWLockShared", 1,
       [](Call& call) {
         return int_of(await_true(call, for_ever, [&] {
           return take_lock(call, call.pointer(0), call.name.ends_with("Shared"));
         }));
       }},
      {"TryAcquireSRWLockExclusive TryAcquireSRWLockShared", 1,
       [](Call& call) { return int_of(take_lock(call, call.pointer(0), call.name.ends_with("Shared"))); }},
      {"ReleaseSRWLockExclusive ReleaseSRWLockShared", 1,
       [](Call& call) { return release_lock(call, call.pointer(0)); }},
      {"SleepConditionVariableCS", 3, sleep_on_condition},
      {"SleepConditionVariableSRW", 4, sleep_on_condition},
      {"WakeConditionVariable WakeAllConditionVariable", 1,
       [](Call& call) {
         return store_result(call, 0, call.word(call.load_word(call.pointer(0)) + 1)), announce(call);
       }},
      {"InitOnceExecuteOnce", 4, run_once},
      {"TlsAlloc", 0, allocate_slot},
      {"FlsAlloc", 1, allocate_slot},
      {"TlsFree FlsFree", 1,
       [](Call& call) {
         const uint32_t index = dword(call, 0);
         return int_of(call.statics<Objects>().slots.erase(index));
       }},
      {"TlsGetValue FlsGetValue", 1,
       [](Call& call) {
         return fail(call, Error::None),
                call.machine.load(call.word(slot_place(call, thread_block(call), dword(call, 0))),
                                  call.word_bytes());
       }},
      {"TlsSetValue FlsSetValue", 2,
       [](Call& call) {
         return call.store(slot_place(call, thread_block(call), dword(call, 0)), call.argument(1)), int_of(1);
       }},
  };
}

StandInList thread_functions() {
  return {{".thread", run_thread},
          {".await", wait_for_change},
          {"_beginthread _beginthreadex", create_thread},
          {"_endthread _endthreadex", exit_thread},
          {"_sleep", sleep_for}};
}

} // namespace clew::windows
