#include "os/linux/call.h"

#include <climits>
#include <fcntl.h>
#include <fmt/core.h>

namespace clew {

Value Call::value(unsigned argument) const {
  if (argument < shift_) return machine.word(AT_FDCWD);
  return machine.registers().get(system.arch.system_calls.arguments[argument - shift_]);
}

uint64_t Call::wide_number(unsigned argument) const {
  const uint64_t low = number(argument);
  return word() == 8 ? low : low | number(argument + 1) << 32;
}

std::string Call::path(unsigned argument) const {
  std::string text;
  for (uint64_t address = number(argument); text.size() < PATH_MAX; ++address) {
    const char byte = static_cast<char>(load(address, 1));
    if (byte == 0) break;
    text += byte;
  }
  return text;
}

bool Call::is_from_loader() const {
  if (!system.is_in_interpreter(machine.pc())) return false;
  // 32-bit glibc makes all its calls through a stub in the loader, which returns at once.
  constexpr uint8_t return_opcode = 0xc3;
  const Value stack_pointer = machine.registers().get(system.arch.stack_pointer);
  if (word() == 8 || stack_pointer.is_symbolic() || !machine.memory().read(machine.pc(), 1).is(return_opcode))
    return true;
  return system.is_in_interpreter(machine.memory().read(stack_pointer.number(), word()).number());
}

Result Call::unsupported(std::string_view what, int error) const {
  machine.report(
      {Caveat::Kind::Gap, fmt::format("the sandbox does not provide {}, so the call failed", what), ""});
  return -error;
}

Result Call::give_up(std::string_view what) const {
  machine.end({Ending::Kind::Unsupported, {}, fmt::format("the sandbox does not provide {}", what)});
  return std::nullopt;
}

} // namespace clew
