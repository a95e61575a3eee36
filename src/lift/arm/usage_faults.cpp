#include "lift/arm/usage_faults.h"

#include "arch/arm.h"
#include "lift/arm/flags.h"

namespace clew::lift::arm {
namespace {

using namespace arm_slot;

constexpr unsigned no_register = 15;

/// As much of an access as decides whether it is aligned.
struct Transfer {
  Trap trap = misaligned_single;
  unsigned size = 1;
  unsigned base = no_register;
  unsigned offset = 0;
  unsigned index = no_register, shift = 0;
};

Transfer short_transfer(Encoding in) {
  constexpr unsigned sizes[] = {4, 2, 1, 1, 4, 2, 1, 2};
  switch (in(15, 12)) {
  case 0b0101: return {.size = sizes[in(11, 9)], .base = in(5, 3), .index = in(8, 6)};
  case 0b0110: return {.size = 4, .base = in(5, 3)};
  case 0b1000: return {.size = 2, .base = in(5, 3)};
  case 0b1100: return {misaligned_multiple, 4, in(10, 8)};
  default: return {};
  }
}

Transfer long_transfer(Encoding in) {
  const unsigned base = in(19, 16);
  if (in.is("1110 1000 1101 xxxx xxxx xxxx 000x xxxx")) return {.size = 1U << in(4, 4), .base = base}; // tbh
  if (in.is("1110 1000 110x xxxx xxxx xxxx xxxx xxxx")) return {misaligned_multiple, 1U << in(5, 4), base};
  const bool moves_floats = in.is("1110 110x xxxx xxxx xxxx 101x xxxx xxxx") && in(24, 23) != 0;
  if (moves_floats || in(31, 25) == 0b1110100) return {misaligned_multiple, 4, base};
  // A load of less than a word into the pc is a hint.
  if (in(31, 25) != 0b1111100 || (in(15, 12) == 15 && !in[22])) return {};
  Transfer transfer{.size = 1U << in(22, 21), .base = base};
  if (in[23] || base == no_register)
    transfer.offset = in(11, 0);
  else if (!in[11])
    transfer.index = in(3, 0), transfer.shift = in(5, 4);
  else if (in[10])
    transfer.offset = in[9] ? in(7, 0) : -in(7, 0);
  return transfer;
}

} // namespace

void check_usage(Guest& guest, Encoding in, unsigned condition) {
  const auto is_on = [&](Trap trap) { return (guest.assumed(guest.builder.assume(traps)) & trap) != 0; };
  const auto get = [&](unsigned number) {
    // Both the pc, as a base, and the stack pointer are multiples of four.
    return number == no_register || r(number) == sp ? guest.word(0) : guest.builder.get(r(number));
  };
  const auto trap_if = [&](ir::Expr fails, ir::Jump jump) {
    if (fails.known() != 0) guest.trap_if(Flags::holds(guest, condition) & fails, jump);
  };
  if (in.is("1111 1011 10x1 xxxx 1111 xxxx 1111 xxxx") && is_on(zero_divisor))
    trap_if(eq(get(in(3, 0)), 0), ir::Jump::Divide);
  const Transfer transfer = in(31, 16) == 0 ? short_transfer(in) : long_transfer(in);
  if (transfer.size == 1 || !is_on(transfer.trap)) return;
  const ir::Expr address = get(transfer.base) + (get(transfer.index) << transfer.shift) + transfer.offset;
  trap_if(ne(address.low(std::countr_zero(transfer.size)), 0), ir::Jump::Protection);
}

} // namespace clew::lift::arm
