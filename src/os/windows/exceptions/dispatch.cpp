#include "os/windows/exceptions/dispatch.h"

#include "os/windows/exceptions/unwind_tables.h"

#include <csignal>
#include <fmt/core.h>

namespace clew::windows {
namespace {

using stand_in::Frame;
using stand_in::Frames;
using x86_slot::sp;

/// The thread's component, while the processor saves its flags.
struct PendingFault {
  uint32_t code = 0;
  uint64_t pc = 0, stack_pointer = 0;
  std::vector<uint64_t> parameters;
  auto fields() { return std::tie(code, pc, stack_pointer, parameters); }
};

/// The process's component.
struct Handlers {
  struct Vectored {
    uint64_t function, serial;
    bool operator==(const Vectored&) const = default;
  };
  std::vector<Vectored> vectored;
  uint64_t last_serial = 0, filter = 0;
  auto fields() { return std::tie(vectored, last_serial, filter); }
};

/// What a filter returns.
constexpr int resume_there = -1;

Ending ending_for(uint32_t code, const std::vector<uint64_t>& parameters) {
  const auto ending = [&](int signal, std::string_view what) {
    return Ending{Ending::Kind::Crashed, Value(signal, 8),
                  fmt::format("the exception {:#x}: {}", code, what)};
  };
  constexpr uint64_t stack_cookie = 2, fatal_exit = 7;
  switch (code) {
  case Exception::access_violation:
    if (parameters.size() < 2) return ending(SIGSEGV, "an access violation");
    return ending(SIGSEGV, fmt::format("a {} {:#x}",
                                       parameters[0] == 0   ? "read from"
                                       : parameters[0] == 1 ? "write to"
                                                            : "jump to",
                                       parameters[1]));
  case Exception::stack_overflow: return ending(SIGSEGV, "a stack overflow");
  case Exception::breakpoint: return ending(SIGTRAP, "a breakpoint");
  case Exception::illegal_instruction: return ending(SIGILL, "an illegal instruction");
  case Exception::privileged_instruction:
    return ending(SIGSEGV, "a privileged instruction or a misaligned access");
  case Exception::division_by_zero: return ending(SIGFPE, "a division by zero, or one that overflows");
  case Exception::fast_failure:
    return ending(SIGABRT, parameters.empty() || parameters[0] == stack_cookie
                               ? "the stack's cookie is overwritten"
                           : parameters[0] == fatal_exit ? "a call of abort"
                                                         : fmt::format("the fast failure {}", parameters[0]));
  case Exception::of_cxx: return ending(SIGABRT, "a C++ exception that nothing catches");
  default: return ending(SIGABRT, "nothing handles it");
  }
}

bool is_on_stack(const Call& call, uint64_t address) {
  return address >= call.load_word(thread_field(call, &ThreadBlock::stack_limit)) &&
         address < call.load_word(thread_field(call, &ThreadBlock::stack_base));
}

[[noreturn]] void crash_of(const Call& call, uint64_t record, uint64_t context) {
  const auto example = [&](uint64_t place, unsigned size) {
    return call.machine.state().path.model().evaluate(call.machine.load(call.word(place), size));
  };
  std::vector<uint64_t> parameters(std::min<uint64_t>(Exception{call, record}.count(), 2));
  for (size_t i = 0; i < parameters.size(); ++i)
    parameters[i] = example(record + 8 + (3 + i) * call.word_bytes(), call.word_bytes());
  Ending ending = ending_for(example(record, 4), parameters);
  // The crash is shown where it happened. A runtime that reports one itself may leave the context empty.
  if (const Context at_fault(call, context); is_on_stack(call, at_fault.stack_pointer())) at_fault.restore();
  call.machine.end(std::move(ending));
  Call::leave();
}

void begin_fault(Machine& machine, const Library& library, PendingFault fault) {
  // A stand-in may have faulted, and keeps data below its stack pointer.
  const Value held = machine.registers().get(sp);
  fault.pc = machine.pc(), fault.stack_pointer = held.is_concrete() ? held.number() : 0;
  const uint64_t top = Room(fault.stack_pointer).bottom, bottom = Room(top).bottom - page_size;
  if (bottom > top || machine.memory().accessible(bottom, top - bottom, Write) < top - bottom) {
    const bool is_overflow =
        fault.code == Exception::access_violation && fault.parameters[1] - bottom < 1 << 20;
    return machine.end(ending_for(is_overflow ? Exception::stack_overflow : fault.code, fault.parameters));
  }
  machine.state().thread().components.edit<PendingFault>() = std::move(fault);
  machine.registers().set(sp, top);
  machine.jump(library.fault);
}

/// The flags lie on top of the stack.
Value dispatch_fault(Call& call) {
  const Room room(call);
  call.once([&] {
    const PendingFault fault = call.machine.state().thread().components.edit<PendingFault>();
    Context(call, room.context).capture(call.word(fault.pc), fault.stack_pointer, call.return_address());
    Exception{call, room.record}.fill(fault.code, 0, call.word(fault.pc),
                                      Call::Words(fault.parameters.begin(), fault.parameters.end()));
    call.machine.state().thread().components.erase<PendingFault>();
  });
  return call.perform(".dispatch", {});
}

bool gave(const Call& call, Value result, int wanted) {
  return call.machine.branch(eq(resize(result, 32), int_of(wanted)));
}

/// Whether the program's last resort wants to go on.
bool ask_filter(Call& call, uint64_t pointers) {
  const uint64_t filter = call.once([&] { return call.statics<Handlers>().filter; }).number();
  return filter != 0 && gave(call, call_handler(call, filter, {pointers}), resume_there);
}

/// The exception is in the room. The vectored handlers are noted.
Value dispatch(Call& call) {
  const Room room(call);
  const Context context(call, room.context);
  const uint64_t pointers = exception_pointers(call, room.record, room.context);
  call.once([&] {
    call.store_word(room.dispatcher, call.load_word(thread_block(call) + ThreadBlock::handlers));
    for (const Handlers::Vectored& one : std::vector(call.statics<Handlers>().vectored))
      call.frame().notes.push_back(call.word(one.function));
    call.copy(room.current, room.context, Context::size);
  });
  for (size_t i = 0; i < call.frame().notes.size(); ++i)
    if (gave(call, call_handler(call, call.note(i), {pointers}), resume_there)) context.resume();
  if (call.perform(".search", {}).is(continue_execution) || ask_filter(call, pointers)) context.resume();
  crash_of(call, room.record, room.context);
}

/// Takes the room's `current` past the stand-ins that it returns to. Gives the scope at which its handler is
/// to go on, or nothing at the start of the thread.
std::optional<uint32_t> pass_stand_ins(const Call& call, const Context& current) {
  uint32_t scope = 0;
  // A return address that input has overwritten ends the search, as nearly every value would.
  for (Value pc; (pc = call.machine.memory().read(current.pc_place(), 8)).is_concrete();) {
    if (!pc.is(call.runtime.code.returned)) return scope;
    const uint64_t top = current.stack_pointer();
    const std::vector<Frame>& frames = call.machine.state().thread().components.find<Frames>()->list;
    const auto found = std::find_if(frames.rbegin(), frames.rend(),
                                    [&](const Frame& frame) { return frame.inner_stack_pointer == top; });
    if (found == frames.rend() || found->name == ".start" || found->name == ".thread") break;
    const std::string name = found->name;
    const uint64_t outer = found->stack_pointer;
    scope = name == ".unwind" ? call.load(Room(outer).dispatcher + dispatcher::scope, 4) : 0;
    if (name == ".dispatch" || name == ".search")
      call.copy(current.address, Room(outer).context, Context::size);
    else if (name == ".unwind" || name == ".from_target")
      call.copy(current.address, Room(outer).current, Context::size);
    else
      call.copy(current.pc_place(), outer, 8), current.set(sp, outer + 8);
  }
  return std::nullopt;
}

/// Works out the room's `next` and `dispatcher`. False at the end of the stack.
bool examine_frame(const Call& call, HandlerKind kind, uint64_t target_pc) {
  const Room room(call);
  const Context current(call, room.current), next(call, room.next);
  const std::optional<uint32_t> scope = pass_stand_ins(call, current);
  if (!scope || !is_on_stack(call, current.stack_pointer())) return false;
  call.copy(room.next, room.current, Context::size);
  const FunctionEntry entry = find_function_entry(call, current.pc());
  UnwoundFrame unwound;
  try {
    unwound = unwind_frame(call, next, entry, current.pc(), kind);
  } catch (const MemoryFault&) {
    return false;
  }
  uint64_t place = room.dispatcher;
  for (const uint64_t field : {current.pc(), entry.image_base, entry.address, unwound.frame, target_pc,
                               room.current, unwound.handler, unwound.data, uint64_t{0}, uint64_t{*scope}})
    call.store_word(std::exchange(place, place + 8), field);
  return next.stack_pointer() > current.stack_pointer();
}

Value call_frame_handler(Call& call, uint64_t record, uint64_t context) {
  const uint64_t fields = Room(call).dispatcher, handler = call.load_word(fields + dispatcher::handler);
  if (handler == 0) return int_of(continue_search);
  return call_handler(call, handler, {record, call.load_word(fields + dispatcher::frame), context, fields});
}

/// In 32-bit code, the room's `dispatcher` holds the link of the chain that it has come to.
Value search(Call& call) {
  const Room room(call);
  for (; call.word_bits() == 64; call.copy(room.current, room.next, Context::size), call.forget()) {
    if (call.once([&] { return examine_frame(call, for_search, 0); }).is(0)) return int_of(continue_search);
    if (gave(call, call_frame_handler(call, room.record, room.context), continue_execution))
      return int_of(continue_execution);
  }
  for (;; call.forget()) {
    const uint64_t link = call.load_word(room.dispatcher);
    if (!is_on_stack(call, link) || call.machine.memory().concrete_prefix(link, 8) < 8)
      return int_of(continue_search);
    if (gave(call,
             call_handler(call, call.load_word(link + 4),
                          {room.record, link, room.context, room.dispatcher + 4}),
             continue_execution))
      return int_of(continue_execution);
    const uint64_t next = call.load_word(link);
    call.store_word(room.dispatcher, next > link ? next : 0);
  }
}

/// Takes the arguments of `unwind_to`.
Value unwind(Call& call) {
  const Room room(call);
  const uint64_t target = call.note(0), record = call.note(2),
                 chain = thread_block(call) + ThreadBlock::handlers;
  const auto mark = [&](uint32_t flags) {
    call.store_int(record + 4, (Exception{call, record}.flags() & Exception::cannot_continue) | flags);
  };
  for (; call.word_bits() == 64; call.copy(room.current, room.next, Context::size), call.forget()) {
    if (call.once([&] { return examine_frame(call, for_unwinding, call.note(1)); }).is(0))
      call.give_up("a target that is not on the stack");
    const bool is_target = Context(call, room.next).stack_pointer() > target;
    call.once([&] { mark(Exception::is_unwinding | (is_target ? Exception::is_at_target : 0)); });
    if (!is_target || call.note(3) != 0) call_frame_handler(call, record, room.current);
    if (is_target) return {};
  }
  for (;; call.forget()) {
    const uint64_t link =
        call.once([&] { return mark(Exception::is_unwinding), call.load_word(chain); }).number();
    if ((target != 0 && link >= target) || !is_on_stack(call, link)) return {};
    call_handler(call, call.load_word(link + 4), {record, link, room.current, room.dispatcher});
    call.store_word(chain, call.load_word(link));
  }
}

/// The room's `current`, as the record wants it.
[[noreturn]] void resume_after_unwinding(Call& call, uint64_t record) {
  using namespace x86_slot;
  const Context context(call, Room(call).current);
  const Exception exception{call, record};
  const uint32_t code = record == 0 ? 0 : call.once([&] { return exception.code(); }).number();
  if (code == Exception::consolidation)
    context.set_pc(call_from_target(call, exception.parameter(0), record, 0));
  if (code == Exception::long_jump) {
    uint64_t place = exception.parameter(0);
    for (const Slot slot :
         std::initializer_list<Slot>{bx, sp, bp, si, di, r11 + 1, r11 + 2, r11 + 3, r11 + 4})
      call.copy(context.place(slot), place += 8, 8);
    call.copy(context.pc_place(), place + 8, 8), call.copy(context.vector_place(6), place + 24, 160);
  }
  context.resume();
}

Value unwind_for_program(Call& call) {
  const uint64_t record = call.pointer(2), target_pc = call.pointer(1);
  unwind_to(call, call.pointer(0), target_pc, record, true);
  if (call.word_bits() == 32) return call.argument(3);
  const Context context(call, Room(call).current);
  call.once([&] {
    context.set(x86_slot::ax, call.argument(3));
    if (record == 0 || Exception{call, record}.code() != Exception::consolidation) context.set_pc(target_pc);
  });
  resume_after_unwinding(call, record);
}

Value raise_for_program(Call& call) {
  Call::Words parameters;
  const uint64_t list = call.pointer(3),
                 count = list == 0 ? 0 : std::min<uint64_t>(dword(call, 2), Exception::most_parameters);
  for (uint64_t i = 0; i < count; ++i)
    parameters.emplace_back(call.machine.load(call.word(list + i * call.word_bytes()), call.word_bytes()));
  return raise_exception(call, call.argument(0), call.argument(1) & Exception::cannot_continue, parameters);
}

Value unwind_virtually(Call& call) {
  const UnwoundFrame unwound =
      unwind_frame(call, Context(call, call.pointer(4)), {call.pointer(3), call.pointer(1)}, call.pointer(2),
                   dword(call, 0));
  store_result(call, 5, call.word(unwound.data)), store_result(call, 6, call.word(unwound.frame));
  return call.word(unwound.handler);
}

Value add_vectored(Call& call) {
  const bool is_first = dword(call, 0) != 0;
  const uint64_t function = call.pointer(1);
  auto& handlers = call.statics<Handlers>();
  handlers.vectored.insert(is_first ? handlers.vectored.begin() : handlers.vectored.end(),
                           {function, ++handlers.last_serial});
  return call.word(handlers.last_serial);
}

Value set_filter(Call& call) {
  const uint64_t filter = call.pointer(0);
  return call.word(std::exchange(call.statics<Handlers>().filter, filter));
}

Value filter_unhandled(Call& call) {
  const uint64_t pointers = call.pointer(0);
  if (ask_filter(call, pointers)) return int_of(resume_there);
  crash_of(call, call.load_word(pointers), call.load_word(pointers + call.word_bytes()));
}

} // namespace

void raise_fault(Machine& machine, const Library& library, MemoryFault fault) {
  const uint64_t kind = fault.access == Read ? 0 : fault.access == Write ? 1 : 8;
  begin_fault(machine, library, {.code = Exception::access_violation, .parameters = {kind, fault.address}});
}

void raise_trap(Machine& machine, const Library& library, ir::Jump jump) {
  constexpr uint64_t fail_fast = 0x29cd, debugger_service = 0x2dcd;
  const Value opcode = machine.memory().accessible(machine.pc(), 2, Execute) == 2
                           ? machine.memory().read(machine.pc(), 2)
                           : Value();
  if (opcode.is(fail_fast))
    return machine.end(ending_for(Exception::fast_failure, {machine.state().path.model().evaluate(resize(
                                                               machine.registers().get(x86_slot::cx), 32))}));
  if (opcode.is(debugger_service))
    return machine.end({Ending::Kind::Unsupported, {}, "the sandbox does not provide int 0x2d"});
  begin_fault(machine, library,
              {.code = jump == ir::Jump::Breakpoint ? Exception::breakpoint
                       : jump == ir::Jump::Illegal  ? Exception::illegal_instruction
                       : jump == ir::Jump::Divide   ? Exception::division_by_zero
                                                    : Exception::privileged_instruction});
}

Value raise_exception(Call& call, Call::Word code, Call::Word flags, const Call::Words& parameters) {
  const Room room(call);
  call.once([&] {
    Context(call, room.context).capture_caller();
    Exception{call, room.record}.fill(code, flags, call.return_address(), parameters);
  });
  return call.perform(".dispatch", {});
}

void unwind_to(Call& call, uint64_t frame, uint64_t target_pc, uint64_t record, bool tells_target) {
  const Room room(call);
  call.once([&] {
    Context(call, room.current).capture_caller();
    if (record == 0) Exception{call, room.record}.fill(Exception::unwinding, 0, call.return_address(), {});
  });
  call.perform(".unwind", {frame, target_pc, record == 0 ? room.record : record, tells_target});
}

ApiList exception_api() {
  return {
      {"RaiseException", 4, raise_for_program},
      {"DebugBreak", 0, [](Call& call) { return raise_exception(call, Exception::breakpoint, 0, {}); }},
      {"RtlUnwind RtlUnwindEx", 4, unwind_for_program},
      {"RtlCaptureContext", 1,
       [](Call& call) { return Context(call, call.pointer(0)).capture_caller(), Value(); }},
      {"RtlLookupFunctionEntry", 3,
       [](Call& call) {
         const FunctionEntry entry = find_function_entry(call, call.pointer(0));
         return store_result(call, 1, call.word(entry.image_base)), call.word(entry.address);
       }},
      {"RtlVirtualUnwind", 8, unwind_virtually},
      {"RtlAddFunctionTable", 3,
       [](Call& call) {
         return add_function_table(call, call.pointer(0), dword(call, 1), call.pointer(2)), int_of(1);
       }},
      {"AddVectoredExceptionHandler", 2, add_vectored},
      {"RemoveVectoredExceptionHandler", 1,
       [](Call& call) {
         const uint64_t serial = call.pointer(0);
         return call.word(std::erase_if(call.statics<Handlers>().vectored,
                                        [&](const auto& one) { return one.serial == serial; }));
       }},
      {"SetUnhandledExceptionFilter", 1, set_filter},
      {"UnhandledExceptionFilter", 1, filter_unhandled},
  };
}

StandInList exception_functions() {
  return {{".fault", dispatch_fault},
          {".dispatch", dispatch},
          {".search", search},
          {".unwind", unwind},
          {".from_target",
           [](Call& call) {
             return call_handler(call, call.note(0), {call.note(1), call.note(2)}, call.note(2));
           }},
          {"__crtUnhandledException", filter_unhandled},
          {"__crtSetUnhandledExceptionFilter", set_filter}};
}

} // namespace clew::windows
