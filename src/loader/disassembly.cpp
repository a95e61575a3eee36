#include "loader/disassembly.h"

#include <capstone/capstone.h>
#include <dlfcn.h>
#include <mutex>

namespace clew {
namespace {

struct Capstone {
  template <class Function>
  Function* find(const char* name) const {
    return library ? reinterpret_cast<Function*>(dlsym(library, name)) : nullptr;
  }

  void* library = dlopen("libcapstone.so.5", RTLD_LAZY);
  decltype(&cs_open) open = find<decltype(cs_open)>("cs_open");
  decltype(&cs_disasm) disassemble = find<decltype(cs_disasm)>("cs_disasm");
  decltype(&cs_free) free = find<decltype(cs_free)>("cs_free");
  decltype(&cs_close) close = find<decltype(cs_close)>("cs_close");
  std::mutex mutex; ///< it fills tables on first use
};

std::pair<cs_arch, int> dialect_of(const Arch& arch, uint64_t pc) {
  const int width = arch.word_bits == 64 ? CS_MODE_64 : CS_MODE_32;
  const int order = arch.big_endian ? CS_MODE_BIG_ENDIAN : CS_MODE_LITTLE_ENDIAN;
  switch (arch.id) {
  case ArchId::AArch64: return {CS_ARCH_ARM64, 0};
  case ArchId::Arm: return {CS_ARCH_ARM, pc & arch.mode_bit() ? CS_MODE_THUMB : CS_MODE_ARM};
  case ArchId::Mips32:
  case ArchId::Mips64: return {CS_ARCH_MIPS, width | order};
  case ArchId::PowerPc32:
  case ArchId::PowerPc64: return {CS_ARCH_PPC, width | order};
  case ArchId::RiscV64: return {CS_ARCH_RISCV, CS_MODE_RISCV64 | CS_MODE_RISCVC};
  case ArchId::S390x: return {CS_ARCH_SYSZ, order};
  default: return {CS_ARCH_X86, width};
  }
}

} // namespace

std::vector<Disassembled> disassemble(const Arch& arch, uint64_t pc, std::span<const uint8_t> code) {
  static Capstone capstone;
  const std::lock_guard lock(capstone.mutex);
  const auto [family, mode] = dialect_of(arch, pc);
  csh handle = 0;
  if (!capstone.library || capstone.open(family, static_cast<cs_mode>(mode), &handle) != CS_ERR_OK) return {};
  cs_insn* decoded = nullptr;
  const size_t count =
      capstone.disassemble(handle, code.data(), code.size(), arch.code_address(pc), 0, &decoded);
  std::vector<Disassembled> listing;
  for (const cs_insn& one : std::span(decoded, count))
    listing.push_back({one.address, std::string(one.mnemonic) + (one.op_str[0] ? " " : "") + one.op_str});
  capstone.free(decoded, count);
  capstone.close(&handle);
  return listing;
}

} // namespace clew
