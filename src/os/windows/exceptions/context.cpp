#include "os/windows/exceptions/context.h"

#include "cpu/status_flags.h"

namespace clew::windows {

using namespace x86_slot;

uint64_t Context::place(Slot slot) const {
  constexpr uint8_t narrow[] = {0xb0, 0xac, 0xa8, 0xa4, 0xc4, 0xb4, 0xa0, 0x9c};
  return address + (call_.word_bits() == 64 ? 0x78 + 8 * (slot - general) : narrow[slot - general]);
}

void Context::capture(Value pc, uint64_t stack_pointer, Value flags) const {
  const unsigned bits = call_.word_bits();
  const Registers& registers = call_.machine.registers();
  call_.fill(address, bits == 64 ? size : 0x2cc);
  call_.store_int(address + (bits == 64 ? 0x30 : 0), bits == 64 ? 0x10'000f : 0x1'0007);
  for (unsigned slot = general; slot < general + register_count(bits); ++slot) set(slot, registers.get(slot));
  for (unsigned number = 0; bits == 64 && number < register_count(bits); ++number)
    for (const unsigned part : {0, 1})
      call_.store(vector_place(number) + 8 * part, registers.get(vector(bits, number, part)));
  set_pc(pc), set(sp, stack_pointer);
  call_.store_int(flags_place(), flags);
}

void Context::capture_caller() const {
  constexpr uint64_t usual_flags = 0x202;
  const auto popped = call_.runtime.popped.find(call_.name);
  const uint64_t words = 1 + (popped == call_.runtime.popped.end() ? 0 : popped->second);
  capture(call_.return_address(), call_.frame().stack_pointer + words * call_.word_bytes(),
          call_.word(usual_flags));
}

void Context::restore() const {
  const unsigned bits = call_.word_bits();
  Machine& machine = call_.machine;
  const auto load = [&](uint64_t place) { return machine.load(call_.word(place), call_.word_bytes()); };
  const uint64_t target = pc(), top = stack_pointer();
  Registers registers = machine.registers();
  for (unsigned slot = general; slot < general + register_count(bits); ++slot)
    registers.set(slot, load(place(slot)));
  for (unsigned number = 0; bits == 64 && number < register_count(bits); ++number)
    for (const unsigned part : {0, 1})
      registers.set(vector(bits, number, part), load(vector_place(number) + 8 * part));
  const Value flags = machine.load(call_.word(flags_place()), 4);
  registers.set(sp, top);
  machine.registers() = std::move(registers);
  set_status_flags(machine, flags);
  machine.jump(target);
}

void Context::resume() const {
  const uint64_t top = stack_pointer(), breakpoints = address + (call_.word_bits() == 64 ? 0x70 : 0x18);
  if (asks_for_single_steps(call_.machine, call_.machine.load(call_.word(flags_place()), 4)) ||
      call_.load(breakpoints, 1) != 0)
    call_.give_up("single steps or hardware breakpoints");
  restore();
  std::erase_if(call_.machine.state().thread().components.edit<stand_in::Frames>().list,
                [&](const stand_in::Frame& frame) { return frame.stack_pointer < top; });
  Call::leave();
}

void Exception::fill(Call::Word code, Call::Word flags, Value pc, const Call::Words& parameters) const {
  const uint64_t word = call.word_bytes();
  call.fill(address, size);
  call.store_int(address, code), call.store_int(address + 4, flags);
  call.store_word(address + 8 + word, pc), call.store_word(address + 8 + 2 * word, parameters.size());
  for (size_t i = 0; i < parameters.size(); ++i) call.store_word(address + 8 + (3 + i) * word, parameters[i]);
}

Value call_handler(Call& call, uint64_t function, const Call::Words& arguments, uint64_t frame,
                   uint64_t object) {
  return call.call_program(function, arguments, [&](Registers& registers) {
    registers.set(sp, Room(call).bottom), registers.set(cx, object);
    if (frame != 0 && call.word_bits() == 32) registers.set(bp, frame);
  });
}

uint64_t exception_pointers(const Call& call, uint64_t record, uint64_t context) {
  const uint64_t pointers = Room(call).pointers;
  return call.store_word(pointers, record), call.store_word(pointers + call.word_bytes(), context), pointers;
}

} // namespace clew::windows
