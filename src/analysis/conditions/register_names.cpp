#include "analysis/conditions/register_names.h"

#include "arch/x86.h"
#include "cpu/probe.h"

#include <algorithm>
#include <cctype>
#include <sstream>

namespace clew {
namespace {

using Kind = NamedRegister::Kind;
using Names = std::map<std::string, NamedRegister>;

NamedRegister part(NamedRegister whole, uint8_t width, uint8_t low_bit = 0) {
  return {Kind::Slot, width, whole.slot, low_bit};
}

NamedRegister flag(uint32_t probe, Slot slot, uint8_t bit) { return {Kind::Flag, 1, slot, bit, probe}; }

/// `aliases` stand for the registers from number `first` on.
void add_aliases(Names& names, const std::string& prefix, unsigned first, const std::string& aliases) {
  std::istringstream list(aliases);
  for (std::string alias; list >> alias;) names[alias] = names.at(prefix + std::to_string(first++));
}

void add_x86(Names& names, unsigned word_bits) {
  for (Slot slot = x86_slot::ax; const std::string stem : {"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"}) {
    const NamedRegister whole{.slot = slot++};
    names['e' + stem] = part(whole, 32);
    names[stem] = part(whole, 16);
    names[stem[1] == 'x' ? std::string{stem[0], 'l'} : stem + 'l'] = part(whole, 8);
    if (stem[1] == 'x') names[{stem[0], 'h'}] = part(whole, 8, 8);
  }
  for (unsigned number = 8; number < x86_slot::register_count(word_bits); ++number)
    for (const auto& [suffix, width] : {std::pair('d', 32), {'w', 16}, {'b', 8}})
      names['r' + std::to_string(number) + suffix] = part(names.at('r' + std::to_string(number)), width);
  names[word_bits == 64 ? "rip" : "eip"] = names.at("pc");
  names["dflag"] = names.at("direction");
  constexpr uint32_t setcc_al = 0xc0900f, lahf = 0x9f;
  for (const auto& [name, code] : {std::pair("of", 0), {"cf", 2}, {"zf", 4}, {"sf", 8}, {"pf", 10}})
    names[name] = flag(setcc_al | code << 8, x86_slot::ax, 0);
  names["af"] = flag(lahf, x86_slot::ax, 12);
}

/// `probe` moves N, Z, C and V to bits 31 to 28 of `result`.
void add_arm_flags(Names& names, uint32_t probe, Slot result) {
  for (uint8_t bit = 31; const char* name : {"nf", "zf", "cf", "vf"})
    names[name] = flag(probe, result, bit--);
}

Names names_of(const Arch& arch) {
  Names names;
  for (size_t slot = 0; slot < arch.slots.size(); ++slot)
    if (const unsigned width = arch.slots[slot].width; !arch.flags.contains(slot))
      names[arch.slots[slot].name] =
          part({.slot = static_cast<Slot>(slot)}, width == 1 ? 1 : std::max(8U, std::bit_ceil(width)));
  names["pc"] = {Kind::Pc, arch.word_bits};
  names["sp"] = part({.slot = arch.stack_pointer}, arch.word_bits);
  constexpr uint32_t mrs_x0_nzcv = 0xd53b4200, mrs_r0_apsr = 0xe10f0000;
  switch (arch.id) {
  case ArchId::Amd64:
  case ArchId::X86: add_x86(names, arch.word_bits); break;
  case ArchId::AArch64:
    for (unsigned number = 0; number < 31; ++number)
      names['w' + std::to_string(number)] = part(names.at('x' + std::to_string(number)), 32);
    add_aliases(names, "x", 29, "fp lr");
    add_arm_flags(names, mrs_x0_nzcv, arch.calls.result);
    break;
  case ArchId::Arm:
    add_aliases(names, "r", 10, "sl fp ip");
    names.insert({{"r13", names.at("sp")}, {"r14", names.at("lr")}, {"r15", names.at("pc")}});
    add_arm_flags(names, mrs_r0_apsr, arch.calls.result);
    break;
  case ArchId::Mips32:
  case ArchId::Mips64:
    add_aliases(names, "r", 0, "zero at v0 v1 a0 a1 a2 a3");
    add_aliases(names, "r", 8, arch.word_bits == 32 ? "t0 t1 t2 t3 t4 t5 t6 t7" : "a4 a5 a6 a7 t0 t1 t2 t3");
    add_aliases(names, "r", 16, "s0 s1 s2 s3 s4 s5 s6 s7 t8 t9 k0 k1 gp sp s8 ra");
    add_aliases(names, "r", 30, "fp");
    break;
  case ArchId::RiscV64:
    add_aliases(names, "x", 0, "zero ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7");
    add_aliases(names, "x", 18, "s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6");
    add_aliases(names, "x", 8, "fp");
    break;
  default: break;
  }
  return names;
}

} // namespace

Value NamedRegister::read(Machine& machine) const {
  if (kind == Kind::Pc) return machine.word(machine.arch().code_address(machine.pc()));
  const Value whole = kind == Kind::Flag ? run_probe(machine, probe, slot) : machine.registers().get(slot);
  return low_bit == 0 ? resize(whole, width) : extract(whole, low_bit, width);
}

RegisterNames::RegisterNames(const Arch& arch) : names_(names_of(arch)) {}

const NamedRegister* RegisterNames::find(std::string_view name) const {
  std::string key(name);
  std::ranges::transform(key, key.begin(), [](unsigned char letter) { return std::tolower(letter); });
  const auto found = names_.find(key.substr(key.starts_with("r_") ? 2 : 0));
  return found == names_.end() ? nullptr : &found->second;
}

} // namespace clew
