#include "arch/describe.h"
#include "arch/windows.h"
#include "arch/x86_machine.h"

#include <elf.h>

namespace clew {
namespace {

template <auto Describe, auto... Variant>
const Arch& described() {
  static const Arch arch = [] {
    Arch made = Describe(Variant...);
    made.stale_float_flags = made.slots.size();
    made.slots.push_back({"stale_float_flags", 1});
    return made;
  }();
  return arch;
}

/// An architecture is described only once it is used.
constexpr struct {
  std::string_view name;
  uint16_t machine;
  uint8_t word_bits;
  bool big_endian;
  const Arch& (*get)();
} known[] = {{"x86_64", EM_X86_64, 64, false, amd64},
             {"i686", EM_386, 32, false, x86},
             {"aarch64", EM_AARCH64, 64, false, described<describe_aarch64>},
             {"arm", EM_ARM, 32, false, described<describe_arm>},
             {"mips", EM_MIPS, 32, true, described<describe_mips, 32, true>},
             {"mipsel", EM_MIPS, 32, false, described<describe_mips, 32, false>},
             {"mips64", EM_MIPS, 64, true, described<describe_mips, 64, true>},
             {"mips64el", EM_MIPS, 64, false, described<describe_mips, 64, false>},
             {"powerpc", EM_PPC, 32, true, described<describe_powerpc, 32, true>},
             {"ppc64", EM_PPC64, 64, true, described<describe_powerpc, 64, true>},
             {"ppc64le", EM_PPC64, 64, false, described<describe_powerpc, 64, false>},
             {"riscv64", EM_RISCV, 64, false, described<describe_riscv64>},
             {"s390x", EM_S390, 64, true, described<describe_s390x>}};

} // namespace

std::vector<std::string_view> arch_names() {
  std::vector<std::string_view> names;
  for (const auto& entry : known) names.push_back(entry.name);
  return names;
}

const Arch* arch_named(std::string_view name) {
  for (const auto& entry : known)
    if (entry.name == name) return &entry.get();
  for (const unsigned word_bits : {32, 64})
    if (windows_arch(word_bits).name == name) return &windows_arch(word_bits);
  return name == amd64_machine().name ? &amd64_machine() : nullptr;
}

const Arch* arch_of_elf(uint16_t machine, unsigned word_bits, bool big_endian) {
  for (const auto& entry : known)
    if (entry.machine == machine && entry.word_bits == word_bits && entry.big_endian == big_endian)
      return &entry.get();
  return nullptr;
}

} // namespace clew
