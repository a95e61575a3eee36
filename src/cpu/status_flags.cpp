#include "cpu/status_flags.h"

#include "arch/x86.h"
#include "cpu/probe.h"

namespace clew {
namespace {

using namespace x86_slot;

constexpr uint64_t x86_conditions = 0x8d5, arm_conditions = 0xf000'0000;
constexpr unsigned trap_bit = 8, direction_bit = 10, overflow_bit = 11;

bool is_x86(const Arch& arch) { return arch.id == ArchId::Amd64 || arch.id == ArchId::X86; }

} // namespace

Value status_flags(Machine& machine) {
  constexpr uint32_t lahf = 0x9f, seto_al = 0xc0900f, mrs_x0_nzcv = 0xd53b4200, mrs_r0_apsr = 0xe10f0000;
  const Arch& arch = machine.arch();
  if (!is_x86(arch))
    return run_probe(machine, arch.id == ArchId::Arm ? mrs_r0_apsr : mrs_x0_nzcv, arch.calls.result) &
           arm_conditions;
  const Value low = run_probe(machine, lahf, ax) >> 8 & (x86_conditions & 0xff);
  const Value overflow = run_probe(machine, seto_al, ax) & 1;
  return low | overflow << overflow_bit |
         (machine.registers().get(direction) & (uint64_t{1} << direction_bit));
}

/// All three keep their flags in the same four slots, the first of which is 0 for a plain word.
void set_status_flags(Machine& machine, Value word) {
  const Arch& arch = machine.arch();
  Registers& registers = machine.registers();
  for (const Slot slot : {cc_op, cc_dep2, cc_ndep}) registers.set(slot, 0);
  registers.set(cc_dep1, resize(word, arch.word_bits) & (is_x86(arch) ? x86_conditions : arm_conditions));
  if (is_x86(arch))
    registers.set(direction, ite(extract(word, direction_bit, 1), machine.word(-1), machine.word(1)));
}

bool asks_for_single_steps(Machine& machine, Value word) {
  return is_x86(machine.arch()) && machine.branch(extract(word, trap_bit, 1));
}

} // namespace clew
