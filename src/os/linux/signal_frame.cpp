// The frames of signal handlers on x86, whose handlers may read and change the saved registers.
#include "arch/x86.h"
#include "os/linux/signals.h"

#include <csignal>

namespace clew {
namespace {

using namespace x86_slot;

/// Offsets from the frame's start, which holds the return address.
struct FrameLayout {
  std::vector<Slot> registers; ///< in the order in which they are saved, from `first_register` on
  unsigned info, user_context, first_register, pc, mask, size;
};

FrameLayout layout_of(const Arch& arch, bool with_info) {
  if (arch.word_bits == 64)
    return {{r8, r9, r10, r11, r11 + 1, r11 + 2, r11 + 3, r11 + 4, di, si, bp, bx, dx, ax, cx, sp},
            312,
            8,
            48,
            176,
            304,
            440};
  const std::vector<Slot> registers = {di, si, bp, sp, bx, dx, cx, ax};
  return with_info ? FrameLayout{registers, 16, 144, 180, 220, 252, 268}
                   : FrameLayout{registers, 0, 0, 24, 64, 96, 112};
}

} // namespace

void enter_handler(Machine& machine, Signal signal, const SignalAction& action, uint64_t stack_pointer) {
  const Arch& arch = machine.arch();
  const unsigned word = arch.word_bytes();
  const bool with_info = word == 8 || (action.flags & SA_SIGINFO) != 0;
  const FrameLayout layout = layout_of(arch, with_info);
  constexpr unsigned red_zone = 128;
  const uint64_t frame = align_down(stack_pointer - red_zone - layout.size, 16) - word;
  const auto put = [&](unsigned offset, Value value) { machine.memory().write(frame + offset, value); };
  Registers& registers = machine.registers();
  Signals& signals = machine.state().process().components.edit<Signals>();

  GuestBytes(std::string(layout.size, '\0')).store(machine, frame);
  put(0, machine.word(action.restorer));
  for (size_t i = 0; i < layout.registers.size(); ++i)
    put(layout.first_register + i * word, registers.get(layout.registers[i]));
  put(layout.pc, machine.word(machine.pc()));
  put(layout.mask, Value(signals.blocked, 64));
  if (with_info) {
    put(layout.info, Value(signal.number, 32));
    put(layout.info + 8, Value(signal.code, 32));
    put(layout.info + 8 + word,
        signal.code > 0 ? machine.word(signal.address) : Value(uint64_t{guest_user} << 32 | guest_pid, 64));
  }
  signals.interrupted.insert_or_assign(frame, registers);

  const uint64_t arguments[] = {static_cast<uint64_t>(signal.number), frame + layout.info,
                                frame + layout.user_context};
  for (unsigned i = 0; i < (with_info ? 3 : 1); ++i) {
    if (word == 8)
      registers.set(arch.calls.arguments[i], arguments[i]);
    else
      put(word + i * word, machine.word(arguments[i]));
  }
  registers.set(sp, frame);
  registers.set(direction, 1);
  machine.jump(action.handler);
}

Result leave_handler(Call& call) {
  Machine& machine = call.machine;
  const unsigned word = call.word();
  const bool with_info = call.name == "rt_sigreturn";
  const FrameLayout layout = layout_of(machine.arch(), with_info);
  // The return address has been popped, and in the old frame the signal's number too.
  const uint64_t frame = machine.concretize(machine.registers().get(sp)) - (with_info ? word : 2 * word);
  const uint64_t mask = call.load(frame + layout.mask, 8);
  const auto saved = [&](unsigned offset) { return machine.load(machine.word(frame + offset), word); };

  Signals& signals = call.state().process().components.edit<Signals>();
  if (auto interrupted = signals.interrupted.extract(frame))
    machine.registers() = std::move(interrupted.mapped());
  signals.blocked = mask;
  for (size_t i = 0; i < layout.registers.size(); ++i)
    machine.registers().set(layout.registers[i], saved(layout.first_register + i * word));
  machine.jump(saved(layout.pc));
  return std::nullopt;
}

} // namespace clew
