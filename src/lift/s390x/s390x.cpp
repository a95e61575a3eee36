#include "arch/s390x.h"

#include "base/bits.h"
#include "lift/s390x/conditions.h"
#include "lift/s390x/storage.h"
#include <libvex_guest_offsets.h>

namespace clew::lift {
namespace {

using ir::Expr;
using ir::Jump;
using namespace s390x;
using namespace s390x_slot;

constexpr unsigned size_of(uint8_t opcode) { return opcode < 0x40 ? 2 : opcode < 0xc0 ? 4 : 6; }

class S390xGuest final : public Guest {
public:
  S390xGuest(const Arch& architecture, ir::Builder& output) : Guest(architecture, output, 6) {
    has_big_endian_state_ = true;
    map_run(OFFSET_s390x_a0, 8, access, 8);
    for (unsigned half = 0; half < 64; ++half) map(OFFSET_s390x_v0 + 8 * half, 8, vectors + (half ^ 1));
    map_run(OFFSET_s390x_r0, 8, r0, 16);
    map_run(OFFSET_s390x_CC_OP, 8, cc_op, 4);
    map(OFFSET_s390x_counter, 8, progress);
    map(OFFSET_s390x_fpc, 4, fpc);
    map(OFFSET_s390x_EMNOTE, 4, ignored);
  }

  Wide get(unsigned offset, unsigned width) override {
    if (offset == OFFSET_s390x_CC_OP) return Guest::get(offset, width).scalar() ^ setter_key;
    return offset == OFFSET_s390x_fpc && width == 32 ? builder.constant(assumed(builder.assume(fpc)), width)
                                                     : Guest::get(offset, width);
  }
  void put(unsigned offset, const Wide& value) override {
    Guest::put(offset, offset == OFFSET_s390x_CC_OP ? value.scalar() ^ setter_key : value);
  }
  Expr call(std::string_view helper, std::span<const Expr> in) override {
    if (helper == "calculate_cond" && in[1].known())
      return condition_after(*this, assumed(in[0].known()), static_cast<Setter>(*in[1].known()), in[2], in[3],
                             in[4]);
    if (helper == "calculate_cond") return condition(*this, assumed(in[0].known()));
    return helper == "calculate_cc" ? condition_code(*this) : give_up(Trouble::Unsupported);
  }
  void raise_inexact(Expr condition) override { raise_bit(fpc, 19, condition); }
  Floats float_rules() override {
    constexpr uint64_t enabled_traps = 0xff000000, rounds_to_odd = 4;
    const uint64_t control = assumed(builder.assume(fpc));
    if ((control & (enabled_traps | rounds_to_odd)) != 0) give_up(Trouble::Unsupported);
    return {*this, mode_of_ieee_order(control), NanRule::SignallingFirst, MisfitRule::ClampNanToLeast};
  }

private:
  size_t decode(uint64_t address, const uint8_t* code) override;
  void lift_execute(const uint8_t* code);
  bool lift_own(const uint8_t* code, uint64_t following);
  bool lift_division(const uint8_t* code);
  Expr indexed_address(const uint8_t* code);
};

/// Of an instruction with an index register. One of six bytes has a long displacement.
Expr S390xGuest::indexed_address(const uint8_t* code) {
  const unsigned index = code[1] & 15;
  const uint64_t high = size_of(code[0]) == 6 ? to_signed(code[4], 8) * 4096 : 0;
  return storage_address(*this, code + 2) + high + (index == 0 ? word(0) : builder.get(r(index)));
}

/// VEX omits their traps.
bool S390xGuest::lift_division(const uint8_t* code) {
  const bool is_old = code[0] == 0x1d || code[0] == 0x5d, from_memory = code[0] == 0x5d || code[0] == 0xe3;
  const unsigned function = code[0] == 0xb9 ? code[1] : code[0] == 0xe3 ? code[5] : 0;
  constexpr unsigned single = 0x0d, single_by_word = 0x1d, logical_wide = 0x87, logical = 0x97;
  if (!is_old && function != single && function != single_by_word && function != logical_wide &&
      function != logical)
    return false;
  const unsigned registers = code[code[0] == 0xb9 ? 3 : 1], pair = registers >> 4 & ~1U;
  const unsigned width = is_old || function == logical ? 32 : 64,
                 given_width = function == single_by_word ? 32 : width;
  const Expr divisor = (from_memory ? load(indexed_address(code), given_width)
                                    : builder.get(r(registers & 15)).low(given_width))
                           .sign_extend(width);
  const Expr high = builder.get(r(pair)).low(width), low = builder.get(r(pair + 1)).low(width);
  Expr quotient, remainder;
  if (function == logical || function == logical_wide) {
    trap_if(ule(divisor, high), Jump::Divide);
    quotient = apply(Op::UDivWide, high, low, divisor), remainder = apply(Op::URemWide, high, low, divisor);
  } else {
    const Expr dividend = is_old ? concat(high, low) : low, by = divisor.sign_extend(64),
               whole = apply(Op::SDiv, dividend, by);
    trap_if(eq(by, 0) | (eq(dividend, sign_bit(64)) & eq(~by, 0)) |
                ne(whole.low(width).sign_extend(64), whole),
            Jump::Divide);
    quotient = whole.low(width), remainder = apply(Op::SRem, dividend, by).low(width);
  }
  builder.put(r(pair), insert(builder.get(r(pair)), 0, remainder));
  return builder.put(r(pair + 1), insert(builder.get(r(pair + 1)), 0, quotient)), true;
}

bool S390xGuest::lift_own(const uint8_t* code, uint64_t following) {
  if (code[0] == 0x00) return trap(code[1] == 1 ? Jump::Breakpoint : Jump::Illegal), true;
  if (code[0] == 0x0a) {
    builder.put(call_number, code[1] != 0 ? word(code[1]) : builder.get(r(1)).low(16).zero_extend(64));
    return builder.exit(word(following), Jump::SystemCall), true;
  }
  if (code[0] == 0xb2 && (code[1] == 0x05 || code[1] == 0x7c)) { // the clock
    store(storage_address(*this, code + 2), builder.ticks());
    return set_condition(*this, Setter::Set, word(0)), true;
  }
  // `efpc` and `stfpc`
  if ((code[0] == 0xb3 && code[1] == 0x8c) || (code[0] == 0xb2 && code[1] == 0x9c)) reads_float_flags = true;
  // VEX leaves the access register of `lae` as it is, and its vectors need a host that has them.
  if (code[0] == 0x51 || code[0] / 2 == 0xe6 / 2 || (code[0] == 0xe3 && code[5] == 0x75))
    return give_up(Trouble::Unsupported), true;
  // VEX keeps only 16 bits of the distance of `brcth`.
  if (code[0] == 0xcc && (code[1] & 15) == 6 && (code[2] << 8 | code[3]) != (code[4] < 0x80 ? 0 : 0xffff))
    return give_up(Trouble::Unsupported), true;
  if (code[0] == 0xb2 && code[1] == 0xb0) { // `stfle`: those facilities of a z196 that are not optional
    constexpr uint64_t facilities = 0xe1003400'30040000;
    store(storage_address(*this, code + 2), word(facilities));
    builder.put(r(0), builder.get(r(0)) & ~uint64_t{0xff});
    return set_condition(*this, Setter::Set, word(0)), true;
  }
  // No cache is described.
  if (code[0] == 0xeb && code[5] == 0x4c) return builder.put(r(code[1] >> 4), ~uint64_t{0}), true;
  return lift_division(code);
}

/// The first step fetches the target, and the next is lifted for it. A length stays out of that, as it
/// varies.
void S390xGuest::lift_execute(const uint8_t* code) {
  const uint64_t fetched = assumed(builder.assume(step)), following = here() + size_of(code[0]);
  const Expr modifier = code[1] >> 4 == 0 ? builder.constant(0, 8) : builder.get(r(code[1] >> 4)).low(8);
  if (fetched == 0) {
    const auto distance = static_cast<int32_t>(code[2] << 24 | code[3] << 16 | code[4] << 8 | code[5]);
    const Expr address = code[0] == 0x44 ? indexed_address(code) : word(here() + 2 * int64_t{distance});
    const Expr head = load(address, 16), opcode = head.bits(8, 8);
    const Expr second = load(ite(ult(opcode, 0x40), address, address + 2), 16),
               third = load(ite(ult(opcode, 0xc0), address, address + 4), 16);
    const Expr is_storage = eq(opcode, 0xd2) | eq(opcode & 0xfc, 0xd4);
    builder.put(step, concat(head | ite(is_storage, head.like(0), modifier.zero_extend(16)), second, third,
                             head.like(0x100)));
    return builder.exit(word(here()), Jump::Plain);
  }
  std::array<uint8_t, 16> target{};
  for (unsigned i = 0; i < 6; ++i) target[i] = fetched >> (56 - 8 * i);
  if (is_storage_opcode(target[0]))
    return lift_storage(*this,
                        {target[0], storage_address(*this, &target[2]), storage_address(*this, &target[4]),
                         (modifier | target[1]).zero_extend(64) + 1, fetched, following});
  builder.put(step, 0);
  if (lift_own(target.data(), following)) return;
  // What is relative to its own address, or jumps, cannot be lifted as if it lay here.
  const bool is_relative = target[0] == 0xc0 || target[0] == 0xc4 || target[0] == 0xc6;
  start_block();
  if (is_relative || lift_by_vex(here(), target.data(), size_of(target[0])) == 0 || builder.has_exited())
    give_up(Trouble::Unsupported);
}

size_t S390xGuest::decode(uint64_t address, const uint8_t* code) {
  const unsigned size = size_of(code[0]);
  if (address % 2 != 0) return trap(Jump::Illegal), 2;
  if (code[0] == 0x44 || (code[0] == 0xc6 && (code[1] & 15) == 0)) return lift_execute(code), size;
  if (!is_storage_opcode(code[0])) return lift_own(code, address + size) ? size : 0;
  lift_storage(*this, {code[0], storage_address(*this, code + 2), storage_address(*this, code + 4),
                       word(code[1] + 1), assumed(builder.assume(step)), address + size});
  return size;
}

} // namespace

std::unique_ptr<Guest> make_s390x_guest(const Arch& arch, ir::Builder& builder) {
  return std::make_unique<S390xGuest>(arch, builder);
}

} // namespace clew::lift
