// Signals. Their numbers and flags pass between the program and the kernel as they are.
#include "os/stand_ins/call.h"

#include <csignal>

namespace clew::stand_in {
namespace {

constexpr uint64_t has_restorer = 0x04000000;

uint64_t set_size(const Call& call) { return call.runtime.abi.signal_count / 8; }

/// The library's `struct sigaction`.
ActionLayout library_layout(const Call& call) {
  constexpr unsigned mask_size = 128;
  const ArchId id = call.machine.arch().id;
  const unsigned word = call.word_bytes();
  if (call.runtime.flavour == Flavour::UClibc) return call.runtime.abi.action;
  if (call.runtime.flavour == Flavour::Glibc && (id == ArchId::Mips32 || id == ArchId::Mips64))
    return {.handler = word, .flags = 0, .flags_size = 4, .mask = 2 * word};
  if (call.runtime.flavour == Flavour::Glibc && id == ArchId::S390x)
    return {.handler = 0, .flags = 12, .flags_size = 4, .mask = 24};
  return {.handler = 0, .flags = word + mask_size, .flags_size = 4, .mask = word};
}

void copy_action(const Call& call, uint64_t to, const ActionLayout& target, uint64_t from,
                 const ActionLayout& source) {
  call.copy(to + target.handler, from + source.handler, call.word_bytes());
  call.store(to + target.flags, resize(call.machine.load(call.word(from + source.flags), source.flags_size),
                                       8 * target.flags_size));
  call.copy(to + target.mask, from + source.mask, set_size(call));
}

/// Installs the action in the first scratch area, if there is one, and leaves the old one in the second.
Value exchange_action(Call& call, Value signal, bool has_action) {
  const Abi& abi = call.runtime.abi;
  const uint64_t action = call.scratch(0);
  if (has_action && abi.frame.trampoline.empty()) {
    const Value flags = call.word(action + abi.action.flags);
    call.machine.store(flags, call.machine.load(flags, abi.action.flags_size) | has_restorer);
    call.store_word(action + abi.action.restorer.value_or(0), call.runtime.code.restorer);
  }
  return call.checked_call("rt_sigaction",
                           {signal, has_action ? action : 0, call.scratch(1), set_size(call)});
}

Value set_action(Call& call) {
  const ActionLayout& kernel = call.runtime.abi.action;
  const uint64_t given = call.pointer(1), old = call.pointer(2);
  call.fill(call.scratch(0), Call::scratch_size);
  if (given != 0) copy_action(call, call.scratch(0), kernel, given, library_layout(call));
  const Value result = exchange_action(call, call.int_argument(0), given != 0);
  if (result.is(0) && old != 0) copy_action(call, old, library_layout(call), call.scratch(1), kernel);
  return result;
}

Value set_handler(Call& call, Value signal, Value handler, uint32_t flags) {
  const Abi& abi = call.runtime.abi;
  call.fill(call.scratch(0), Call::scratch_size);
  call.store(call.scratch(0) + abi.action.handler, handler);
  call.store(call.scratch(0) + abi.action.flags,
             Value(abi.action_flags.flags_to_guest(flags), 8 * abi.action.flags_size));
  const Value result = exchange_action(call, signal, true);
  return result.is(0) ? call.word(call.load_word(call.scratch(1) + abi.action.handler)) : result;
}

Value change_mask(Call& call, Call::Word how, Call::Word set, Call::Word old) {
  return call.system_call("rt_sigprocmask", {how, set, old, set_size(call)});
}

Value send_to_self(Call& call, Value signal) {
  const Value process = call.system_call("getpid", {}), thread = call.system_call("gettid", {});
  return call.checked_call("tgkill", {process, thread, signal});
}

/// A handler has one chance to leave.
Value abort_process(Call& call) {
  call.fill(call.scratch(0), set_size(call));
  call.store_word(call.scratch(0), 1 << (SIGABRT - 1));
  change_mask(call, call.runtime.abi.mask_changes.to_guest(SIG_UNBLOCK), call.scratch(0), 0);
  send_to_self(call, int_of(SIGABRT));
  set_handler(call, int_of(SIGABRT), call.word(0), 0);
  return send_to_self(call, int_of(SIGABRT));
}

enum class Member : uint8_t { Add, Remove, Test };

template <Member What>
Value change_member(Call& call) {
  const auto bit = static_cast<unsigned>(call.integer(1) - 1);
  if (bit >= 8 * set_size(call)) return call.fail(EINVAL);
  const Value place = call.argument(0) + bit / call.word_bits() * call.word_bytes(),
              held = call.machine.load(place, call.word_bytes());
  const Value mask = call.word(uint64_t{1} << bit % call.word_bits());
  if (What == Member::Test) return resize(ne(held & mask, 0), 32);
  return call.machine.store(place, What == Member::Add ? held | mask : held & ~mask), int_of(0);
}

template <uint8_t Byte>
Value fill_set(Call& call) {
  return call.fill(call.pointer(0), set_size(call), Value(Byte, 8)), int_of(0);
}

} // namespace

StandInList signal_functions() {
  return {
      {"sigaction", set_action},
      {"signal bsd_signal",
       [](Call& call) { return set_handler(call, call.int_argument(0), call.argument(1), SA_RESTART); }},
      {"__sysv_signal sysv_signal",
       [](Call& call) {
         return set_handler(call, call.int_argument(0), call.argument(1), SA_RESETHAND | SA_NODEFER);
       }},
      {"sigprocmask",
       [](Call& call) {
         return call.checked(change_mask(call, call.argument(0), call.argument(1), call.argument(2)));
       }},
      {"pthread_sigmask",
       [](Call& call) { return -change_mask(call, call.argument(0), call.argument(1), call.argument(2)); }},
      {".mask", [](Call& call) { return change_mask(call, call.note(0), call.note(1), call.note(2)); }},
      {"sigsuspend",
       [](Call& call) {
         return call.checked_call("rt_sigsuspend", {call.argument(0), set_size(call)});
       }},
      {"sigpending",
       [](Call& call) {
         return call.checked_call("rt_sigpending", {call.argument(0), set_size(call)});
       }},
      {"pause",
       [](Call& call) { return call.checked_call(call.runtime.has_call("pause") ? "pause" : "ppoll", {}); }},
      {"raise", [](Call& call) { return send_to_self(call, call.int_argument(0)); }},
      {".raise", [](Call& call) { return send_to_self(call, call.word(call.note(0))); }},
      {"abort", abort_process},
      {"sigemptyset", fill_set<0>},
      {"sigfillset", fill_set<0xff>},
      {"sigaddset", change_member<Member::Add>},
      {"sigdelset", change_member<Member::Remove>},
      {"sigismember", change_member<Member::Test>},
  };
}

} // namespace clew::stand_in
