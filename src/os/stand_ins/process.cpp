// Starting and ending a process, and jumping within it.
#include "arch/s390x.h"
#include "os/stand_ins/library_start.h"
#include "os/stand_ins/variables.h"

#include <csignal>

namespace clew::stand_in {
namespace {

/// The process's component.
struct ExitHandlers {
  struct Handler {
    uint64_t function;
    Value argument;
    bool takes_status = false;
    auto fields() { return std::tie(function, argument, takes_status); }
  };
  std::vector<Handler> list;
  auto fields() { return std::tie(list); }
};

/// The thread's component. A `jmp_buf` only holds the stack pointer and the return address that name one.
struct JumpTargets {
  struct Target {
    uint64_t stack_pointer, return_address;
    Registers registers;
    auto fields() { return std::tie(stack_pointer, return_address, registers); }
  };
  std::vector<Target> list;
  auto fields() { return std::tie(list); }
};

std::vector<uint64_t> functions_in(const Call& call, DynamicLinking::Array array) {
  std::vector<uint64_t> functions;
  for (uint64_t offset = 0; offset < array.size; offset += call.word_bytes())
    functions.push_back(call.load_word(call.runtime.bias + array.address + offset));
  return functions;
}

Call::Words main_arguments(const Call& call) {
  return {argument_count(call), argument_vector(call), call.load_word(call.runtime.variable("environ"))};
}

/// Takes the program's own function for running its constructors, which only old ones have.
Value initialise(Call& call) {
  const Runtime& runtime = call.runtime;
  const DynamicLinking& linking = runtime.linking;
  for (const auto [slot, resolver] : runtime.indirect_slots)
    call.store(slot, call.call_program(resolver, {call.machine.arch().hardware_capabilities, 0}));
  call.once([&] {
    std::vector<uint64_t> destructors = functions_in(call, linking.fini_array);
    if (linking.fini != 0) destructors.insert(destructors.begin(), runtime.bias + linking.fini);
    for (const uint64_t function : destructors)
      call.statics<ExitHandlers>().list.push_back({function, call.word(0)});
  });
  for (const uint64_t function : functions_in(call, linking.preinit_array))
    call.call_program(function, main_arguments(call));
  if (call.note(0) != 0) return call.call_program(call.note(0), main_arguments(call));
  if (linking.init != 0) call.call_program(runtime.bias + linking.init, main_arguments(call));
  for (const uint64_t function : functions_in(call, linking.init_array))
    call.call_program(function, main_arguments(call));
  return {};
}

Value start_main(Call& call) {
  const ArchId id = call.machine.arch().id;
  const bool is_glibc = call.runtime.flavour == Flavour::Glibc;
  // There the sixth argument is a table: the small data, main, and the constructors' function.
  const bool has_table = is_glibc && (id == ArchId::PowerPc32 || id == ArchId::PowerPc64);
  const auto entry = [&](unsigned index) {
    return call.load_word(call.pointer(5) + index * call.word_bytes());
  };
  call.perform(".initialise", {has_table ? entry(2) : is_glibc ? call.pointer(3) : 0});
  return call.perform(".exit",
                      {call.call_program(has_table ? entry(1) : call.pointer(0), main_arguments(call))});
}

/// Takes the status. The handler that is running is kept after it.
Value run_handlers(Call& call) {
  const Value status = call.frame().notes[0];
  const auto take_handler = [&] {
    auto& handlers = call.statics<ExitHandlers>().list;
    if (handlers.empty()) return uint64_t{0};
    const ExitHandlers::Handler last = handlers.back();
    handlers.pop_back();
    call.frame().notes = {status, last.takes_status ? status : last.argument, last.argument};
    return last.function;
  };
  for (uint64_t function; (function = call.once(take_handler).number()) != 0; call.forget())
    call.call_program(function, {call.frame().notes[1], call.frame().notes[2]});
  return {};
}

Value exit_process(Call& call) {
  const Value status = call.frame().notes[0];
  call.perform(".run_handlers", {status});
  call.perform(".flush_all", {});
  return call.system_call("exit_group", {status});
}

Value add_handler(const Call& call, unsigned function, Value argument, bool takes_status = false) {
  const uint64_t address = call.pointer(function);
  return call.statics<ExitHandlers>().list.push_back({address, argument, takes_status}), int_of(0);
}

/// Takes a message for standard error.
Value fail(Call& call) {
  call.system_call("write", {2, call.note(0), call.text(call.note(0)).size()});
  return call.perform("abort", {});
}

/// After the two words comes whether the signal mask is saved, and then that.
Value set_jump(Call& call) {
  const uint64_t buffer = call.pointer(0), word = call.word_bytes(), top = call.frame().stack_pointer,
                 return_address = call.machine.concretize(call.return_address());
  const bool saves_mask = call.name.ends_with("sigsetjmp")
                              ? call.integer(1) != 0
                              : call.name == "setjmp" && call.runtime.flavour != Flavour::Musl;
  if (saves_mask)
    call.perform(".mask", {call.runtime.abi.mask_changes.to_guest(SIG_BLOCK), 0, buffer + 3 * word});
  call.store_word(buffer, top), call.store_word(buffer + word, return_address),
      call.store_word(buffer + 2 * word, saves_mask);
  auto& targets = call.machine.state().thread().components.edit<JumpTargets>().list;
  std::erase_if(targets, [&](const auto& target) {
    return target.stack_pointer == top && target.return_address == return_address;
  });
  targets.push_back({top, return_address, call.machine.registers()});
  return int_of(0);
}

Value long_jump(Call& call) {
  Machine& machine = call.machine;
  const uint64_t buffer = call.pointer(0), word = call.word_bytes(), top = call.load_word(buffer),
                 return_address = call.load_word(buffer + word);
  const Value given = call.int_argument(1);
  if (call.load_word(buffer + 2 * word) != 0)
    call.perform(".mask", {call.runtime.abi.mask_changes.to_guest(SIG_SETMASK), buffer + 3 * word, 0});
  const auto& targets = machine.state().thread().components.edit<JumpTargets>().list;
  const auto target = std::ranges::find_if(targets, [&](const auto& known) {
    return known.stack_pointer == top && known.return_address == return_address;
  });
  if (target == targets.end()) call.give_up("a jmp_buf that setjmp has not filled");
  machine.registers() = target->registers;
  if (!machine.arch().calls.link) call.store_word(top, return_address);
  call.finish(ite(eq(given, 0), int_of(1), given));
  // Only the calls that were running at the time of `setjmp` remain, and they lie above it.
  auto& frames = machine.state().thread().components.edit<Frames>().list;
  frames.erase(std::ranges::find_if(frames.begin(), frames.end() - 1,
                                    [&](const Frame& frame) { return frame.stack_pointer <= top; }),
               frames.end());
  Call::leave();
}

/// From the thread pointer. `index` leads to a module's number and an offset in it.
Value variable_offset(const Call& call, Value index) {
  const ThreadStorage& storage = call.runtime.storage;
  return call.machine.load(index + call.word_bytes(), call.word_bytes()) + storage.variables_offset() +
         storage.module_bias();
}

Value thread_variable(Call& call) {
  // The 32-bit x86 form with three underscores takes its argument in eax.
  const Value index = call.name == "___tls_get_addr" ? call_result(call.machine, 32) : call.argument(0);
  return call.machine.registers().get(call.machine.arch().thread_pointer) + variable_offset(call, index);
}

/// s390x counts the argument from the GOT, which r12 holds.
Value thread_offset(Call& call) {
  if (call.machine.arch().id != ArchId::S390x) call.give_up("this architecture");
  return variable_offset(call, call.machine.registers().get(s390x_slot::r(12)) + call.argument(0));
}

} // namespace

StandInList process_functions() {
  return {
      {"__libc_start_main __uClibc_main", start_main},
      {".initialise", initialise},
      {library_start_name, [](Call& call) { return call.perform(".initialise", {0}); }},
      {".run_handlers", run_handlers},
      {".exit", exit_process},
      {".fail", fail},
      {"exit", [](Call& call) { return call.perform(".exit", {call.int_argument(0)}); }},
      {"_exit _Exit", [](Call& call) { return call.system_call("exit_group", {call.int_argument(0)}); }},
      {"atexit", [](Call& call) { return add_handler(call, 0, call.word(0)); }},
      {"__cxa_atexit", [](Call& call) { return add_handler(call, 0, call.argument(1)); }},
      {"__aeabi_atexit", [](Call& call) { return add_handler(call, 1, call.argument(0)); }},
      {"on_exit", [](Call& call) { return add_handler(call, 0, call.argument(1), true); }},
      // Only `exit` leads to the first, and has run the handlers by then. The others only serve C++ streams.
      {"__cxa_finalize _ZNSt8ios_base4InitC1Ev _ZNSt8ios_base4InitD1Ev", gives<0>},
      {"__stack_chk_fail __stack_chk_fail_local",
       [](Call&) -> Value { throw libc::Abort{"*** stack smashing detected ***: terminated"}; }},
      {"__chk_fail", [](Call&) -> Value { libc::abort_for_overflow(); }},
      {"__cxa_pure_virtual", [](Call&) -> Value { throw libc::Abort{"pure virtual method called"}; }},
      {"__errno_location", [](Call& call) { return call.word(call.errno_address()); }},
      {"__tls_get_addr ___tls_get_addr __tls_get_addr_opt", thread_variable},
      {"__tls_get_offset", thread_offset},
      {"setjmp _setjmp sigsetjmp __sigsetjmp", set_jump},
      {"longjmp _longjmp siglongjmp __longjmp_chk", long_jump},
  };
}

} // namespace clew::stand_in
