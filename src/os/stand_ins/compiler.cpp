// What compilers call for arithmetic that a processor lacks.
#include "os/stand_ins/floats.h"

#include <csignal>

namespace clew::stand_in {
namespace {

struct Division {
  Value quotient, remainder;
};

template <unsigned Width, bool IsSigned>
Division divide(Call& call) {
  FloatCall arguments(call);
  const Value a = arguments.next_integer(Width), b = arguments.next_integer(Width);
  if (!call.machine.prefer(ne(b, 0))) call.perform(".raise", {SIGFPE});
  return {apply(operation(IsSigned ? Op::SDiv : Op::UDiv, Width), a, b),
          apply(operation(IsSigned ? Op::SRem : Op::URem, Width), a, b)};
}

template <unsigned Width, bool IsSigned>
Value quotient(Call& call) {
  return divide<Width, IsSigned>(call).quotient;
}

template <unsigned Width, bool IsSigned>
Value remainder(Call& call) {
  return divide<Width, IsSigned>(call).remainder;
}

/// ARM's give the remainder in the registers after the quotient.
template <unsigned Width, bool IsSigned>
Value both(Call& call) {
  const Division result = divide<Width, IsSigned>(call);
  for (unsigned bit = 0; bit < Width; bit += 32)
    call.set_argument((Width + bit) / 32, extract(result.remainder, bit, 32));
  return result.quotient;
}

template <Op Shift>
Value shift(Call& call) {
  FloatCall arguments(call);
  const Value value = arguments.next_integer(64);
  return apply(operation(Shift, 64), value, resize(arguments.next_integer(32), 64));
}

template <Op Count, unsigned Width>
Value count_bits(Call& call) {
  return resize(apply(operation(Count, Width), FloatCall(call).next_integer(Width)), 32);
}

template <unsigned Width>
Value swap_bytes(Call& call) {
  return apply(operation(Op::ByteSwap, Width), FloatCall(call).next_integer(Width));
}

/// The name says whether the operands are of `float` or `double`, as in __addsf3 and __aeabi_fadd.
unsigned width_of(const Call& call) {
  return call.name.starts_with("__aeabi_f") || call.name.find("sf") != std::string_view::npos ? 32 : 64;
}

template <Op Operation>
Value arithmetic(Call& call) {
  require_nearest(call);
  FloatCall arguments(call);
  const Value a = arguments.next_float(width_of(call));
  return arguments.give(float_operation(Operation, a, arguments.next_float(width_of(call))));
}

template <int Less, int Equal, int Greater, int Unordered>
Value comparison(Call& call) {
  FloatCall arguments(call);
  const Value a = arguments.next_float(width_of(call)),
              order = compare_floats(a, arguments.next_float(width_of(call)));
  return ite(eq(order, float_order::less), int_of(Less),
             ite(eq(order, float_order::equal), int_of(Equal),
                 ite(eq(order, float_order::greater), int_of(Greater), int_of(Unordered))));
}

template <unsigned From, unsigned To>
Value change_width(Call& call) {
  require_nearest(call);
  FloatCall arguments(call);
  return arguments.give(float_operation(Op::FloatResize, arguments.next_float(From), To));
}

template <unsigned From, unsigned To, bool IsSigned>
Value of_integer(Call& call) {
  require_nearest(call);
  FloatCall arguments(call);
  const Value given = arguments.next_integer(From),
              number = IsSigned ? resize_signed(given, 64) : resize(given, 64);
  const Value direct = float_operation(Op::FloatOfSigned, number, To);
  if (IsSigned || From == 32) return arguments.give(direct);
  // The lowest bit still decides a tie.
  const Value half = float_operation(Op::FloatOfSigned, number >> 1 | (number & 1), To);
  return arguments.give(ite(slt(number, 0), float_operation(Op::FloatAdd, half, half), direct));
}

/// Libraries differ on what does not fit, so that ends the path.
template <unsigned To, bool IsSigned>
Value to_integer(Call& call) {
  const Value x = FloatCall(call).next_float(width_of(call)),
              wide = float_operation(Op::FloatToSigned, x, 64, float_mode::toward_zero);
  const Value narrow = resize(wide, To), back = IsSigned ? resize_signed(narrow, 64) : resize(narrow, 64);
  if (call.machine.prefer(eq(back, wide) & (IsSigned ? ne(wide, sign_bit(64)) : sle(Value(0, 64), wide))))
    return narrow;
  const Value half = float_operation(Op::FloatToSigned, x - (uint64_t{1} << (x.width() == 32 ? 23 : 52)), 64,
                                     float_mode::toward_zero);
  if (IsSigned || To == 32 || !call.machine.prefer(sle(Value(sign_bit(63), 64), half)))
    call.give_up("a number that does not fit");
  return half << 1;
}

} // namespace

StandInList compiler_functions() {
  return {
      {"__divsi3 __aeabi_idiv", quotient<32, true>},
      {"__udivsi3 __aeabi_uidiv", quotient<32, false>},
      {"__divdi3", quotient<64, true>},
      {"__udivdi3", quotient<64, false>},
      {"__modsi3", remainder<32, true>},
      {"__umodsi3", remainder<32, false>},
      {"__moddi3", remainder<64, true>},
      {"__umoddi3", remainder<64, false>},
      {"__aeabi_idivmod", both<32, true>},
      {"__aeabi_uidivmod", both<32, false>},
      {"__aeabi_ldivmod", both<64, true>},
      {"__aeabi_uldivmod", both<64, false>},
      {"__ashldi3 __aeabi_llsl", shift<Op::Shl>},
      {"__lshrdi3 __aeabi_llsr", shift<Op::LShr>},
      {"__ashrdi3 __aeabi_lasr", shift<Op::AShr>},
      {"__popcountsi2", count_bits<Op::PopCount, 32>},
      {"__popcountdi2", count_bits<Op::PopCount, 64>},
      {"__clzsi2", count_bits<Op::LeadingZeros, 32>},
      {"__clzdi2", count_bits<Op::LeadingZeros, 64>},
      {"__ctzsi2", count_bits<Op::TrailingZeros, 32>},
      {"__ctzdi2", count_bits<Op::TrailingZeros, 64>},
      {"__bswapsi2", swap_bytes<32>},
      {"__bswapdi2", swap_bytes<64>},
      {"__aeabi_read_tp",
       [](Call& call) { return call.machine.registers().get(call.machine.arch().thread_pointer); }},
      {"__adddf3 __addsf3 __aeabi_dadd __aeabi_fadd", arithmetic<Op::FloatAdd>},
      {"__subdf3 __subsf3 __aeabi_dsub __aeabi_fsub", arithmetic<Op::FloatSub>},
      {"__muldf3 __mulsf3 __aeabi_dmul __aeabi_fmul", arithmetic<Op::FloatMul>},
      {"__divdf3 __divsf3 __aeabi_ddiv __aeabi_fdiv", arithmetic<Op::FloatDiv>},
      {"__eqdf2 __eqsf2 __nedf2 __nesf2 __ltdf2 __ltsf2 __ledf2 __lesf2", comparison<-1, 0, 1, 1>},
      {"__gtdf2 __gtsf2 __gedf2 __gesf2", comparison<-1, 0, 1, -1>},
      {"__unorddf2 __unordsf2 __aeabi_dcmpun __aeabi_fcmpun", comparison<0, 0, 0, 1>},
      {"__aeabi_dcmpeq __aeabi_fcmpeq", comparison<0, 1, 0, 0>},
      {"__aeabi_dcmplt __aeabi_fcmplt", comparison<1, 0, 0, 0>},
      {"__aeabi_dcmple __aeabi_fcmple", comparison<1, 1, 0, 0>},
      {"__aeabi_dcmpgt __aeabi_fcmpgt", comparison<0, 0, 1, 0>},
      {"__aeabi_dcmpge __aeabi_fcmpge", comparison<0, 1, 1, 0>},
      {"__extendsfdf2 __aeabi_f2d", change_width<32, 64>},
      {"__truncdfsf2 __aeabi_d2f", change_width<64, 32>},
      {"__floatsidf __aeabi_i2d", of_integer<32, 64, true>},
      {"__floatsisf __aeabi_i2f", of_integer<32, 32, true>},
      {"__floatunsidf __aeabi_ui2d", of_integer<32, 64, false>},
      {"__floatunsisf __aeabi_ui2f", of_integer<32, 32, false>},
      {"__floatdidf __aeabi_l2d", of_integer<64, 64, true>},
      {"__floatdisf __aeabi_l2f", of_integer<64, 32, true>},
      {"__floatundidf __aeabi_ul2d", of_integer<64, 64, false>},
      {"__floatundisf __aeabi_ul2f", of_integer<64, 32, false>},
      {"__fixdfsi __fixsfsi __aeabi_d2iz __aeabi_f2iz", to_integer<32, true>},
      {"__fixunsdfsi __fixunssfsi __aeabi_d2uiz __aeabi_f2uiz", to_integer<32, false>},
      {"__fixdfdi __fixsfdi __aeabi_d2lz __aeabi_f2lz", to_integer<64, true>},
      {"__fixunsdfdi __fixunssfdi __aeabi_d2ulz __aeabi_f2ulz", to_integer<64, false>},
  };
}

} // namespace clew::stand_in
