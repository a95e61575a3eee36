#include "cpu/jit/values.h"

#include <algorithm>

namespace clew::jit {

Values::Values(Assembler& code, const Plan& plan) : code_(code), plan_(plan), locations_(plan.steps.size()) {
  in_register_.fill(nowhere);
  in_slot_.fill(nowhere);
  // A Get always reads what the slot held on entry.
  for (unsigned place = 0; place < plan.block.code.size(); ++place) {
    const ir::Instruction& at = plan.block.code[place];
    if (at.code != ir::Code::Get) continue;
    if (const int reg = code.pinned(at.detail); reg != nowhere)
      in_register_[locations_[place].reg = reg] = static_cast<int>(place);
    else
      in_slot_[locations_[place].slot = at.detail] = static_cast<int>(place);
  }
}

std::optional<uint64_t> Values::constant(ir::Ref ref) const {
  const ir::Instruction& origin = plan_.block.code[root(ref)];
  return origin.code == ir::Code::Constant
             ? std::optional(origin.number() & low_mask(plan_.block.code[ref].width))
             : std::nullopt;
}

std::optional<int32_t> Values::immediate(ir::Ref ref, unsigned bits) const {
  const std::optional<uint64_t> number = constant(ref);
  if (!number) return std::nullopt;
  const int64_t wanted = to_signed(*number, bits);
  return wanted == static_cast<int32_t>(wanted) ? std::optional<int32_t>(wanted) : std::nullopt;
}

Xbyak::RegExp Values::memory_of(Plan::ValueId value) const {
  const Location& location = locations_[value];
  return location.slot != nowhere ? Assembler::slot_address(location.slot)
                                  : Assembler::at(&code_.data.spills[value]);
}

const Xbyak::Operand& Values::operand(ir::Ref ref, unsigned bits, const Reg64& scratch) {
  if (constant(ref) || locations_[root(ref)].reg != nowhere)
    return register_operand_ = in_register(ref, scratch).changeBit(static_cast<int>(bits));
  return memory_operand_.emplace(Xbyak::AddressFrame(bits)[memory_of(root(ref))]);
}

void Values::copy(const Reg64& to, ir::Ref ref) {
  const int reg = locations_[root(ref)].reg;
  if (const std::optional<uint64_t> number = constant(ref))
    code_.mov(to, *number);
  else if (reg == nowhere)
    code_.mov(to, code_.ptr[memory_of(root(ref))]);
  else if (reg != to.getIdx())
    code_.mov(to, Reg64(reg));
}

void Values::copy_clean(const Reg64& to, ir::Ref ref) {
  const unsigned width = plan_.block.code[ref].width;
  if (!plan_.is_dirty(ref) || constant(ref)) return copy(to, ref);
  if (width == 32) return code_.mov(to.cvt32(), operand(ref, 32, to));
  if (width == 8 || width == 16) return code_.movzx(to.cvt32(), operand(ref, width, to));
  copy(to, ref);
  truncate(to, width);
}

void Values::truncate(const Reg64& reg, unsigned width) {
  if (width == 8 || width == 16) {
    code_.movzx(reg.cvt32(), reg.changeBit(static_cast<int>(width)));
  } else if (width < 32) {
    code_.and_(reg.cvt32(), low_mask(width));
  } else if (width == 32) {
    code_.mov(reg.cvt32(), reg.cvt32());
  } else if (width < 64) {
    code_.shl(reg, static_cast<int>(64 - width));
    code_.shr(reg, static_cast<int>(64 - width));
  }
}

Reg64 Values::in_register(ir::Ref ref, const Reg64& scratch) {
  if (const int reg = locations_[root(ref)].reg; reg != nowhere) return Reg64(reg);
  copy(scratch, ref);
  return scratch;
}

Reg64 Values::clean(ir::Ref ref, const Reg64& scratch) {
  if (!plan_.is_dirty(ref)) return in_register(ref, scratch);
  copy_clean(scratch, ref);
  return scratch;
}

Reg64 Values::host_address(unsigned group, const Reg64& scratch) {
  const Plan::ValueId value = plan_.host_address_of(group);
  if (locations_[value].reg != nowhere) return Reg64(locations_[value].reg);
  code_.mov(scratch, code_.ptr[memory_of(value)]);
  return scratch;
}

void Values::spill(int reg) {
  const int value = std::exchange(in_register_[reg], nowhere);
  Location& location = locations_[value];
  if (location.slot == nowhere && !std::exchange(location.is_spilled, true))
    code_.mov(code_.ptr[memory_of(value)], Reg64(reg));
  location.reg = nowhere;
}

Reg64 Values::choose(Plan::ValueId value, int reusable, unsigned needed_from) {
  const auto is_free = [&](int reg) {
    const int held = in_register_[reg];
    return !is_needed(held, held == reusable ? place_ + 1 : needed_from);
  };
  const std::optional<Slot> destination = plan_.steps[value].destination;
  if (const int reg = destination ? code_.pinned(*destination) : nowhere; reg != nowhere && is_free(reg))
    return Reg64(reg);
  for (const int reg : temporary_registers)
    if (in_register_[reg] == reusable && is_free(reg)) return Reg64(reg);
  int victim = temporary_registers[0];
  // A value that is also in memory costs nothing to give up.
  const auto worth = [&](int reg) {
    const int held = in_register_[reg];
    return std::pair(locations_[held].slot == nowhere && !locations_[held].is_spilled,
                     -static_cast<int>(plan_.steps[held].last_use));
  };
  for (const int reg : temporary_registers) {
    if (is_free(reg)) return Reg64(reg);
    if (worth(reg) < worth(victim)) victim = reg;
  }
  spill(victim);
  return Reg64(victim);
}

Reg64 Values::allocate(Plan::ValueId value, std::optional<ir::Ref> reused) {
  return choose(value, reused ? static_cast<int>(root(*reused)) : nowhere, place_);
}

Reg64 Values::allocate_late(Plan::ValueId value) { return choose(value, nowhere, place_ + 1); }

void Values::define(Plan::ValueId value, const Reg64& reg) {
  if (const int old = std::exchange(in_register_[reg.getIdx()], static_cast<int>(value)); old != nowhere)
    locations_[old].reg = nowhere;
  locations_[value].reg = reg.getIdx();
}

bool Values::is_in_destination(ir::Ref ref) const {
  const std::optional<Slot> destination = plan_.steps[place_].destination;
  const int reg = locations_[root(ref)].reg;
  return reg != nowhere && destination && code_.pinned(*destination) == reg;
}

/// Finds the value another place, since the one where it lies is about to be overwritten.
void Values::rescue(int value) {
  const Location old = locations_[value];
  for (const int reg : temporary_registers) {
    if (is_needed(in_register_[reg], place_)) continue;
    copy(Reg64(reg), value);
    if (old.reg != nowhere) in_register_[old.reg] = nowhere;
    return define(value, Reg64(reg));
  }
  code_.mov(code_.ptr[Assembler::at(&code_.data.spills[value])], in_register(value, rax));
  locations_[value].is_spilled = true;
}

void Values::put(Slot slot, ir::Ref ref) {
  const auto value = static_cast<int>(root(ref));
  const bool is_whole = !plan_.is_dirty(ref) && !constant(ref);
  const int reg = code_.pinned(slot);
  const int old = reg != nowhere ? in_register_[reg] : in_slot_[slot];
  if (old == value && is_whole) return;
  if (is_needed(old, place_ + 1)) {
    const Location& location = locations_[old];
    if (!location.is_spilled && (reg != nowhere ? location.slot : location.reg) == nowhere) rescue(old);
  }

  if (reg != nowhere) {
    copy_clean(Reg64(reg), ref);
    if (const int left = std::exchange(in_register_[reg], nowhere); left != nowhere)
      locations_[left].reg = nowhere;
    const int before = locations_[value].reg;
    if (!is_whole || (before != nowhere && std::ranges::count(temporary_registers, before) == 0)) return;
    if (before != nowhere) in_register_[before] = nowhere;
    return define(value, Reg64(reg));
  }
  if (const std::optional<int32_t> number = immediate(ref, 64))
    code_.mov(code_.qword[Assembler::slot_address(slot)], *number);
  else
    code_.mov(code_.ptr[Assembler::slot_address(slot)], clean(ref, rax));
  if (old != nowhere) locations_[old].slot = nowhere;
  in_slot_[slot] = is_whole && locations_[value].slot == nowhere ? value : nowhere;
  if (in_slot_[slot] != nowhere) locations_[value].slot = slot;
}

} // namespace clew::jit
