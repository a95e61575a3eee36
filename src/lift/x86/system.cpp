// What a kernel runs all the time becomes IR. The rest is decoded here and left to the machine.
#include "lift/x86/system.h"

#include "arch/x86_machine.h"
#include "base/bits.h"
#include "lift/x86/stack.h"

#include <bit>

namespace clew::lift::x86 {
namespace {

using ir::Expr;
using ir::Jump;
using Kind = SystemRequest::Kind;
namespace slot = x86_slot;

unsigned privilege(const Instruction& in) { return in.guest.assumed(in.builder.assume(slot::cs)) & 3; }

void put_request(const Instruction& in, SystemRequest request) {
  in.builder.put(slot::system_request, std::bit_cast<uint32_t>(request));
}

void request(const Instruction& in, SystemRequest what, std::optional<Expr> operand = {}) {
  put_request(in, what);
  if (operand) in.builder.put(slot::system_operand, operand->zero_extend(64));
  in.builder.exit(in.following(), Jump::System);
}

/// Traps if not.
bool is_privileged(const Instruction& in) {
  if (privilege(in) != 0) in.guest.trap(Jump::Protection);
  return !in.builder.has_exited();
}

void request_privileged(const Instruction& in, SystemRequest what, std::optional<Expr> operand = {}) {
  if (is_privileged(in)) request(in, what, operand);
}

Expr may_mask(const Instruction& in) {
  const unsigned level = privilege(in);
  if (level == 0) return in.builder.constant(1, 1);
  return ~ult(in.builder.get(slot::system_flags).bits(x86_flag::io_privilege, 2), level);
}

Expr wakes(const Instruction& in, Expr enabled) {
  return in.builder.decided(enabled & in.builder.get(slot::interrupt_waits));
}

void leave_waking_if(const Instruction& in, Expr condition) {
  put_request(in, {Kind::Unmask});
  in.builder.exit_if(condition, in.following(), Jump::System);
  in.builder.exit(in.following(), Jump::Plain);
}

void set_interrupt_flag(const Instruction& in, bool enables) {
  in.guest.trap_if(~may_mask(in), Jump::Protection);
  if (!enables) return in.builder.put(slot::interrupt_flag, 0);
  in.builder.put(slot::interrupt_shadow,
                 ite(in.builder.get(slot::interrupt_flag), in.guest.word(0), in.following()));
  const Expr condition = wakes(in, in.builder.constant(1, 1));
  in.builder.put(slot::interrupt_flag, 1);
  leave_waking_if(in, condition);
}

void pop_system_flags(const Instruction& in) {
  const Expr flags = pop_flags(in), before = in.builder.get(slot::system_flags);
  const Expr enabled =
      ite(may_mask(in), flags.bit(x86_flag::interrupt), in.builder.get(slot::interrupt_flag));
  const uint64_t taken =
      x86_flag::system & low_mask(flags.width) & ~(privilege(in) == 0 ? 0 : 3U << x86_flag::io_privilege);
  const Expr condition = wakes(in, enabled);
  in.builder.put(slot::system_flags, (before & ~taken) | (flags.zero_extend(32) & taken));
  in.builder.put(slot::interrupt_flag, enabled);
  leave_waking_if(in, condition);
}

void swap_gs(const Instruction& in) {
  if (!is_privileged(in)) return;
  const Expr base = in.builder.get(slot::gs_base);
  in.builder.put(slot::gs_base, in.builder.get(slot::kernel_gs_base));
  in.builder.put(slot::kernel_gs_base, base);
}

/// Its ModRM byte always names two registers.
void move_system_register(Instruction& in) {
  in.read_register_operands();
  const bool is_debug = (in.opcode & 1) != 0, writes = (in.opcode & 2) != 0;
  const auto which = static_cast<uint8_t>(in.reg());
  if (is_debug ? which > 7 : which == 1 || (which > 4 && which != 8)) return in.guest.trap(Jump::Illegal);
  if (writes)
    return request_privileged(in, {is_debug ? Kind::WriteDebug : Kind::WriteControl, which},
                              in.get_register(in.operand_register(), 64));
  request_privileged(in, {is_debug ? Kind::ReadDebug : Kind::ReadControl, which,
                          static_cast<uint8_t>(in.operand_register())});
}

void request_word(const Instruction& in, Kind kind, uint8_t which) {
  if (in.has_memory_operand())
    return request(in, {kind, which, SystemRequest::to_memory, 16}, in.memory_address());
  request(in, {kind, which, static_cast<uint8_t>(in.operand_register()),
               static_cast<uint8_t>(in.operand_width())});
}

void lift_selector_group(Instruction& in) {
  in.read_operands();
  const uint8_t which = in.extension() & 1;
  switch (in.extension() / 2) {
  case 0: return request_word(in, Kind::ReadSelector, which);
  case 1:
    if (is_privileged(in)) request(in, {Kind::LoadSelector, which}, in.get_operand(16));
    return;
  case 2:
    return request(in, {Kind::InspectSegment, which == 0 ? SystemRequest::Readable : SystemRequest::Writable},
                   in.get_operand(16));
  default: return in.guest.trap(Jump::Illegal);
  }
}

void lift_table_group(Instruction& in) {
  constexpr uint8_t swapgs = 0xf8, first_of_svm = 0xd8, last_of_svm = 0xdf;
  in.read_operands();
  const uint8_t which = in.extension() & 1;
  if (in.extension() == 4) return request_word(in, Kind::ReadStatusWord, 0);
  if (in.extension() == 6 || (in.modrm() >= first_of_svm && in.modrm() <= last_of_svm))
    return in.guest.trap(Jump::Unsupported);
  if (in.modrm() == swapgs) return swap_gs(in);
  if (!in.has_memory_operand() || in.extension() == 5) return in.guest.trap(Jump::Illegal);
  if (in.extension() < 2) return request(in, {Kind::StoreTable, which}, in.memory_address());
  request_privileged(in, {in.extension() == 7 ? Kind::InvalidatePage : Kind::LoadTable, which},
                     in.memory_address());
}

void move_segment(Instruction& in) {
  in.read_operands();
  const auto which = static_cast<uint8_t>(in.extension());
  const bool loads = in.opcode == 0x8e;
  if (which > slot::gs - slot::es || (loads && which == slot::cs - slot::es))
    return in.guest.trap(Jump::Illegal);
  if (loads) return request(in, {Kind::LoadSegment, which}, in.get_operand(16));
  in.put_operand(
      in.builder.get(slot::es + which).zero_extend(in.has_memory_operand() ? 16 : in.operand_width()));
}

void use_port(Instruction& in) {
  const unsigned opcode = in.opcode;
  const auto width = static_cast<uint8_t>(opcode % 2 == 0 ? 8 : in.has_size_prefix ? 16 : 32);
  const bool writes = (opcode & 2) != 0;
  if (opcode >= 0xe4)
    return request(in, {writes ? Kind::Out : Kind::In, 0, 0, width},
                   opcode < 0xec ? in.read_immediate(1).low(8) : in.get_register(dx, 16));
  if (in.has_address_prefix) return in.guest.trap(Jump::Unsupported);
  request(in,
          {writes ? Kind::OutString : Kind::InString, in.has_repeat_prefix || in.has_repeat_unless_prefix, 0,
           width},
          writes ? in.linear_address(in.builder.get(slot::si)) : in.builder.get(slot::di));
}

} // namespace

bool lift_system_instruction(Instruction& in) {
  const auto width = static_cast<uint8_t>(in.operand_width());
  switch (in.opcode) {
  case 0x6c ... 0x6f:
  case 0xe4 ... 0xe7:
  case 0xec ... 0xef: use_port(in); break;
  case 0x8c:
  case 0x8e: move_segment(in); break;
  case 0x9d: pop_system_flags(in); break;
  case 0xca: request(in, {Kind::ReturnFar, 0, 0, width}, in.read_immediate(2).low(16)); break;
  case 0xcb: request(in, {Kind::ReturnFar, 0, 0, width}, in.guest.word(0)); break;
  case 0xcc: request(in, {Kind::Interrupt, 3}); break;
  case 0xcd: request(in, {Kind::Interrupt, in.next_byte()}); break;
  case 0xcf: request(in, {Kind::ReturnFromInterrupt, 0, 0, width}); break;
  case 0xf4: request_privileged(in, {Kind::Halt}); break;
  case 0xfa:
  case 0xfb: set_interrupt_flag(in, in.opcode == 0xfb); break;
  case 0x0f00: lift_selector_group(in); break;
  case 0x0f01: lift_table_group(in); break;
  case 0x0f02:
  case 0x0f03:
    in.read_operands();
    request(in,
            {Kind::InspectSegment, in.opcode == 0x0f02 ? SystemRequest::Rights : SystemRequest::Limit,
             static_cast<uint8_t>(in.reg()), width},
            in.get_operand(16));
    break;
  case 0x0f06: // clts: the flag that it clears is never set
  case 0x0f08:
  case 0x0f09: is_privileged(in); break; // there are no caches to write back
  case 0x0f07: request_privileged(in, {Kind::ReturnFromCall, 0, 0, width}); break;
  case 0x0f20 ... 0x0f23: move_system_register(in); break;
  case 0x0f30: request_privileged(in, {Kind::WriteMsr}); break;
  case 0x0f31: request(in, {Kind::ReadTimeStamp}); break;
  case 0x0f32: request_privileged(in, {Kind::ReadMsr}); break;
  case 0x0f34:
  case 0x0f35: in.guest.trap(Jump::Illegal); break; // AMD has no sysenter in 64-bit code
  case 0x0fa0:
  case 0x0fa8:
    push(in, in.builder.get(in.opcode == 0x0fa0 ? slot::fs : slot::gs).zero_extend(width == 16 ? 16 : 64));
    break;
  case 0xf1:
  case 0x0f33:
  case 0x0fa1:
  case 0x0fa9:
  case 0x0fb2:
  case 0x0fb4:
  case 0x0fb5: in.guest.trap(Jump::Unsupported); break;
  case 0x0fa2: request(in, {Kind::Identify}); break;
  default: return false;
  }
  return true;
}

} // namespace clew::lift::x86
