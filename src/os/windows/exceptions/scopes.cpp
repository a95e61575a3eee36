// The C runtime's handlers for `__try`, and `longjmp`, which unwinds too.
#include "os/windows/exceptions/dispatch.h"

namespace clew::windows {
namespace {

/// -1, 0 or 1, as a filter returns.
int sign_of(const Call& call, Value verdict) {
  verdict = resize(verdict, 32);
  return call.machine.branch(eq(verdict, 0)) ? 0 : call.machine.branch(slt(verdict, 0)) ? -1 : 1;
}

/// Its table has a start, an end, a filter or `__finally` block, and a target for each scope, the inner ones
/// first.
Value handle_64(Call& call) {
  const Exception exception{call, call.pointer(0)};
  const uint64_t frame = call.pointer(1), fields = call.pointer(3),
                 base = call.load_word(fields + dispatcher::image_base),
                 table = call.load_word(fields + dispatcher::data),
                 pc = call.load_word(fields + dispatcher::pc) - base,
                 wanted = call.load_word(fields + dispatcher::target_pc) - base,
                 flags = call.once([&] { return exception.flags(); }).number();
  for (uint64_t i = call.once([&] { return call.load(fields + dispatcher::scope, 4); }).number();
       i < call.load(table, 4); ++i) {
    const auto field = [&](unsigned index) { return call.load(table + 4 + 16 * i + 4 * index, 4); };
    const auto holds = [&](uint64_t address) { return address >= field(0) && address < field(1); };
    if (!holds(pc)) continue;
    if (flags & Exception::is_unwinding) {
      if (flags & Exception::is_at_target && (holds(wanted) || field(3) == wanted)) break;
      if (field(3) != 0) continue;
      call.store_int(fields + dispatcher::scope, i + 1);
      call_handler(call, base + field(2), {1, frame});
    } else if (field(3) != 0) {
      const uint64_t pointers = exception_pointers(call, exception.address, call.pointer(2));
      const int verdict =
          field(2) == 1 ? 1 : sign_of(call, call_handler(call, base + field(2), {pointers, frame}));
      if (verdict < 0) return int_of(continue_execution);
      if (verdict == 0) continue;
      unwind_to(call, frame, base + field(3), exception.address, true);
      const Context context(call, Room(call).current);
      context.set(x86_slot::ax, exception.code()), context.set_pc(base + field(3));
      context.resume();
    }
  }
  return int_of(continue_search);
}

/// A 32-bit function's link in the chain. Before it lie the stack pointer and the exception's pointers, and
/// after it the table, the current scope and what ebp points to. A scope has the one around it, a filter and
/// a block.
class Scopes {
public:
  Scopes(Call& call, uint64_t link, uint64_t table) : call_(call), link_(link), table_(table) {}

  Value handle(uint64_t record, uint64_t context) const {
    if (!call_.once([&] { return Exception{call_, record}.flags() & Exception::is_unwinding; }).is(0))
      return leave_until(-1), int_of(continue_search);
    call_.store_word(link_ - 4, exception_pointers(call_, record, context));
    for (int32_t scope = current(); scope >= 0; scope = outer(scope)) {
      const int verdict =
          field(scope, 1) == 0 ? 0 : sign_of(call_, call_handler(call_, field(scope, 1), {}, frame()));
      if (verdict < 0) return int_of(continue_execution);
      if (verdict == 0) continue;
      unwind_to(call_, link_, 0, record, false);
      leave_until(scope);
      call_.store_int(link_ + 12, outer(scope));
      const Context target(call_, Room(call_).current);
      target.set(x86_slot::bp, frame()), target.set(x86_slot::sp, call_.load_word(link_ - 8)),
          target.set_pc(field(scope, 2));
      target.resume();
    }
    return int_of(continue_search);
  }

private:
  /// Runs the `__finally` blocks.
  void leave_until(int32_t last) const {
    for (int32_t scope = current(); scope >= 0 && scope != last; scope = outer(scope)) {
      call_.once([&] { call_.store_int(link_ + 12, outer(scope)); });
      if (field(scope, 1) == 0) call_handler(call_, field(scope, 2), {}, frame());
    }
  }
  uint64_t frame() const { return link_ + 16; }
  uint64_t field(uint64_t scope, unsigned index) const {
    return call_.load(table_ + 12 * scope + 4 * index, 4);
  }
  int32_t outer(int32_t scope) const { return std::min(static_cast<int32_t>(field(scope, 0)), scope - 1); }
  int32_t current() const {
    return static_cast<int32_t>(call_.once([&] { return call_.load(link_ + 12, 4); }).number());
  }

  Call& call_;
  uint64_t link_, table_;
};

Value handle_32(Call& call) {
  const uint64_t link = call.pointer(1);
  return Scopes(call, link, call.load_word(link + 8)).handle(call.pointer(0), call.pointer(2));
}

/// The table's address is hidden with the cookie, and it starts with the places of other cookies.
Value handle_32_with_cookie(Call& call) {
  const uint64_t link = call.pointer(3);
  return Scopes(call, link, (call.load_word(link + 8) ^ call.load_word(call.pointer(0))) + 16)
      .handle(call.pointer(2), call.pointer(4));
}

/// After the words that the shared `setjmp` uses comes the frame to unwind to, or 0.
constexpr unsigned frame_word = 6;

Value set_jump(Call& call) {
  const uint64_t frame = call.word_bits() == 32 ? call.load_word(thread_block(call) + ThreadBlock::handlers)
                         : call.pointer(1) == 0 ? 0
                                                : call.frame().stack_pointer + 8;
  call.store_word(call.pointer(0) + frame_word * call.word_bytes(), frame);
  return call.runtime.functions.at("sigsetjmp")(call);
}

Value long_jump(Call& call) {
  if (const uint64_t frame = call.load_word(call.pointer(0) + frame_word * call.word_bytes()))
    unwind_to(call, frame, 0, 0, false);
  return call.runtime.functions.at("siglongjmp")(call);
}

} // namespace

StandInList scope_functions() {
  return {{"__C_specific_handler __C_specific_handler_noexcept", handle_64},
          {"_except_handler2 _except_handler3", handle_32},
          {"_except_handler4_common", handle_32_with_cookie},
          {"_setjmp _setjmp3 _setjmpex __intrinsic_setjmp __intrinsic_setjmpex", set_jump},
          {"longjmp", long_jump}};
}

} // namespace clew::windows
