#include "os/libc/float_flags.h"

namespace clew::libc {
namespace {

/// `stmxcsr` and `ldmxcsr` are these operations of the opcode 0F AE, on memory.
constexpr unsigned store_status = 3, load_status = 2;

/// At the byte AE.
bool is_x86_operation(std::string_view code, size_t at, unsigned operation) {
  if (at < 2 || at + 1 >= code.size()) return false;
  const uint8_t operand = code[at + 1];
  return (code[at - 1] == '\x0f' || code.substr(at - 2, 2) == "\xc5\xf8") && operand < 0xc0 &&
         (operand >> 3 & 7) == operation;
}

/// Bytes that only look like the instruction do no harm, since nothing runs from there.
std::vector<size_t> x86_readers(std::string_view code) {
  // Code that writes the register back at once only changes a mode, as that of -ffast-math does.
  constexpr size_t at_once = 24;
  std::vector<size_t> places;
  for (size_t at = 0; (at = code.find('\xae', at)) != code.npos; ++at) {
    if (!is_x86_operation(code, at, store_status)) continue;
    bool writes_back = false;
    for (size_t later = at + 2; later < std::min(at + at_once, code.size()); ++later)
      writes_back = writes_back || (code[later] == '\xae' && is_x86_operation(code, later, load_status));
    if (writes_back) continue;
    if (code[at - 1] == '\x0f') places.push_back(at - 1);
    // With REX or VEX before it.
    if (code[at - 1] != '\x0f' || (code[at - 2] & 0xf0) == 0x40) places.push_back(at - 2);
  }
  return places;
}

/// `mrs x, fpsr`, whose first byte has the register.
std::vector<size_t> aarch64_readers(std::string_view code) {
  std::vector<size_t> places;
  for (size_t at = 0; (at = code.find("\x44\x3b\xd5", at)) != code.npos; ++at)
    if (at % 4 == 1 && (code[at - 1] & 0xe0) == 0x20) places.push_back(at - 1);
  return places;
}

} // namespace

void report_float_flags(Machine& machine) {
  machine.report({Caveat::Kind::Gap,
                  "the program tests floating-point exception flags, which never rise in the engine", ""});
}

void watch_float_flags(HookTable& hooks, const Module& module, uint64_t end) {
  const ArchId id = module.image->arch().id;
  if (id != ArchId::Amd64 && id != ArchId::X86 && id != ArchId::AArch64) return;
  for (const Segment& segment : module.image->layout().segments) {
    const uint64_t start = module.bias + segment.address;
    if (!(segment.protection & Execute) || start >= end) continue;
    const std::string_view code =
        module.image->file()->text().substr(segment.file_offset, std::min(segment.file_size, end - start));
    for (const size_t offset : id == ArchId::AArch64 ? aarch64_readers(code) : x86_readers(code))
      hooks.add({start + offset, report_float_flags});
  }
}

} // namespace clew::libc
