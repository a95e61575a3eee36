#include "os/linux/call.h"

#include "cpu/calling.h"

#include <climits>
#include <fcntl.h>
#include <fmt/core.h>

namespace clew {

Value Call::value(unsigned argument) const {
  if (argument < shift_) return machine.word(AT_FDCWD);
  argument -= shift_;
  if (!arguments_.empty()) return argument < arguments_.size() ? arguments_[argument] : machine.word(0);
  const std::vector<Slot>& slots = system.arch.system_calls.arguments;
  return argument < slots.size() ? machine.registers().get(slots[argument])
                                 : CallFrame(machine).argument(argument);
}

uint64_t Call::wide_number(unsigned argument) const {
  if (word() == 8) return number(argument);
  if (system.arch.calls.aligns_pairs) argument += (argument - shift_) % 2;
  const uint64_t first = number(argument), second = number(argument + 1);
  return system.arch.big_endian ? first << 32 | second : second << 32 | first;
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
  // musl's loader is its whole C library.
  if (!system.is_in_interpreter(machine.pc()) ||
      system.interpreter.image->name().find("ld-musl") != std::string::npos)
    return false;
  // On i686, glibc makes all its calls through a stub in the loader, which returns at once.
  constexpr uint8_t return_opcode = 0xc3;
  const Value stack_pointer = machine.registers().get(system.arch.stack_pointer);
  if (system.arch.id != ArchId::X86 || stack_pointer.is_symbolic() ||
      !machine.memory().read(machine.pc(), 1).is(return_opcode))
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

void set_result(Registers& registers, const System& system, Value result) {
  const SystemCallConvention& convention = system.arch.system_calls;
  const bool has_failed = Result(result).has_failed();
  if (has_failed) {
    const int error = system.abi->errors.to_guest(static_cast<int>(-result.number()));
    result = Value(convention.failure ? error : -error, 64);
  }
  registers.set(convention.result, result);
  if (convention.failure) registers.set(*convention.failure, has_failed);
}

Result Record::store(Machine& machine, uint64_t address) const {
  bytes_.store(machine, address);
  if (!machine.arch().big_endian) return 0;
  for (const auto& [offset, size] : numbers_)
    if (offset + size <= bytes_.size())
      machine.memory().write(address + offset,
                             machine.in_byte_order(machine.memory().read(address + offset, size)));
  return 0;
}

} // namespace clew
