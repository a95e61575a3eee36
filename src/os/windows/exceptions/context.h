// The structures of exceptions, in the guest's memory.
#pragma once

#include "arch/x86.h"
#include "os/windows/library.h"

namespace clew::windows {

/// A CONTEXT.
class Context {
public:
  Context(const Call& call, uint64_t where) : address(where), call_(call) {}
  static constexpr uint64_t size = 0x4d0;

  /// Of a general register.
  uint64_t place(Slot slot) const;
  uint64_t vector_place(unsigned number) const { return address + 0x1a0 + 16 * number; }
  uint64_t pc_place() const { return address + (call_.word_bits() == 64 ? 0xf8 : 0xb8); }
  uint64_t get(Slot slot) const { return call_.load_word(place(slot)); }
  void set(Slot slot, Call::Word value) const { call_.store_word(place(slot), value); }
  uint64_t pc() const { return call_.load_word(pc_place()); }
  void set_pc(Call::Word value) const { call_.store_word(pc_place(), value); }
  uint64_t stack_pointer() const { return get(x86_slot::sp); }

  /// The registers as they are, but for these.
  void capture(Value pc, uint64_t stack_pointer, Value flags) const;
  /// As the running stand-in's caller will have them.
  void capture_caller() const;
  /// Makes them the thread's.
  void restore() const;
  /// The same, and it leaves the stand-ins that were called since.
  [[noreturn]] void resume() const;

  const uint64_t address;

private:
  uint64_t flags_place() const { return address + (call_.word_bits() == 64 ? 0x44 : 0xc0); }

  const Call& call_;
};

/// An EXCEPTION_RECORD.
struct Exception {
  static constexpr uint32_t breakpoint = 0x8000'0003, long_jump = 0x8000'0026, consolidation = 0x8000'0029,
                            access_violation = 0xc000'0005, illegal_instruction = 0xc000'001d,
                            unwinding = 0xc000'0027, division_by_zero = 0xc000'0094,
                            privileged_instruction = 0xc000'0096, stack_overflow = 0xc000'00fd,
                            fast_failure = 0xc000'0409, of_cxx = 0xe06d'7363;
  /// Its flags.
  static constexpr uint32_t cannot_continue = 0x1, is_unwinding = 0x2, is_at_target = 0x20;
  static constexpr uint64_t size = 160, most_parameters = 15;

  uint32_t code() const { return call.load(address, 4); }
  uint32_t flags() const { return call.load(address + 4, 4); }
  uint64_t count() const { return call.load(address + 8 + 2 * call.word_bytes(), 4); }
  uint64_t parameter(unsigned index) const {
    return call.load_word(address + 8 + (3 + index) * call.word_bytes());
  }
  void fill(Call::Word code, Call::Word flags, Value pc, const Call::Words& parameters) const;

  const Call& call;
  uint64_t address;
};

/// The fields of a DISPATCHER_CONTEXT, which a 64-bit handler gets.
namespace dispatcher {
inline constexpr uint64_t pc = 0, image_base = 8, function = 0x10, frame = 0x18, target_pc = 0x20,
                          handler = 0x30, data = 0x38, scope = 0x48, size = 0x50;
}

/// What a stand-in that deals with an exception keeps below its stack pointer, where the program's handlers
/// see it.
struct Room {
  explicit Room(uint64_t stack_pointer)
      : record(align_down(stack_pointer, 16) - 4 * Call::scratch_size - Exception::size),
        context(record - Context::size), current(context - Context::size), next(current - Context::size),
        dispatcher(next - dispatcher::size), pointers(dispatcher - 16), bottom(pointers - 16) {}
  explicit Room(const Call& call) : Room(call.frame().stack_pointer) {}

  uint64_t record, context;
  uint64_t current, next; ///< the frame that a walk has come to, and its caller
  uint64_t dispatcher, pointers, bottom;
};

/// Calls a handler below the room. A part of a 32-bit function needs that function's `frame` in ebp, and a
/// method its `object` in ecx.
Value call_handler(Call& call, uint64_t function, const Call::Words& arguments, uint64_t frame = 0,
                   uint64_t object = 0);
/// Fills the room's EXCEPTION_POINTERS, and returns their address.
uint64_t exception_pointers(const Call& call, uint64_t record, uint64_t context);

} // namespace clew::windows
